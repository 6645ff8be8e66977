name: rust
version: 1.1.0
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
  rust_edition:
    type: version
    default: ""
    help: The oldest edition in the workspace; empty for the current one
  rust_version:
    type: version
    default: ""
    help: The oldest supported compiler; empty for the current release
  test_runner:
    default: cargo
    choices: [cargo, nextest]
    help: What runs the tests
detect:
  when:
    - {file: Cargo.toml}
  vars:
    _workspace_edition:
      - {file: Cargo.toml, key: workspace.package.edition, above: true}
    rust_edition:
      - {file: Cargo.toml, key: package.edition}
      - {file: Cargo.toml, key: package.edition.workspace, value: "{_workspace_edition}"}
      # Cargo takes a package with no edition for 2015, whatever its workspace says.
      - {file: Cargo.toml, key: package, value: "2015"}
      - {file: Cargo.toml, key: workspace.package.edition}
    rust_version:
      - {file: Cargo.toml, key: package.rust-version}
      - {file: Cargo.toml, key: workspace.package.rust-version, above: true}
      - {file: rust-toolchain.toml, key: toolchain.channel, above: true}
      - {file: rust-toolchain, above: true}
    test_runner:
      - {file: .config/nextest.toml, above: true, value: nextest}
    test_command:
      - {file: .config/nextest.toml, value: cargo nextest run --workspace}
      - {given: {test_runner: nextest}, value: cargo nextest run}
      - {file: Cargo.toml, contains: "[workspace", value: cargo test --workspace}
    lint_command:
      - {file: Cargo.toml, contains: "[workspace", value: cargo clippy --workspace --all-targets -- -D warnings}
    typecheck_command:
      - {file: Cargo.toml, contains: "[workspace", value: cargo check --workspace --all-targets}
