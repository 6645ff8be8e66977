import subprocess
from pathlib import Path

import pytest

from tests.trees import read_tree, write_tree

TEMPLATE = """\
---
description: Reviews a change.
allowed-tools: [Read, Grep]
auto-load-triggers: [review]
preloaded-by: [reviewer]
required: true
---
Read the diff first.

## Commands

Run `{{ test_command }}`.
Then read the log.

## Checklist

- Tests pass.
- Names are clear.

## Notes

### Style

Be brief.

### Tone

Be kind.
"""


class Project:
    """A project with one pack, `team`, and the steps that its users take."""

    page = ".claude/skills/review/SKILL.md"
    other_page = ".agents/skills/review/SKILL.md"
    source = "team/skills/review/SKILL.md.jinja"
    overlay = ".skillgen/overlays/review.md"
    mine = ".skillgen/edits/review/mine/SKILL.md"
    base = ".skillgen/edits/review/base/SKILL.md"

    def __init__(self, cli):
        self.cli = cli

    def read(self, path=page):
        return Path(path).read_text(encoding="utf-8")

    def recorded(self, skill="review"):
        """The lines that the stored edits add and delete."""
        diff = self.cli("diff", skill).stdout.splitlines()
        return [it for it in diff if it[0] in "+-" and it[1:].strip() and not it.startswith(("+++", "--- "))]

    def recorded_files(self):
        """The user's files other than SKILL.md, by their names in the skill."""
        files = ((*it.partition("/"), data) for it, data in read_tree(".skillgen/edits/review").items())
        return {
            name: data for form, _, name, data in files if form in ("mine", "added") and name != "SKILL.md"
        }

    def edit(self, old, new, path=page):
        text = self.read(path)
        assert old in text
        Path(path).write_bytes(text.replace(old, new, 1).encode())

    def append(self, after, text, path=page):
        self.edit(after, after + text, path)

    def commit(self):
        who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        for command in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", "Save"]):
            subprocess.run(["git", *command], check=True, capture_output=True)

    def adopt(self, *args):
        """Adopts, and holds it to its promise that nothing is out of date afterwards."""
        result = self.cli("adopt", *args)
        self.cli("check")
        return result


@pytest.fixture
def project(here, cli):
    files = {
        "skillgen.yaml": "packs: [./team]\ntargets: [claude, codex]\n",
        "team/pack.yaml": "name: team\nvars:\n  test_command: {default: make test}\n",
        Project.source: TEMPLATE,
        "team/skills/review/notes.txt": "one\ntwo\nthree\nfour\n",
        "team/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Ships.\n---\n# Deploy\n\n## Steps\n\nPush.\n",
    }
    write_tree(here, files)
    cli("emit")
    return Project(cli)
