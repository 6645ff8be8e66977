targets: [claude, {name: codex, out: agent/skills}]
packs:
  - github:acme/kit
vars:
  test_command: tox
