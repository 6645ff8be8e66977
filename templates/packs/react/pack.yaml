name: react
version: 1.1.0
description: React procedures for state, effects, accessible forms and component tests.
license: MIT
extends: [base]
vars:
  test_command:
    default: npm test
    help: Runs the whole test suite once
  lint_command:
    default: npm run lint
    help: Runs the linter without changing files
  typecheck_command:
    # `tsc --noEmit` alone passes a project that only lists references, as Vite's template does.
    default: npx --no-install tsc -b --noEmit
    help: Runs the type checker
  react_version:
    type: version
    default: ""
    help: The oldest supported React; empty for the current release
  test_runner:
    default: any
    choices: [any, vitest, jest, mocha, node, bun]
    help: What runs the tests
detect:
  when:
    - {dependency: react}
  vars:
    # A library must work on the oldest React that it accepts, not just on the one that it develops with.
    react_version:
      - {file: package.json, key: peerDependencies.react}
      - {dependency: react}
    # node-ts and react have the same rules from here on.
    _manager:
      - {file: package.json, key: packageManager, contains: "pnpm@", above: true, value: pnpm}
      - {file: package.json, key: packageManager, contains: "yarn@", above: true, value: yarn}
      - {file: package.json, key: packageManager, contains: "bun@", above: true, value: bun}
      - {file: package.json, key: packageManager, contains: "npm@", above: true, value: npm}
      - {file: package.json, key: devEngines.packageManager.name, above: true}
      - {file: pnpm-lock.yaml, above: true, value: pnpm}
      - {file: yarn.lock, above: true, value: yarn}
      - {file: "bun.lock*", above: true, value: bun}
      - {file: package-lock.json, above: true, value: npm}
      - {file: npm-shrinkwrap.json, above: true, value: npm}
      - {file: pnpm-workspace.yaml, above: true, value: pnpm}
      - {file: .yarnrc.yml, above: true, value: yarn}
      - {file: package.json, key: volta.pnpm, above: true, value: pnpm}
      - {file: package.json, key: volta.yarn, above: true, value: yarn}
    _run:
      - {given: {_manager: [pnpm, yarn]}, value: "{_manager}"}
      - {given: {_manager: bun}, value: bun run}
      - {value: npm run}
    _exec:
      - {given: {_manager: pnpm}, value: pnpm exec}
      - {given: {_manager: [yarn, bun]}, value: "{_run}"}
      - {value: npx --no-install}
    test_runner:
      - {file: package.json, key: scripts.test, contains: vitest, value: vitest}
      - {file: package.json, key: scripts.test, contains: jest, value: jest}
      - {file: package.json, key: scripts.test, contains: react-scripts, value: jest}
      - {file: package.json, key: scripts.test, contains: bun test, value: bun}
      - {file: package.json, key: scripts.test, contains: "node --test", value: node}
      - {file: package.json, key: scripts.test, contains: "tsx --test", value: node}
      - {dependency: vitest, above: true, value: vitest}
      - {dependency: jest, above: true, value: jest}
      - {dependency: mocha, above: true, value: mocha}
    # Once the manager is known, the default's `npm` would be a wrong guess, so "" says that there is none.
    test_command:
      - {given: {_manager: [pnpm, yarn, bun]}, script: test, value: "{_run} test"}
      - {script: test, value: npm test}
      - {script: "test:unit", value: "{_run} test:unit"}
      - {dependency: vitest, above: true, value: "{_exec} vitest run"}
      - {dependency: jest, above: true, value: "{_exec} jest"}
      - {dependency: mocha, above: true, value: "{_exec} mocha"}
      - {given: {_manager: bun}, value: bun test}
      - {given: {_manager: [npm, pnpm, yarn]}, value: ""}
      - {file: package.json, key: name, value: ""}
    lint_command:
      - {script: lint, value: "{_run} lint"}
      - {dependency: eslint, above: true, value: "{_exec} eslint ."}
      - {dependency: "@biomejs/biome", above: true, value: "{_exec} biome lint ."}
      - {dependency: oxlint, above: true, value: "{_exec} oxlint"}
      - {given: {_manager: [npm, pnpm, yarn, bun]}, value: ""}
      - {file: package.json, key: name, value: ""}
    typecheck_command:
      - {script: typecheck, value: "{_run} typecheck"}
      - {script: type-check, value: "{_run} type-check"}
      - {script: check-types, value: "{_run} check-types"}
      - {script: "test:types", value: "{_run} test:types"}
      # Without -b, a tsconfig.json that only lists references checks no file and passes.
      - {file: tsconfig.json, contains: '"references"', value: "{_exec} tsc -b"}
      - {file: tsconfig.json, value: "{_exec} tsc --noEmit"}
      - {dependency: typescript, value: "{_exec} tsc --noEmit"}
      - {given: {_manager: [npm, pnpm, yarn, bun]}, value: ""}
      - {file: package.json, key: name, value: ""}
