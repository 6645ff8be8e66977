"""When each real client finds the skills in a subfolder of a repository."""

import subprocess

import pytest

from skillgen.model.targets import TARGETS
from tests.clients import probes
from tests.clients.consent_probes import play
from tests.clients.test_index import ASK, sent_to_the_model
from tests.sources.publishing import Repository
from tests.trees import skill, write_tree

pytestmark = pytest.mark.clients


def emit_monorepo(here, cli, client):
    entries = "[./top, {source: ./back, folder: backend}, {source: ./front, folder: frontend}]"
    files = {
        f"{it}/{it}/SKILL.md": skill(it, description=f"Does the {it} job.") for it in ("top", "back", "front")
    }
    files |= {"backend/notes.txt": "Notes.\n", "frontend/notes.txt": "Notes.\n"}
    write_tree(here, {**files, "skillgen.yaml": f"packs: {entries}\ntargets: [{client}]\n"})
    subprocess.run(["git", "init", "-q"], check=True)
    cli("emit")


def offered_in(text):
    """Codex gives a skill's path, and the others its description."""
    return {
        it for it in ("top", "back", "front") if f"Does the {it} job." in text or f"/{it}/SKILL.md" in text
    }


@pytest.mark.parametrize("client", ASK)
def test_a_session_starts_with_its_own_folders_skills_and_perhaps_those_above(here, cli, with_node, client):
    emit_monorepo(here, cli, client)
    assert offered_in(with_node(sent_to_the_model, here, client)) == {"top"}
    above = {"top"} if TARGETS[client].looks_up else set()
    assert offered_in(with_node(sent_to_the_model, here / "backend", client)) == {"back", *above}


def test_claude_code_finds_a_subfolders_skills_once_it_reads_a_file_there(here, cli, with_node):
    emit_monorepo(here, cli, "claude")
    read = ["Read", {"file_path": str(here / "backend/notes.txt")}]
    (sent,) = with_node(play, here, [[".", [["Hello", read]]]], {})
    assert offered_in(sent) == {"top", "back"}
    assert [name for name, it in TARGETS.items() if it.looks_down] == ["claude"]


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
def test_no_client_takes_a_licence_for_a_skill(here, cli, with_node, tmp_path, client):
    source = Repository(tmp_path / "kit")
    source.publish({"LICENSE.md": skill("terms"), "skills/a/SKILL.md": skill("a")})
    cli("add", source.url, "--target", client)
    assert list(here.glob(".*/skills/.skillgen-licenses/*/LICENSE.md"))
    listing = with_node(getattr(probes, client), here)
    assert [name for name, text in listing["skills"].items() if "Does it." in text] == ["a"]
    assert listing["errors"] == []


def test_codex_lists_just_the_inner_skills_that_the_remark_names(here, cli, with_node):
    pages = {f"p/a/{folder}/SKILL.md": skill(name) for folder, name in [("x/y/b", "b"), (".old/c", "c")]}
    write_tree(here, {"p/a/SKILL.md": skill("a"), **pages})
    assert "of its own: x/y/b/SKILL.md\n" in cli("emit", "--pack", "p", "--target", "codex").stderr
    assert set(with_node(probes.codex, here)["skills"]) == {"a", "b"}
