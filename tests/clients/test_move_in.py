"""`init --import` takes over what the real installers wrote."""

import os
from pathlib import Path

import pytest

from tests.clients.install import program
from tests.clients.offline import run
from tests.sources.publishing import Repository, emitted
from tests.trees import skill, write_tree

BODY = "# Greet\n\nOne.\nTwo.\nThree.\nFour.\nFive.\n"
PAGE = skill("greet", BODY, description='"Greets: warmly."', more="metadata:\n  version: '1.0'\n")


def install(tool, source):
    os.environ.update(GH_TELEMETRY="0", GH_NO_UPDATE_NOTIFIER="1", GIT_ALLOW_PROTOCOL="file")
    run("git", "init", "-q")
    if tool == "gh":
        return run(
            str(program("gh")), "skill", "install", source, "--from-local", "--all", "--agent", "claude-code"
        )
    return run("skills", "add", source, "--agent", "claude-code", "--agent", "codex", "--yes")


@pytest.mark.clients
@pytest.mark.parametrize("as_url", [False, True])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_skill_of_npx_skills_moves_in(cli, here, tmp_path, with_node, as_url, is_edited):
    repo = Repository(tmp_path / "team.git")
    others = {f"skills/greet/{name}": f"{name}\n" for name in ("a_b.md", "a-c.md", "Z.md", "metadata.json")}
    repo.publish({"skills/greet/SKILL.md": PAGE, **others})
    with_node(install, here, "npx", repo.folder.as_uri() if as_url else repo.folder)
    if is_edited:
        write_tree(".", {".claude/skills/greet/SKILL.md": emitted().replace("One.", "Mine.")})
    repo.publish({"skills/greet/SKILL.md": PAGE.replace("Five.", "Theirs.")})
    cli("init", "--import")
    cli("emit")
    cli("check")
    assert emitted() == PAGE.replace("Five.", "Theirs.").replace("One.", "Mine." if is_edited else "One.")
    assert Path(".skillgen").exists() == is_edited


@pytest.mark.clients
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_skill_that_gh_copied_from_a_folder_moves_in_only_while_it_equals_it(
    cli, here, tmp_path, with_node, is_edited
):
    """gh records no version of a folder."""
    files = {"skills/greet/SKILL.md": PAGE, "skills/greet/inner/SKILL.md": skill("inner")}
    with_node(install, here, "gh", write_tree(tmp_path / "team", files))
    if is_edited:
        write_tree(".", {".claude/skills/greet/SKILL.md": emitted().replace("One.", "Mine.")})
    before = emitted()
    cli("init", "--import", code=int(is_edited))
    assert emitted() == (before if is_edited else PAGE)
    assert not Path(".skillgen").exists()
