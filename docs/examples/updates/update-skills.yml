# For .github/workflows/. Runs Renovate on this repository alone, with the renovate.json at its top.
name: Update skills

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: update-skills

jobs:
  renovate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install skillgen and Renovate
        env:
          # git+URL@COMMIT, or the URL of a wheel. The package named "skillgen" on PyPI is another project.
          SKILLGEN_SOURCE: ${{ vars.SKILLGEN_SOURCE }}
        run: |
          pipx install "${SKILLGEN_SOURCE:?set it as a repository variable}"
          npm install --global --ignore-scripts renovate@44.121.2
      - name: Open pull requests
        env:
          # Not the workflow's own token: a pull request from that one starts no check.
          RENOVATE_TOKEN: ${{ secrets.RENOVATE_TOKEN }}
          RENOVATE_ALLOWED_COMMANDS: '["^skillgen emit$"]'
          RENOVATE_BINARY_SOURCE: global
          RENOVATE_ENABLED_MANAGERS: custom.regex
          RENOVATE_ONBOARDING: "false"
          RENOVATE_X_IGNORE_RE2: "true"
        run: renovate "$GITHUB_REPOSITORY"
