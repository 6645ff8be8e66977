name: go
version: 1.1.0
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
  go_version:
    type: version
    default: ""
    help: The `go` line of go.mod; empty for the current release
detect:
  when:
    # Not go.work: `./...` fails beside it when no module is there, so each module is found by itself.
    - {file: go.mod}
  vars:
    # The go line sets the language version, whichever toolchain builds it. Without one, Go assumes 1.16.
    go_version:
      - {file: go.mod, line: go}
      - {file: go.mod, line: module, value: "1.16"}
    lint_command:
      - {file: ".golangci.*", above: true, value: golangci-lint run}
      - {file: staticcheck.conf, above: true, value: staticcheck ./...}
