"""The first files of a repository that holds a pack's source beside the plugin built from it."""

import json
from importlib.metadata import PackageNotFoundError, distribution
from urllib.parse import urlsplit

from skillgen.commands.bundle.plugin_readme import install_section
from skillgen.files.tree import File, Tree
from skillgen.sources.locate import SOURCE_FOLDER

WORKFLOW = ".github/workflows/skills.yml"
SNAPSHOT = "tests/snapshots/claude"
TEST = "tests/test_pack.py"

BUILD = f"skillgen bundle {SOURCE_FOLDER} --format plugin --out ."
_LINT = f"skillgen lint {SOURCE_FOLDER}"
_README = f"""\
# {{name}}

Skills for coding agents.

{{install}}
## Change a skill

The source is in `{SOURCE_FOLDER}/`. `skills/` and the plugin manifests are built from it: do not edit them.

| Command | Job |
|---|---|
| `skillgen new skill ID` | start a skill in `{SOURCE_FOLDER}/skills/ID/` |
| `{_LINT}` | find what would break an agent |
| `{BUILD}` | rebuild, before each commit and after each merge |
| `pytest --snapshot-update` | record what skillgen's users get |
| `pre-commit install` | have git check for lint errors and stale output |
"""
_TEST = f"""\
from skillgen.testing import assert_snapshot


def test_what_claude_code_gets(snapshot):
    assert_snapshot(snapshot, "snapshots/claude", packs="../{SOURCE_FOLDER}")
"""
_WORKFLOW = f"""\
name: Skills

on: [push, pull_request]

permissions:
  contents: read

env:
  # Where pip gets skillgen: git+URL@COMMIT, or the URL of a wheel.
  # The package named "skillgen" on PyPI is another project.
  SKILLGEN_SOURCE: {{source}}

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install skillgen
        run: pip install "skillgen-kit[testing] @ ${{{{SKILLGEN_SOURCE:?set it in {WORKFLOW}}}}}"
      - run: {_LINT} --format github
      - run: {BUILD} --check
      - run: pytest
"""
_HOOKS = f"""\
# These hooks run the skillgen on your PATH.
repos:
  - repo: local
    hooks:
      - id: skillgen-lint
        name: skillgen lint
        entry: {_LINT}
        language: system
        always_run: true
        pass_filenames: false
      - id: skillgen-bundle-check
        name: skillgen bundle --check
        entry: {BUILD} --check
        language: system
        always_run: true
        pass_filenames: false
"""
_ATTRIBUTES = """\
# Scripts need LF on every system.
* text=auto eol=lf
"""
_IGNORED = """\
# What `skillgen emit` writes for you to try. If it were committed, installers would find each skill twice.
/.claude/skills/
/.agents/skills/
/dist/
.venv/
__pycache__/
.pytest_cache/
.env
"""


def repository_files(name: str, repository: str) -> Tree:
    """All but the pack, and what is built from it."""
    texts = {
        "README.md": _README.format(name=name, install=install_section(name, repository)),
        ".gitattributes": _ATTRIBUTES,
        ".gitignore": _IGNORED,
        ".pre-commit-config.yaml": _HOOKS,
        WORKFLOW: _WORKFLOW.format(source=json.dumps(own_source())),
        TEST: _TEST,
    }
    return {path: File(text.encode()) for path, text in texts.items()}


def own_source() -> str:
    """Where pip got this skillgen, if a CI machine can get it there too; else empty."""
    try:
        origin = json.loads(distribution("skillgen-kit").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return ""
    url = urlsplit(origin.get("url", ""))
    if url.scheme != "https" or "@" in url.netloc or url.query:
        return ""
    vcs = origin.get("vcs_info")
    return f"{vcs['vcs']}+{url.geturl()}@{vcs['commit_id']}" if vcs else str(url.geturl())
