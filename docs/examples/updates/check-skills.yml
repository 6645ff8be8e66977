# For .github/workflows/. Fails a pull request whose skills are not what its pins give.
name: Check skills

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install skillgen
        env:
          # git+URL@COMMIT, or the URL of a wheel. The package named "skillgen" on PyPI is another project.
          SKILLGEN_SOURCE: ${{ vars.SKILLGEN_SOURCE }}
        run: pipx install "${SKILLGEN_SOURCE:?set it as a repository variable}"
      - name: Check the skills
        env:
          # Only private sources need these four. git sends the token to this host alone.
          SKILLS_TOKEN: ${{ secrets.SKILLS_TOKEN }}
          GIT_CONFIG_COUNT: "1"
          GIT_CONFIG_KEY_0: credential.https://github.com.helper
          GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$SKILLS_TOKEN"; }; f'
        run: skillgen check --locked
