"""`new pack --repo`: a repository that holds a pack's source beside the plugin built from it."""

import json
import os
from collections.abc import Callable, Sequence
from importlib.metadata import PackageNotFoundError, distribution
from urllib.parse import urlsplit

from skillgen.authoring import scaffold
from skillgen.errors import Problem, Report, SkillgenError, fault
from skillgen.files.tree import File, Tree
from skillgen.manifest import MANIFEST
from skillgen.model.names import is_reserved
from skillgen.model.pack import PACK_FILE
from skillgen.publish.bundle import make_bundle
from skillgen.publish.contents import about, below
from skillgen.publish.formats import FORMATS
from skillgen.publish.in_place import MARKETPLACE, AuthorsFiles
from skillgen.publish.plugin import SKILLS, install_section, plugin_name
from skillgen.publish.withheld import render_committed
from skillgen.request import make_request
from skillgen.run import open_run
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.writer.user_files import create_files, refuse_existing

_ABOUT = """\
# Fill these in before you publish:
# author: Your Name
# license: MIT
# repository: https://github.com/OWNER/REPO
# keywords: [changelog]
"""
_MOVE_IT = "move it away, then run again"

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
| `pytest {TEST} --snapshot-update` | record what skillgen's users get |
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
      - run: pytest {TEST}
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


def create_repository(
    folder: str, name: str | None, extends: Sequence[str], warn: Callable[[Sequence[Problem]], None]
) -> list[str]:
    """Returns the new paths. A pack that is in `.pack/` already is kept, as is a README or a git setting."""
    source = os.path.join(folder, SOURCE_FOLDER)
    fix = f"move the pack's files into {SOURCE_FOLDER}/, then run again"
    refuse_existing(folder, [PACK_FILE], fix)
    if not os.path.exists(os.path.join(source, PACK_FILE)):
        if not os.path.exists(os.path.join(folder, SKILLS, MANIFEST)):
            fix = f"run `skillgen import {SKILLS} --out {SOURCE_FOLDER}` there, then run again"
            refuse_existing(folder, [SKILLS], fix)
        files = _first_files(folder, scaffold.pack_name(folder, name), extends)
    elif name or extends:
        raise fault(source, None, "this pack exists, so --name and --extends do not apply", "drop them")
    else:
        files = _files_around(source, folder)
    files = {path: file for path, file in files.items() if not os.path.lexists(os.path.join(folder, path))}
    create_files(folder, files, _MOVE_IT)
    created = list(files)
    try:
        built = make_bundle({"packs": source}, FORMATS["plugin"], folder)
        warn(built.warnings)
        created += built.written
        if TEST in files:
            snapshot = below(SNAPSHOT, render_committed({"packs": source, "project": None}))
            create_files(folder, snapshot, _MOVE_IT, is_copy=True)
            created += snapshot
    except SkillgenError as error:
        fix = f"fix that, then run `{BUILD}` and `pytest {TEST} --snapshot-update` there"
        raise type(error)(*error.problems, Problem(folder, None, "created, but not built", fix)) from None
    return [os.path.normpath(os.path.join(folder, path)) for path in created]


def _first_files(folder: str, name: str, extends: Sequence[str]) -> Tree:
    if is_reserved(name):
        raise fault(folder, None, f'Claude Code reserves the name "{name}"', "give another with --name")
    refuse_existing(folder, [SOURCE_FOLDER], f"add a {PACK_FILE} to it, or {_MOVE_IT}")
    pack = scaffold.pack_files(name, extends, _ABOUT)
    del pack["README.md"]
    return below(SOURCE_FOLDER, pack) | _repository_files(name, folder, "")


def _files_around(source: str, folder: str) -> Tree:
    with open_run(make_request({"packs": source, "project": None}, not_input=())) as run:
        pack = run.load().packs[-1]
        name, repository = (
            plugin_name(pack, AuthorsFiles(folder), Report()),
            about(pack, run.report).repository,
        )
        run.report.raise_errors()
    return _repository_files(name, folder, repository)


def _repository_files(name: str, folder: str, repository: str) -> Tree:
    """All but the pack, and what is built from it."""
    marketplace = AuthorsFiles(folder).manifest(MARKETPLACE, {}).get("name") or name
    texts = {
        "README.md": _README.format(name=name, install=install_section(name, marketplace, repository)),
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
