"""`folder` and `targets` on an entry."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.trees import MANIFEST, skill, write_tree

BODY = "## Steps\n\n- One.\n\n## End\n\nDone.\n"
BACKEND = "{source: ./py, folder: backend}"


@pytest.fixture(autouse=True)
def packs(here):
    files = {
        "core/pack.yaml": "name: core\n",
        "core/skills/git/SKILL.md": skill("git", BODY),
        "py/pack.yaml": "name: py\nextends: [../core]\n",
        "py/skills/pytest/SKILL.md": skill("pytest", BODY),
        "py/overlays/git.md": "## Steps\n\n- Run ruff.\n",
        "ts/pack.yaml": "name: ts\nextends: [../core]\n",
        "ts/skills/vitest/SKILL.md": skill("vitest"),
        "loose/a/SKILL.md": skill("a"),
        "loose/b/SKILL.md": skill("b"),
        "backend/main.py": "",
        "web/main.ts": "",
    }
    write_tree(here, files)


def configure(*entries, more=""):
    Path("skillgen.yaml").write_text("packs:\n" + "".join(f"  - {it}\n" for it in entries) + more)


def written():
    """The ids in each output folder."""
    folders = (path.parent for path in Path().rglob(MANIFEST))
    return {it.as_posix(): " ".join(sorted(p.name for p in it.iterdir() if p.is_dir())) for it in folders}


@pytest.mark.parametrize(
    ("entries", "wanted"),
    [
        ([BACKEND], {"backend/": "git pytest"}),
        (["./core", BACKEND], {"": "git", "backend/": "pytest"}),
        ([BACKEND, "./ts"], {"": "git vitest", "backend/": "pytest"}),
        ([BACKEND, "{source: ./ts, folder: web}"], {"backend/": "git pytest", "web/": "git vitest"}),
        (["{source: ./py, folder: '.\\backend/'}"], {"backend/": "git pytest"}),
        (["{source: ./py, folder: .}"], {"": "git pytest"}),
        (
            ["{source: ./loose, skills: [a]}", "{source: ./loose, skills: [b], folder: web}"],
            {"": "a", "web/": "b"},
        ),
        (
            [
                "{source: ./py, skills: [git], folder: web}",
                "{source: ./py, skills: [pytest], folder: backend}",
            ],
            {"web/": "git", "backend/": "pytest"},
        ),
    ],
)
def test_a_folder_covers_what_its_pack_extends_unless_that_is_at_the_top(cli, entries, wanted):
    configure(*entries)
    cli("emit")
    assert written() == {f"{folder}.claude/skills": ids for folder, ids in wanted.items()}
    cli("check")


def test_an_overlay_applies_wherever_its_skill_goes(cli):
    configure("./core", BACKEND)
    cli("emit")
    assert "Run ruff." in Path(".claude/skills/git/SKILL.md").read_text()


def test_an_override_stays_in_its_folder_and_the_projects_own_follows_the_skill(cli):
    own = {".skillgen/skills/pytest/SKILL.md": skill("pytest", "Mine.\n")}
    write_tree(".", {"py/skills/git/SKILL.md": skill("git", "Python's.\n"), **own})
    Path("py/overlays/git.md").unlink()
    configure("./core", BACKEND)
    cli("emit")
    assert written() == {".claude/skills": "git", "backend/.claude/skills": "git pytest"}
    assert "One." in Path(".claude/skills/git/SKILL.md").read_text()
    assert "Python's." in Path("backend/.claude/skills/git/SKILL.md").read_text()
    assert "Mine." in Path("backend/.claude/skills/pytest/SKILL.md").read_text()


def test_an_id_means_one_skill_in_all_folders(cli):
    write_tree(".", {"other/a/SKILL.md": skill("a", "Other.\n")})
    configure("{source: ./loose, folder: web}", "{source: ./other, folder: backend}")
    assert 'define "a" differently' in cli("emit", code=2).output


def test_targets_replace_the_projects_and_a_narrower_run_prunes_none_of_them(cli):
    entries = (
        "./core",
        "{source: ./loose, targets: [gemini, kiro]}",
        "{source: ./py, folder: backend, targets: claude}",
    )
    configure(*entries, more="targets: [claude, codex]\n")
    cli("emit")
    whole = {".claude/skills": "git", ".agents/skills": "a b git", ".kiro/skills": "a b"}
    assert written() == whole | {"backend/.claude/skills": "pytest"}
    for target in ("codex", "claude", "gemini"):
        cli("check", "--target", target)
    cli("emit", "--target", "claude", "--out", "flat")
    assert written()["flat"] == "git pytest"
    assert "name: a" in cli("show", "a").output
    assert 'other "targets"' in cli("show", "a", "--target", "claude", code=2).output


def test_one_check_covers_every_folder_also_from_inside_one(cli, monkeypatch):
    configure("./core", BACKEND)
    cli("emit")
    Path("backend/.claude/skills/pytest/SKILL.md").unlink()
    assert "backend/.claude/skills/pytest/SKILL.md" in cli("check", code=1).output
    monkeypatch.chdir("backend")
    cli("check", code=1)
    cli("emit")
    cli("check")


def test_a_dropped_folder_is_pruned(cli):
    configure("./core", BACKEND)
    cli("emit")
    configure("./core", "{source: ./py, folder: web}")
    cli("check", code=1)
    cli("emit")
    assert written() == {".claude/skills": "git", "web/.claude/skills": "pytest"}
    configure("./core")
    cli("emit")
    assert written() == {".claude/skills": "git"}
    assert not Path(".skillgen-places").exists()


def test_a_dropped_folder_that_became_a_project_is_left_to_it(cli):
    configure("./core", BACKEND)
    cli("emit")
    configure("./core")
    write_tree(".", {"backend/skillgen.yaml": "packs: [../py]\n"})
    cli("emit")
    assert written()["backend/.claude/skills"] == "pytest"


def test_the_other_commands_see_a_folders_skills(cli):
    configure("./core", BACKEND, more="targets: [claude, codex]\nindex: [AGENTS.md]\n")
    cli("emit")
    index = Path("AGENTS.md").read_text()
    assert "- .agents/skills/git/SKILL.md" in index
    assert "- backend/.agents/skills/pytest/SKILL.md" in index
    listed = json.loads(cli("list", "--json").stdout)["skills"]
    assert listed[1]["folders"] == ["backend/.claude/skills", "backend/.agents/skills"]
    page = Path("backend/.agents/skills/pytest/SKILL.md")
    page.write_text(page.read_text().replace("One.", "Two."))
    cli("adopt", page)
    assert "Two." in Path("backend/.claude/skills/pytest/SKILL.md").read_text()
    assert "+- Two." in cli("diff").output
    assert "Two." in cli("show", "pytest").output
    assert written()[".claude/skills"] == "git"
    cli("check")
    cli("clean")
    assert written() == {}


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        *((it, "leads out") for it in ("..", "a/../../x", "/tmp", "~/x", "C:/x", "..\\x", ".git/x", "link")),
        (".skillgen", "no place"),
        ("inner/src", "another project"),
        ("web", "a link leads"),
    ],
)
def test_a_folder_stays_inside_the_project(cli, here, folder, cause):
    (outside := here.parent / "outside").mkdir()
    os.symlink(outside, "link")
    os.symlink(outside, "web/.claude")
    write_tree(".", {"inner/skillgen.yaml": "packs: []\n"})
    configure("./core", f"{{source: ./py, folder: '{folder}'}}")
    assert cause in cli("emit", code=2).output
    assert written() == {}
    assert not os.listdir(outside)


def test_a_mistyped_target_has_its_line(cli):
    configure("./core", "{source: ./py, targets: [claud]}")
    assert 'skillgen.yaml:3: unknown target "claud"' in cli("emit", code=2).output


def test_a_pack_cannot_say_where_skills_go(cli):
    Path("py/pack.yaml").write_text("extends: [{source: ../core, folder: x}]\n")
    assert "only a project says where" in cli("emit", "--pack", "./py", code=2).output


def test_a_skills_own_folder_is_spelled_from_where_its_agent_starts(cli):
    write_tree(
        ".", {"py/skills/where/SKILL.md.jinja": "---\ndescription: Where.\n---\nSee {{ skill.folder }}.\n"}
    )
    configure(BACKEND, more="targets: [claude, codex]\n")
    cli("emit")
    assert "See backend/.claude/skills/where." in Path("backend/.claude/skills/where/SKILL.md").read_text()
    assert "See .agents/skills/where." in Path("backend/.agents/skills/where/SKILL.md").read_text()


def entries():
    return yaml.safe_load(Path("skillgen.yaml").read_text())["packs"]


def test_add_sends_an_entry_moves_it_and_brings_it_back(cli, monkeypatch):
    write_tree(".", {".prettierrc": ""})
    said = cli("add", "./py", "--folder", "backend/", "--only-for", "claude,codex").stdout
    assert entries() == [{"source": "./py", "folder": "backend", "targets": ["claude", "codex"]}]
    assert "for the skills in backend, start codex there" in said
    assert written() == {"backend/.claude/skills": "git pytest", "backend/.agents/skills": "git pytest"}
    assert "\nbackend/.agents/skills/\n" in Path(".prettierignore").read_text()
    with monkeypatch.context() as inside:
        inside.chdir("web")
        cli("add", "../py", "--folder", ".", "--only-for", "claude")
    assert written() == {"web/.claude/skills": "git pytest"}
    cli("add", "./py", "--folder", ".")
    assert entries() == [{"source": "./py", "targets": ["claude"]}]
    assert written() == {".claude/skills": "git pytest"}
    cli("check")


@pytest.mark.parametrize("order", [1, -1])
def test_add_gives_an_entry_its_folder_and_its_agents_in_two_steps(cli, order):
    for flags in [["--folder", "backend"], ["--only-for", "codex"]][::order]:
        cli("add", "./loose", *flags)
    assert written() == {"backend/.agents/skills": "a b"}


def test_a_pick_for_another_folder_gets_an_entry_of_its_own(cli):
    cli("add", "./loose", "--skill", "a")
    cli("add", "./loose", "--skill", "b", "--folder", "web")
    assert written() == {".claude/skills": "a", "web/.claude/skills": "b"}
    cli("remove", "--skill", "b")
    assert written() == {".claude/skills": "a"}


@pytest.mark.parametrize("emit", [[], ["--no-emit"]])
@pytest.mark.parametrize("flags", [["--folder", ".."], ["--folder", "bakend"], ["--only-for", "claud"]])
def test_add_saves_no_bad_place(cli, flags, emit):
    cli("add", "./py", *flags, *emit, code=2)
    assert not Path("skillgen.yaml").exists()


def test_remove_moves_no_skill_while_another_entrys_folder_is_at_fault(cli):
    configure("./loose", BACKEND)
    cli("emit")
    before = written()
    configure("./loose", "{source: ./py, folder: ../backend}")
    assert "no skill is written" in cli("remove", "./loose").stderr
    assert written() == before


@pytest.mark.parametrize(
    ("flags", "folder"),
    [(["--folder", "web"], "web/.claude/skills"), (["--only-for", "codex"], ".agents/skills")],
)
def test_a_hand_edit_follows_its_skill_out_of_a_folder_that_stays_in_use(cli, flags, folder):
    cli("add", "./core", "./loose")
    page = Path(".claude/skills/git/SKILL.md")
    page.write_text(page.read_text().replace("One.", "Mine."))
    assert "skillgen adopt git" in cli("add", "./core", *flags).stderr
    cli("adopt")
    assert written() == {".claude/skills": "a b", folder: "git"}
    assert "Mine." in Path(folder, "git/SKILL.md").read_text()
    cli("check")


@pytest.mark.parametrize(
    ("flags", "folder"),
    [(["--folder", "web"], "web/.claude/skills"), (["--only-for", "codex"], ".agents/skills")],
)
def test_a_skill_that_upstream_removed_is_kept_where_it_was(cli, flags, folder):
    cli("add", "./loose", *flags)
    write_tree(folder, {"a/SKILL.md": skill("a", "Mine.\n")})
    cli("adopt")
    shutil.rmtree("loose/a")
    assert "would leave this folder" in cli("settle", "--mine", code=2).stderr
    shutil.copytree(f"{folder}/a", "ours/a")
    cli("settle", "--upstream", "a")
    cli("add", "./ours/a", *flags)
    assert written() == {folder: "a b"}
    assert "Mine." in Path(folder, "a/SKILL.md").read_text()


def test_a_kept_skills_paths_follow_it_once_its_folder_has_gone(cli):
    write_tree("loose/a", {"go.sh": "true\n", "more.md": "Run `sh ${CLAUDE_SKILL_DIR}/go.sh`.\n"})
    cli("add", "./loose", "--folder", "web")
    write_tree("web/.claude/skills", {"a/SKILL.md": skill("a", "Mine.\n")})
    assert "sh web/.claude/skills/a/go.sh" in Path("web/.claude/skills/a/more.md").read_text()
    cli("adopt")
    cli("remove", "./loose")
    cli("adopt")
    assert Path(".claude/skills/a/more.md").read_text() == "Run `sh .claude/skills/a/go.sh`.\n"


def test_a_folder_that_was_left_is_remembered_while_it_holds_an_edit(cli):
    cli("add", "./loose", "--folder", "backend")
    for name in "ab":
        write_tree("backend/.claude/skills", {f"{name}/SKILL.md": skill(name, "Mine.\n")})
    cli("add", "./loose", "--folder", "web")
    cli("adopt", "a")
    assert "skillgen adopt b" in cli("emit", code=1).stderr
    cli("adopt")
    assert written() == {"web/.claude/skills": "a b"}
    assert "Mine." in Path("web/.claude/skills/b/SKILL.md").read_text()
    assert "backend" not in Path(".skillgen-places").read_text()


def test_a_folder_that_was_left_is_remembered_while_a_conflict_holds_a_skill_there(cli):
    cli("add", "./core", "--folder", "backend")
    write_tree("backend/.claude/skills", {"git/SKILL.md": skill("git", BODY.replace("One", "Mine"))})
    cli("adopt")
    write_tree("core", {"skills/git/SKILL.md": skill("git", BODY.replace("One", "Theirs"))})
    cli("add", "./core", "--folder", "web")
    cli("settle", "--mine")
    assert written() == {"web/.claude/skills": "git"}


def test_what_a_one_off_target_wrote_in_a_subfolder_goes_as_it_does_at_the_top(cli):
    configure("./loose", BACKEND)
    cli("emit", "--target", "codex")
    assert "backend/.agents/skills" in written()
    cli("emit")
    assert written() == {".claude/skills": "a b", "backend/.claude/skills": "git pytest"}


def test_an_edited_skill_can_be_kept_when_its_entry_and_its_folder_go(cli):
    cli("add", "./core", "--folder", "backend")
    write_tree("backend/.claude/skills", {"git/SKILL.md": skill("git", BODY.replace("One", "Mine"))})
    cli("adopt")
    assert "skillgen adopt" in cli("remove", "./core").stderr
    cli("adopt")
    assert written() == {".claude/skills": "git"}
    assert "Mine." in Path(".claude/skills/git/SKILL.md").read_text()
