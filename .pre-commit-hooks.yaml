- id: skillgen-check
  name: skillgen check
  description: Fails when the generated skills differ from what the packs give.
  entry: skillgen check
  language: python
  # A pack can be anywhere, and a deleted file is drift too, so no list of files decides whether to run.
  always_run: true
  pass_filenames: false

- id: skillgen-lint
  name: skillgen lint
  description: Fails when a pack or a skill would break an agent, or holds a secret.
  entry: skillgen lint
  language: python
  always_run: true
  pass_filenames: false

- id: skillgen-bundle-check
  name: skillgen bundle --check
  description: Fails when the plugin at the repository's root differs from what its pack gives.
  entry: skillgen bundle --check
  args: [.pack, --format, plugin, --out, .]
  language: python
  always_run: true
  pass_filenames: false
