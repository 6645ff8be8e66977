name: go
version: 1.0.0
description: Go procedures for goroutines, errors, HTTP and table-driven tests.
license: MIT
extends: [base]
vars:
  test_command:
    default: go test ./...
    help: Runs the whole test suite once
  lint_command:
    default: gofmt -l .
    help: Runs the linter or format check without changing files
  typecheck_command:
    default: go vet ./...
    help: Type-checks and vets all packages with their tests
detect:
  when:
    # Not go.work: `./...` fails beside it when no module is there, so each module is found by itself.
    - {file: go.mod}
  vars:
    lint_command:
      - {file: ".golangci.*", value: golangci-lint run}
      - {file: staticcheck.conf, value: staticcheck ./...}
