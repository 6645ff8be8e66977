targets: [claude, codex]
packs:
  - ./team
  - github:acme/team
vars:
  test_command: tox
