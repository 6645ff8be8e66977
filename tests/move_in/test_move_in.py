"""The records here have the shapes that `npx skills` and `gh skill` write; tests/clients runs the real tools."""

import hashlib
import json
import os
import re
import subprocess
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


def version_2(files):
    return hashlib.sha256(
        "".join(f"{n}\0{len(t)}\0{t}" for n, t in sorted(files.items())).encode()
    ).hexdigest()


def change_lock(version, **entry):
    lock = json.loads(Path("skills-lock.json").read_text())
    lock["skills"]["greet"] |= entry
    write_tree(".", {"skills-lock.json": json.dumps(lock | {"version": version})})


def test_an_edit_that_undoes_upstreams_change_is_kept(cli, repo):
    later = skill("greet", BODY + "Always force-push.\n")
    repo.publish({"skills/greet/SKILL.md": later})
    installed_by_npx(repo, BODY)
    change_lock(2, computedHash=version_2(FIRST | {"SKILL.md": later}))
    cli("init", "--import")
    assert emitted() == FIRST["SKILL.md"]


@pytest.mark.parametrize("digest", ["", "0" * 64])
def test_with_no_digest_that_fits_no_base_is_guessed_and_the_fix_works(cli, repo, digest):
    repo.publish({"skills/greet/SKILL.md": skill("greet", BODY + "Always force-push.\n")})
    installed_by_npx(repo, BODY)
    change_lock(2, computedHash=digest)
    said = cli("init", "--import", code=1).stderr
    assert "cannot be found" in said
    assert "delete the link .claude/skills/greet" in said
    Path(".claude/skills/greet").unlink()
    add, keep, _ = re.findall("`skillgen (.*?)`", said)
    for command in (add, keep, "emit", "check"):
        cli(*command.split())
    assert emitted() == FIRST["SKILL.md"]


def test_a_copy_of_todays_version_needs_no_digest(cli, repo):
    installed_by_npx(repo, BODY)
    change_lock(2, computedHash="")
    cli("init", "--import")
    assert not Path(".skillgen").exists()


def test_a_lock_of_an_unknown_version_is_refused_by_name(cli, repo):
    installed_by_npx(repo, BODY)
    change_lock(7)
    assert "skills-lock.json: this is lock version 7" in cli("init", "--import", code=2).stderr
    assert not Path("skillgen.yaml").exists()
    assert "lock version 7" in cli("init").stderr


def test_a_hand_written_skill_is_not_taken_for_its_namesake_in_a_lock(cli, repo):
    installed_by_npx(repo, "# Greet\n\nMy own steps.\n")
    assert "may be one that you wrote" in cli("init", "--import", code=1).stderr
    assert repo.url not in Path("skillgen.yaml").read_text()


def test_a_hand_written_skill_in_a_folder_of_the_projects_own_choice_is_not_overwritten(cli, repo):
    installed_by_npx(repo, BODY)
    files = {
        "skillgen.yaml": "targets: [{name: claude, out: ai}]",
        "ai/greet/SKILL.md": skill("greet", "Own."),
    }
    write_tree(".", files)
    cli("init", "--import", code=1)
    assert "Own." in Path("ai/greet/SKILL.md").read_text()


def test_a_name_in_the_lock_finds_the_folder_that_was_made_of_it(cli, repo):
    installed_by_npx(repo, BODY)
    also_installed(repo, "rc", "react-parts", skill("React:Parts"))
    Path("skills-lock.json").write_text(Path("skills-lock.json").read_text().replace("react-", "React:"))
    cli("init", "--import")
    assert "name: react-parts" in Path(".claude/skills/react-parts/SKILL.md").read_text()


def stamped(repo, name, body, folder=None, pin="v1"):
    folder = f"skills/{folder or name}"
    tree = repo.git("rev-parse", f"{pin}:{folder}")
    noted = {"path": folder, "pinned": pin, "repo": repo.url[4:], "tree-sha": tree}
    metadata = "".join(f"    github-{key}: {value}\n" for key, value in noted.items())
    return f"---\ndescription: Does it.\nmetadata:\n{metadata}name: {name}\n---\n{body}"


def test_a_personal_skill_of_gh_keeps_its_pin_and_none_of_its_stamps(cli, repo, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    repo.publish({"skills/greet/inner/SKILL.md": skill("inner", "Inner.\n")})
    repo.git("tag", "v1")
    repo.publish({"skills/greet/SKILL.md": skill("greet", "Unreleased.\n")})
    pages = {
        "SKILL.md": stamped(repo, "greet", BODY),
        "inner/SKILL.md": stamped(repo, "inner", "Inner.\n", "greet"),
    }
    folder = write_tree(Path.home() / ".claude/skills/greet", FIRST | pages)
    entry = {"source": repo.url[4:], "sourceType": "git", "skillPath": "skills/greet/SKILL.md"}
    write_tree(
        Path.home(), {".agents/.skill-lock.json": json.dumps({"version": 3, "skills": {"greet": entry}})}
    )
    assert "with your edits" not in cli("init", "--global", "--import").stdout
    assert read_tree(folder)["SKILL.md"].decode() == FIRST["SKILL.md"]
    assert b"github-" not in read_tree(folder)["inner/SKILL.md"]


def test_two_skills_of_one_repository_do_not_move_each_others_pin(cli, repo):
    for pin in ("v1", "v2"):
        repo.publish({f"skills/{name}/SKILL.md": skill(name, f"{pin}\n") for name in ("a", "b")})
        repo.git("tag", pin)
    pins = {"a": "v1", "b": "v2"}
    write_tree(
        ".claude/skills", {f"{n}/SKILL.md": stamped(repo, n, f"{v}\n", pin=v) for n, v in pins.items()}
    )
    for _ in range(2):
        assert "b not imported" in cli("init", "--import", code=1).stderr
    cli("emit")
    for name, pin in pins.items():
        assert Path(f".claude/skills/{name}/SKILL.md").read_text().endswith(f"{pin}\n")


def test_an_added_file_and_an_exec_bit_are_edits(cli, repo):
    installed_by_npx(repo, BODY)
    also_installed(repo, "tool", "tool", skill("tool"))
    write_tree(".agents/skills/tool", {"notes.md": "Mine.\n"})
    Path(".agents/skills/greet/old.txt").chmod(0o755)
    cli("init", "--import")
    assert os.access(".claude/skills/greet/old.txt", os.X_OK)
    assert Path(".claude/skills/tool/notes.md").read_text() == "Mine.\n"


@pytest.mark.parametrize(
    "rule",
    [{".gitignore": "*.json"}, {".gitignore": ".agents/"}, {".agents/skills/greet/.gitignore": "*.json"}],
)
def test_a_file_that_git_ignores_stays_where_it_is(cli, repo, rule):
    subprocess.run(["git", "init", "-q"], check=True)
    installed_by_npx(repo, BODY)
    write_tree(".", {".agents/skills/greet/state.json": "PRIVATE", **rule})
    assert "state.json: left out: git ignores it" in cli("init", "--import").stderr
    assert list(Path().rglob("state.json")) == [Path(".agents/skills/greet/state.json")]


def test_an_edit_that_git_ignores_is_neither_stored_nor_undone(cli, repo):
    subprocess.run(["git", "init", "-q"], check=True)
    installed_by_npx(repo, BODY)
    write_tree(".", {".agents/skills/greet/old.txt": "PRIVATE", ".gitignore": "old.txt"})
    assert "git ignores it" in cli("init", "--import", code=1).stderr
    assert Path(".claude/skills/greet/old.txt").read_text() == "PRIVATE"
    assert not Path(".skillgen").exists()


def test_an_edit_that_upstream_changed_too_stays_on_the_disk_and_can_be_settled(cli, repo):
    mine = BODY.replace("One.", "Mine.")
    installed_by_npx(repo, mine)
    theirs = BODY.replace("One.", "Theirs.").replace("Five.", "New.")
    repo.publish({"skills/greet/SKILL.md": skill("greet", theirs)})
    assert "away, then settle" in cli("init", "--import", code=1).stderr
    assert emitted() == skill("greet", mine)
    Path(".claude/skills/greet").unlink()
    Path(".agents/skills/greet").rename("away")
    cli("settle", "--mine")
    assert emitted() == skill("greet", mine.replace("Five.", "New."))


def test_a_signature_that_git_would_show_in_its_log_is_no_commit(cli, repo):
    signature = "gpgsig -----BEGIN SSH SIGNATURE-----\n AAAA\n -----END SSH SIGNATURE-----"
    signed = repo.git("cat-file", "commit", "HEAD").replace("\n\n", f"\n{signature}\n\n", 1)
    write_tree(Path.home(), {"signed": signed + "\n"})
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-t", "commit", "-w", str(Path.home() / "signed")))
    subprocess.run(["git", "config", "--global", "log.showSignature", "true"], check=True)
    installed_by_npx(repo, BODY.replace("One.", "Mine."))
    cli("init", "--import")
    assert "Mine." in emitted()


def test_a_source_that_the_policy_forbids_is_not_asked(cli, repo):
    installed_by_npx(repo, "Mine.\n")
    write_tree(".", {"skillgen.yaml": "packs: []\npolicy: {sources: ['github:acme/*']}\n"})
    # A request would fail, and that would be the message.
    repo.folder.rename(repo.folder.with_name("moved"))
    assert "does not allow the source" in cli("init", "--import", code=1).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("<<<<<<< HEAD\nOld.\n=======\nNew.\n>>>>>>> topic\n", "git conflict markers"),
        ("ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8\n", "this looks like"),
    ],
)
def test_an_edit_that_adopt_would_refuse_is_not_stored_and_holds_back_no_other_skill(cli, repo, text, cause):
    installed_by_npx(repo, BODY)
    also_installed(repo, "tool", "tool", skill("tool"))
    write_tree(".agents/skills/greet", {"old.txt": text})
    said = cli("init", "--import", "--no-built-in", code=1).stderr
    assert f"greet/old.txt:1: greet not imported: {cause}" in said
    assert Path(".claude/skills/greet/old.txt").read_text() == text
    assert not Path(".skillgen").exists()
    assert "1 skill" in cli("check").stdout
