"""The records here have the shapes that `npx skills` and `gh skill` write; tests/clients runs the real tools."""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest

from tests.sources.publishing import emitted, granting, repo, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
BODY = "# Greet\n\nOne.\nTwo.\nThree.\nFour.\nFive.\n"
FIRST = {"SKILL.md": skill("greet", BODY), "old.txt": "Old.\n"}


def installed_by_npx(repo, body):
    digest = hashlib.sha256(
        "".join(name + FIRST[name] for name in ("old.txt", "SKILL.md")).encode()
    ).hexdigest()
    entry = {
        "source": repo.url[4:],
        "sourceType": "git",
        "skillPath": "skills/greet/SKILL.md",
        "computedHash": digest,
    }
    write_tree(".", {"skills-lock.json": json.dumps({"version": 1, "skills": {"greet": entry}})})
    write_tree(".agents/skills/greet", FIRST | {"SKILL.md": skill("greet", body)})
    Path(".claude/skills").mkdir(parents=True)
    os.symlink("../../.agents/skills/greet", ".claude/skills/greet")


def installed_by_gh(repo, body):
    noted = {"path": "skills/greet", "ref": "refs/heads/main", "repo": repo.url[4:]}
    noted["tree-sha"] = repo.git("rev-parse", "HEAD:skills/greet")
    metadata = "".join(f"    github-{key}: {value}\n" for key, value in noted.items())
    page = f"---\ndescription: Does it.\nmetadata:\n{metadata}name: greet\n---\n{body}"
    write_tree(".claude/skills/greet", FIRST | {"SKILL.md": page})


@pytest.fixture(autouse=True)
def _published(repo):
    repo.publish({f"skills/greet/{name}": text for name, text in FIRST.items()} | granting("Bash", "other"))


@pytest.mark.parametrize("install", [installed_by_npx, installed_by_gh])
@pytest.mark.parametrize("mine", [BODY, BODY.replace("One.", "Mine.")])
def test_an_installed_skill_follows_its_source_and_keeps_its_edit(cli, repo, install, mine):
    install(repo, mine)
    write_tree(".claude/skills", {"own/SKILL.md": "Hand-written.\n"})
    (repo.folder / "skills/greet/old.txt").unlink()
    repo.publish({"skills/greet/SKILL.md": skill("greet", BODY.replace("Five.", "Theirs."))})
    assert "skillgen init --import" in cli("init").stdout

    cli("init", "--import")
    assert read_tree(".claude/skills") == {
        "greet/SKILL.md": skill("greet", mine.replace("Five.", "Theirs.")).encode(),
        "own/SKILL.md": b"Hand-written.\n",
    }
    assert Path(".skillgen").exists() == (mine != BODY)
    assert not Path(".claude/skills/greet").is_symlink()

    repo.publish({"skills/greet/SKILL.md": skill("greet", BODY.replace("Five.", "Later."))})
    for command in ("update", "emit", "check"):
        cli(command)
    assert emitted() == skill("greet", mine.replace("Five.", "Later."))
    assert not Path(".claude/skills/other").exists()


def test_a_skill_whose_source_is_gone_stays_as_it_is(cli, repo):
    installed_by_npx(repo, "Mine.\n")
    repo.folder.rename(repo.folder.with_name("moved"))
    before = read_tree(".agents")
    assert "greet not imported" in cli("init", "--import", code=1).stderr
    assert read_tree(".agents") == before


def test_init_takes_a_remote_pack_and_leaves_nothing_if_consent_is_refused(cli, repo):
    assert "--yes" in cli("init", "--pack", repo.url, code=2).stderr
    assert os.listdir() == []
    cli("init", "--pack", repo.url, "--yes")
    assert "20 skills" in cli("emit", "--locked").stdout


def also_installed(repo, folder, skill_id, page):
    repo.publish({f"skills/{folder}/SKILL.md": page})
    lock = json.loads(Path("skills-lock.json").read_text())
    digest = hashlib.sha256(f"SKILL.md{page}".encode()).hexdigest()
    changed = {"skillPath": f"skills/{folder}/SKILL.md", "computedHash": digest}
    lock["skills"][skill_id] = lock["skills"]["greet"] | changed
    write_tree(".", {"skills-lock.json": json.dumps(lock), f".agents/skills/{skill_id}/SKILL.md": page})


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_skill_that_cannot_be_taken_does_not_hold_back_the_others_of_its_source(cli, repo, is_gone):
    installed_by_npx(repo, BODY)
    also_installed(repo, "wordy", "wordy", skill("wordy", description="Word. " * 200))
    if is_gone:
        (repo.folder / "skills/wordy/SKILL.md").unlink()
        repo.publish({})
    assert ": wordy not imported" in cli("init", "--import", code=1).stderr
    assert "skills/greet" in Path("skillgen.yaml").read_text()
    assert not Path(".claude/skills/greet").is_symlink()


def test_a_skill_keeps_the_id_that_its_installer_gave_it(cli, repo):
    installed_by_npx(repo, BODY)
    also_installed(repo, "tool", "my-tool", skill("My Tool"))
    cli("init", "--import")
    assert "name: my-tool" in Path(".agents/skills/my-tool/SKILL.md").read_text()
    assert not Path(".agents/skills/tool").exists()


def test_a_skill_whose_powers_are_refused_does_not_hold_back_the_others_of_its_source(cli, repo):
    installed_by_npx(repo, BODY)
    also_installed(repo, "bold", "bold", skill("bold", more="allowed-tools: Bash\n"))
    assert ": bold not imported: it asks for powers" in cli("init", "--import", code=1).stderr
    assert "skills/greet" in Path("skillgen.yaml").read_text()
    assert "bold" not in Path("skillgen.yaml").read_text()


def test_a_skill_is_not_blamed_for_a_message_that_only_holds_its_name(cli, repo):
    installed_by_npx(repo, BODY)
    for name in ("description", "plain"):
        also_installed(repo, name, name, skill(name))
    also_installed(repo, "wordy", "wordy", skill("wordy", description="Word. " * 200))
    also_installed(repo, "bold", "bold", skill("bold", more="allowed-tools: Bash\n"))
    said = cli("init", "--import", code=1).stderr
    assert sorted(re.findall(r": ([\w, ]+) not imported", said)) == ["bold", "wordy"]
    assert all(
        f"skills/{name}" in Path("skillgen.yaml").read_text() for name in ("description", "plain", "greet")
    )


def test_a_fault_of_the_project_is_told_once_for_all_skills(cli, repo):
    installed_by_npx(repo, BODY)
    for name in ("one", "two", "three"):
        also_installed(repo, name, name, skill(name))
    write_tree(".", {"skillgen.yaml": "packs: [./gone]\n"})
    (names,) = re.findall(r": ([\w, ]+) not imported", cli("init", "--import", code=1).stderr)
    assert sorted(names.split(", ")) == ["greet", "one", "three", "two"]
