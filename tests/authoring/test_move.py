"""A repository that moves its skills into `.pack/` gives its users the files that it gave before."""

import subprocess
import sys

import pytest

from tests.sources.publishing import repo, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
FILES = {
    ".claude-plugin/plugin.json": '{"name": "kit", "version": "1.0.0"}\n',
    "skills/ship/SKILL.md": skill(
        "ship", "See [the tools](../../tools/list.md) and [undo](../undo/SKILL.md).\n"
    ),
    "skills/undo/SKILL.md": skill("undo", "Read `skills/undo/steps.md`.\n"),
    "skills/undo/steps.md": "Run `sh ${CLAUDE_PLUGIN_ROOT}/bin/undo.sh`.\n",
    "tools/list.md": "Each has [a page](git.md).\n",
    "tools/git.md": "Git.\n",
    "bin/undo.sh": "#!/bin/sh\n",
}


@pytest.mark.parametrize("form", [["--templates"], []])
@pytest.mark.parametrize("rename", ["{}", "{undo: revert}"])
def test_paths_that_leave_a_skill_work_after_the_move(cli, repo, form, rename):
    def installed():
        return read_tree(".claude/skills"), read_tree(".agents/skills")

    repo.publish(FILES)
    entry = f"{{source: '{repo.url}', rename: {rename}}}"
    write_tree(".", {"skillgen.yaml": f"packs: [{entry}]\ntargets: [claude, codex]\n"})
    cli("emit", "--yes")
    before = installed()
    assert {"ship/_source/tools/list.md", "ship/_source/tools/git.md"} < before[0].keys()

    command = [sys.executable, "-m", "skillgen", "import", "skills", "--out", ".pack", *form]
    subprocess.run(command, cwd=repo.folder, check=True)
    repo.publish({})
    cli("update", "--yes")
    assert ".pack/skills/ship" in cli("explain", "ship").stdout
    assert installed() == before
