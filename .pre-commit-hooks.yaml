- id: skillgen-check
  name: skillgen check
  description: Fails when the generated skills differ from what the packs give.
  entry: skillgen check
  language: python
  # A pack can be anywhere, and a deleted file is drift too, so no list of files decides whether to run.
  always_run: true
  pass_filenames: false
