name: team
version: 1.0.0
description: Our skills.
vars:
  test_command: {default: make test}
