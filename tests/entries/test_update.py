import json
import re
import shutil
from pathlib import Path

import pytest

from skillgen.sources.cache import cache_folder
from tests.sources.publishing import PACK, emitted, granting, repo, saying, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]


@pytest.fixture
def moved(cli, repo):
    """A project for two agents, whose source has since added, changed and removed a skill."""
    repo.publish(PACK | saying("Old.", "gone") | saying("Same.", "same"))
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}']\ntargets: [claude, codex]\n"})
    cli("emit")
    shutil.rmtree(repo.folder / "skills/gone")
    repo.publish(saying("Changed.") | saying("New.", "fresh") | {"README.md": "Unused."})
    return repo


def test_an_update_lists_the_skills_that_it_adds_changes_and_removes(cli, moved):
    assert cli("update", "--no-emit").stdout.splitlines()[1:] == [
        "  added   fresh",
        "  changed greet (SKILL.md)",
        "  removed gone",
    ]
    assert cli("update").stdout.startswith("every pin is up to date\n")


def test_a_preview_writes_nothing_and_shows_a_change_once_for_all_agents(cli, moved):
    before = read_tree(".", manifest=True)
    assert cli("update", "--dry-run").stdout.startswith("would move")
    assert cli("update", "--diff").stdout.count("\n+Changed.\n") == 1
    skills = json.loads(cli("update", "--diff", "--json").stdout)["skills"]
    assert [(it["action"], it["id"]) for it in skills if "-Old." in it["diff"]] == [("removed", "gone")]
    assert read_tree(".", manifest=True) == before


def test_a_preview_names_new_powers_without_asking(cli, moved):
    moved.publish(granting("Bash"))
    assert "Bash" in cli("update", "--dry-run").stderr
    cli("update", code=2)


def test_an_exclusion_whose_skill_has_gone_is_dropped_so_that_emit_still_works(cli, moved):
    with open("skillgen.yaml", "a") as file:
        file.write("exclude: [gone, same]  # mine\n")
    assert 'no skill "gone" any more' in cli("update").stderr
    assert "exclude: [same]  # mine" in Path("skillgen.yaml").read_text()
    cli("emit")


def test_an_exclusion_of_a_skill_that_is_only_not_picked_stays(cli, moved):
    text = f"packs: [{{source: '{moved.url}', skills: [greet]}}]\nexclude: [same]\n"
    write_tree(".", {"skillgen.yaml": text})
    assert "any more" not in cli("update").stderr
    assert Path("skillgen.yaml").read_text() == text


def test_a_chosen_skill_that_has_gone_stops_the_update(cli, moved):
    with open("skillgen.yaml", "a") as file:
        file.write("skills: [gone]\n")
    before = read_tree(".")
    assert '"gone"' in cli("update", code=2).stderr
    assert read_tree(".") == before


@pytest.mark.parametrize(("key", "code"), [("skills", 2), ("exclude", 0)])
def test_an_entry_may_exclude_a_skill_that_has_gone_but_not_pick_it(cli, moved, key, code):
    write_tree(".", {"skillgen.yaml": f"packs: [{{source: '{moved.url}', {key}: [gone]}}]"})
    assert '"gone"' in cli("update", code=code).stderr
    cli("emit")


def test_an_update_goes_ahead_when_the_old_commit_is_lost(cli, repo):
    repo.publish(PACK)
    cli("add", repo.url)
    shutil.rmtree(cache_folder())
    shutil.rmtree(repo.folder / ".git")
    repo.git("init")
    repo.publish(saying("Rewritten."))
    assert "cannot tell which skills change" in cli("update").stderr
    cli("emit", "--locked")


def test_latest_moves_a_tag_and_leaves_a_branch_and_the_rest_of_the_file(cli, repo):
    repo.publish(granting("Read") | {"more/a/SKILL.md": saying("A.", "a")["skills/a/SKILL.md"]}, "lib@1.9.0")
    repo.git("branch", "lib@1.0")
    config = f"packs:\n  - {repo.url}@lib@1.9.0#subdirectory=skills  # ours\n  - {repo.url}@lib@1.0#subdirectory=more\n"
    write_tree(".", {"skillgen.yaml": config})
    cli("emit", "--yes")
    for tag in ("lib@1.10.0", "lib@2.0.0-rc.1", "app@3.0.0"):
        repo.publish({"skills/greet/tag.txt": tag}, tag)
    assert cli("update", "--no-emit").stdout == "every pin is up to date\n"
    said = cli("update", "--no-emit", "--latest").stdout
    assert said == f"moved {repo.url}@lib@1.9.0 to {repo.url}@lib@1.10.0\n  changed greet (tag.txt)\n"
    assert Path("skillgen.yaml").read_text().replace('"', "") == config.replace("1.9.0", "1.10.0")
    cli("emit", "--locked")
    assert Path(".claude/skills/greet/tag.txt").read_text() == "lib@1.10.0"


def test_a_conflict_with_an_adopted_edit_moves_the_pins_and_keeps_that_skill(cli, moved):
    for folder in (".claude", ".agents"):
        page = Path(folder, "skills/greet/SKILL.md")
        page.write_text(page.read_text().replace("Do it.", "Do it my way."))
    cli("adopt")
    result = cli("update", code=1)
    assert "added   fresh" in result.stdout
    assert "skillgen settle" in result.stderr
    cli("emit", code=1)
    assert ("Do it my way." in emitted(), "New." in emitted("fresh")) == (True, True)
    said = cli("add", "base", "--skill", "api-design").stderr
    assert ("edits conflict with upstream in greet" in said, "my way" in said) == (True, False)


@pytest.mark.parametrize("newcomer", ["aa", "zz"])
def test_the_advice_on_a_new_skill_with_a_taken_id_keeps_the_old_one(cli, repo, newcomer):
    repo.publish({"plugins/mm/skills/run/SKILL.md": skill("run", "Old.\n")})
    cli("add", repo.url)
    repo.publish({f"plugins/{newcomer}/skills/run/SKILL.md": skill("run", "New.\n")})
    advice = re.search(r"add `(exclude: .*)` to", cli("update", code=2).stderr)[1]
    write_tree(".", {"skillgen.yaml": f"packs:\n  - source: {repo.url}\n    {advice}\n"})
    cli("update")
    cli("emit")
    assert "Old." in emitted("run")


def follow_advice(cli):
    advice = re.search(r"add `(exclude: .*)` to the entry that gives (\S+)", cli("update", code=2).stderr)
    write_tree(".", {"skillgen.yaml": f"packs:\n- source: {advice[2]}\n  {advice[1]}\n"})
    cli("update")
    cli("emit")


def test_the_advice_keeps_one_of_two_new_skills_that_clash(cli, repo):
    repo.publish(PACK)
    cli("add", repo.url)
    pages = {"old/a": "Archived.", "plugins/kit/skills/a": "Live.", "plugins/kit-x/skills/a": "Derived."}
    repo.publish({f"{path}/SKILL.md": skill("a", f"{text}\n") for path, text in pages.items()})
    follow_advice(cli)
    assert "Live." in emitted("a")


@pytest.mark.parametrize(
    "resource", [{"notes.md": "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n"}, {"<Name>.txt": "Hi."}]
)
def test_the_advice_covers_a_skill_with_a_faulty_resource(cli, repo, resource):
    repo.publish(PACK)
    cli("add", repo.url)
    repo.publish(saying("New.", "a") | {f"skills/a/{name}": text for name, text in resource.items()})
    follow_advice(cli)
    assert [it.parent.name for it in Path(".claude/skills").glob("*/SKILL.md")] == ["greet"]


def test_the_advice_names_a_renamed_skill_as_its_source_does(cli, repo):
    repo.publish(saying("One.") | saying("Two.", "b"))
    write_tree(".", {"skillgen.yaml": f"packs:\n  - source: {repo.url}\n    rename: {{b: bb}}\n"})
    cli("emit")
    repo.publish({"skills/b/notes.md": "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n"})
    assert "`exclude: [./skills/b]`" in cli("update", code=2).stderr
    with open("skillgen.yaml", "a") as file:
        file.write("    exclude: [./skills/b]\n")
    cli("update")
