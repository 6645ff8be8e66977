name: rust
version: 1.0.0
description: Rust procedures for ownership, error types, async cancellation and unsafe code.
license: MIT
extends: [base]
vars:
  test_command:
    default: cargo test
    help: Runs the whole test suite once
  lint_command:
    default: cargo clippy --all-targets -- -D warnings
    help: Runs the linter without changing files
  typecheck_command:
    default: cargo check --all-targets
    help: Type-checks every target without building it
detect:
  when:
    - {file: Cargo.toml}
  vars:
    test_command:
      - {file: .config/nextest.toml, value: cargo nextest run --workspace}
      - {file: Cargo.toml, contains: "[workspace", value: cargo test --workspace}
    lint_command:
      - {file: Cargo.toml, contains: "[workspace", value: cargo clippy --workspace --all-targets -- -D warnings}
    typecheck_command:
      - {file: Cargo.toml, contains: "[workspace", value: cargo check --workspace --all-targets}
