import os

import attrs
import pytest

import skillgen
from skillgen import SkillgenError, SkillTemplate
from skillgen_agents import Catalog, SkillLoadError
from tests.trees import skill, write_tree


def anywhere(entry):
    """Without what says where it was read from."""
    return attrs.evolve(entry, source="", path=None)


def names(entries):
    return [entry.name for entry in entries]


def test_skills_are_found_at_any_depth_and_listed_by_name(skills):
    write_tree(skills, {"team/web/a11y/SKILL.md": skill("a11y")})
    assert names(Catalog.from_paths([skills])) == ["a11y", "deploy", "pdf-forms", "release-notes"]


def test_a_path_may_be_one_skills_own_folder(skills):
    assert names(Catalog.from_paths(f"{skills}/pdf-forms/")) == ["pdf-forms"]


def test_bodies_are_searched_and_one_that_is_gone_stops_no_search(tmp_path):
    write_tree(
        tmp_path, {f"{name}/SKILL.md": skill(name, "Open it in Excel.\n") for name in ("gone", "kept")}
    )
    catalog = Catalog.from_paths(tmp_path)
    (tmp_path / "gone/SKILL.md").unlink()
    assert (names(catalog.search("excel")), names(catalog.search("gone"))) == (["kept"], ["gone"])


def test_bodies_and_files_are_read_when_asked_for(skills):
    catalog = Catalog.from_paths([skills])
    write_tree(skills, {"pdf-forms/SKILL.md": skill("pdf-forms", "Newer.\n"), "pdf-forms/new.txt": ""})
    loaded = catalog.load("pdf-forms")
    assert (loaded.body, list(loaded.files)) == ("Newer.", ["new.txt", "references/fields.md"])


def test_a_relative_path_survives_a_change_of_directory(skills):
    catalog = Catalog.from_paths(["library"])
    os.chdir(skills)
    assert catalog.load("pdf-forms").body == "Fill each field."


def test_packs_resolve_in_memory(pack, here):
    loaded = Catalog.from_packs([pack], vars={"tool": "saw"}).load("repairs")
    assert loaded.body == "# Repairs\n\nUse the saw."
    assert loaded.files["parts.txt"].read() == b"One saw.\n"
    assert os.listdir(here) == ["team-pack"]


def test_an_emitted_folder_reads_as_its_pack_does_with_triggers_and_roles_from_the_manifest(pack):
    skillgen.emit(packs=[pack], out="out")
    emitted, resolved = Catalog.from_paths(["out"]), Catalog.from_packs([pack])
    entry = emitted.get("repairs")
    assert (entry.triggers, entry.roles, entry.source) == (("wobbly chair",), ("builder",), "team")
    assert attrs.evolve(entry, path=None) == resolved.get("repairs")
    assert emitted.load("repairs").body == resolved.load("repairs").body
    assert names(emitted.search("my chair wobbles")) == ["repairs"]
    assert Catalog.from_paths(["out/repairs"]).get("repairs") == entry


def test_one_skill_emitted_for_several_targets_is_one_skill(pack):
    skillgen.emit(packs=[pack], targets=["claude", "codex", "strict"])
    assert names(Catalog.from_paths([".claude/skills", ".agents/skills", "skills"])) == ["repairs"]


def test_two_different_skills_with_one_name_are_refused_naming_both(skills, here):
    other = write_tree(here / "other", {"forms/SKILL.md": skill("pdf-forms")})
    with pytest.raises(SkillLoadError) as caught:
        Catalog.from_paths([skills, other])
    assert str(other / "forms") in str(caught.value)
    assert str(skills / "pdf-forms") in str(caught.value)


def test_two_different_records_with_one_name_are_refused():
    with pytest.raises(SkillLoadError, match='two different records are named "a"'):
        Catalog.from_records([SkillTemplate(id="a", content="One."), SkillTemplate(id="a", content="Two.")])


@pytest.mark.parametrize(
    "text",
    [
        skill("forms", description="Use when: a PDF is given", more="allowed-tools: Read, Bash(git add:*)\n"),
        "\ufeff" + skill("forms", more="allowed-tools: [Read]\ntags: [a, b]\n").replace("\n", "\r\n"),
        skill("forms", description="|\n  Two\n  lines", more="allowed-tools:\n"),
        skill("forms", more="auto-load-triggers: [tax]\npreloaded-by: [clerk]\n"),
        skill("forms", description="null"),
        skill("My Forms"),
        "# Forms\n\nNo frontmatter at all.\n",
    ],
)
def test_metadata_is_the_same_whether_or_not_the_body_was_read(here, text):
    catalog = Catalog.from_paths([write_tree(here, {"forms/SKILL.md": text})])
    [resolved] = Catalog.from_packs([here])
    assert anywhere(catalog.get("forms")) == anywhere(catalog.load("forms").entry) == anywhere(resolved)


@pytest.mark.parametrize("line", ["triggers: [invoice, tax return]", "tags: invoice, tax return"])
def test_keywords_of_other_ecosystems_feed_search(here, line):
    write_tree(here, {"forms/SKILL.md": skill("forms", more=f"{line}\n")})
    assert names(Catalog.from_paths([here]).search("taxes")) == ["forms"]


def test_every_broken_skill_is_reported_at_once_or_skipped_on_request(skills):
    write_tree(skills, {"open/SKILL.md": "---\nname: open\n", "latin/SKILL.md": b"caf\xe9"})
    with pytest.raises(SkillLoadError) as caught:
        Catalog.from_paths([skills])
    assert f"{skills / 'open' / 'SKILL.md'}:1: the frontmatter is never closed" in str(caught.value)
    assert "not UTF-8" in str(caught.value)
    catalog = Catalog.from_paths([skills], skip_invalid=True)
    assert (len(catalog), catalog.problems) == (3, caught.value.problems)


def test_a_missing_folder_or_pack_is_an_error(here):
    with pytest.raises(SkillLoadError, match="nowhere: not a folder"):
        Catalog.from_paths(["nowhere"], skip_invalid=True)
    with pytest.raises(SkillLoadError, match='unknown pack "nowhere"'):
        Catalog.from_packs(["nowhere"])


def test_a_template_given_as_a_folder_points_to_packs(pack):
    with pytest.raises(SkillLoadError, match=r"Catalog\.from_packs"):
        Catalog.from_paths([pack])


def test_a_skill_file_that_links_out_of_its_folder_is_refused(here):
    write_tree(here, {"diary.md": "Private.", "library/notes/keep.txt": ""})
    (here / "library/notes/SKILL.md").symlink_to(here / "diary.md")
    with pytest.raises(SkillLoadError, match="the symlink leaves"):
        Catalog.from_paths(["library"])


def test_a_skill_removed_or_renamed_since_opening_cannot_load(skills):
    catalog = Catalog.from_paths([skills])
    (skills / "deploy/SKILL.md").unlink()
    write_tree(skills, {"pdf-forms/SKILL.md": skill("other")})
    with pytest.raises(SkillLoadError, match=r"no longer has a SKILL\.md"):
        catalog.load("deploy")
    with pytest.raises(SkillLoadError, match='renamed to "other"'):
        catalog.load("pdf-forms")


def test_the_host_can_load_a_skill_that_is_not_offered_to_the_model(skills):
    catalog = Catalog.from_paths([skills])
    assert names(catalog.offered) == ["pdf-forms", "release-notes"]
    assert catalog.load("deploy").body == "Push it."


def test_a_query_past_the_limit_is_refused(skills):
    with pytest.raises(SkillgenError, match="limit of 1,000 characters"):
        Catalog.from_paths([skills]).search("pdf " * 300)


def test_a_limit_of_any_size_gives_every_match(skills):
    assert names(Catalog.from_paths([skills]).search("pdf", 10**30)) == ["pdf-forms"]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(skill("aux"), id="a name that Windows reserves"),
        pytest.param(
            skill("odd", "<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> main\n"), id="a merge conflict"
        ),
        pytest.param(skill("odd", more="allowed-tools: {Read: true}\n"), id="a field of the wrong type"),
        pytest.param(skill("odd", description="[a, b]"), id="a description that is a list"),
        pytest.param("", id="an empty file"),
    ],
)
def test_a_skill_is_offered_only_if_emit_takes_it_and_then_it_loads(here, text):
    library = write_tree(here / "library", {"odd/SKILL.md": text})
    catalog = Catalog.from_paths([library], skip_invalid=True)
    try:
        resolved, problems = Catalog.from_packs([library]), ()
    except SkillLoadError as error:
        resolved, problems = [], error.problems
    assert [anywhere(catalog.load(entry.name).entry) for entry in catalog] == list(map(anywhere, resolved))
    assert [problem.cause for problem in catalog.problems] == [problem.cause for problem in problems]


def test_a_damaged_manifest_is_reported_and_its_skills_are_still_offered(cli, pack, here):
    skillgen.emit(packs=[pack], out="out")
    (here / "out/.skillgen-manifest.json").write_text("{")
    catalog = Catalog.from_paths(["out"])
    assert names(catalog.offered) == ["repairs"]
    assert catalog.warnings[0].cause in cli("search", "furniture", "out").stderr
