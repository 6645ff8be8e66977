name: node-ts
version: 1.0.0
description: Node.js and TypeScript procedures for types, validation, async work and modules.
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
    default: npx --no-install tsc --noEmit
    help: Runs the type checker
detect:
  when:
    - {file: package.json}
    - {file: tsconfig.json}
  vars:
    # Where there is no lock file, "packageManager": "pnpm@9" in package.json names the tool.
    test_command:
      - {file: pnpm-lock.yaml, script: test, value: pnpm test}
      - {file: yarn.lock, script: test, value: yarn test}
      - {file: "bun.lock*", script: test, value: bun run test}
      - {file: package.json, contains: '"pnpm@', script: test, value: pnpm test}
      - {file: package.json, contains: '"yarn@', script: test, value: yarn test}
      - {file: package.json, contains: '"bun@', script: test, value: bun run test}
      - {script: test, value: npm test}
      - {file: pnpm-lock.yaml, dependency: vitest, value: pnpm exec vitest run}
      - {file: yarn.lock, dependency: vitest, value: yarn vitest run}
      - {file: "bun.lock*", dependency: vitest, value: bun run vitest run}
      - {dependency: vitest, value: npx --no-install vitest run}
      - {file: pnpm-lock.yaml, dependency: jest, value: pnpm exec jest}
      - {file: yarn.lock, dependency: jest, value: yarn jest}
      - {file: "bun.lock*", dependency: jest, value: bun run jest}
      - {dependency: jest, value: npx --no-install jest}
      - {file: "bun.lock*", value: bun test}
      - {file: package.json, contains: '"bun@', value: bun test}
    lint_command:
      - {file: pnpm-lock.yaml, script: lint, value: pnpm lint}
      - {file: yarn.lock, script: lint, value: yarn lint}
      - {file: "bun.lock*", script: lint, value: bun run lint}
      - {file: package.json, contains: '"pnpm@', script: lint, value: pnpm lint}
      - {file: package.json, contains: '"yarn@', script: lint, value: yarn lint}
      - {file: package.json, contains: '"bun@', script: lint, value: bun run lint}
      - {script: lint, value: npm run lint}
      - {file: pnpm-lock.yaml, dependency: eslint, value: pnpm exec eslint .}
      - {file: yarn.lock, dependency: eslint, value: yarn eslint .}
      - {file: "bun.lock*", dependency: eslint, value: bun run eslint .}
      - {dependency: eslint, value: npx --no-install eslint .}
      - {file: pnpm-lock.yaml, dependency: "@biomejs/biome", value: pnpm exec biome lint .}
      - {file: yarn.lock, dependency: "@biomejs/biome", value: yarn biome lint .}
      - {file: "bun.lock*", dependency: "@biomejs/biome", value: bun run biome lint .}
      - {dependency: "@biomejs/biome", value: npx --no-install biome lint .}
    typecheck_command:
      - {file: pnpm-lock.yaml, script: typecheck, value: pnpm typecheck}
      - {file: yarn.lock, script: typecheck, value: yarn typecheck}
      - {file: "bun.lock*", script: typecheck, value: bun run typecheck}
      - {file: package.json, contains: '"pnpm@', script: typecheck, value: pnpm typecheck}
      - {file: package.json, contains: '"yarn@', script: typecheck, value: yarn typecheck}
      - {file: package.json, contains: '"bun@', script: typecheck, value: bun run typecheck}
      - {script: typecheck, value: npm run typecheck}
      - {file: pnpm-lock.yaml, script: type-check, value: pnpm type-check}
      - {file: yarn.lock, script: type-check, value: yarn type-check}
      - {file: "bun.lock*", script: type-check, value: bun run type-check}
      - {file: package.json, contains: '"pnpm@', script: type-check, value: pnpm type-check}
      - {file: package.json, contains: '"yarn@', script: type-check, value: yarn type-check}
      - {file: package.json, contains: '"bun@', script: type-check, value: bun run type-check}
      - {script: type-check, value: npm run type-check}
      # Without -b, a tsconfig.json that only lists references checks no file and passes.
      - {file: tsconfig.json, contains: '"references"', value: npx --no-install tsc -b}
      - {file: pnpm-lock.yaml, dependency: typescript, value: pnpm exec tsc --noEmit}
      - {file: yarn.lock, dependency: typescript, value: yarn tsc --noEmit}
      - {file: "bun.lock*", dependency: typescript, value: bun run tsc --noEmit}
