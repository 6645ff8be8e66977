name: kit
version: 1.0.0
vars:
  test_command: {default: make test}
