import json
from pathlib import Path

import pytest
import yaml

from tests.sources.publishing import hub, repo, sealed, state
from tests.trees import frontmatter, read_tree, skill, write_tree

__all__ = ["hub", "repo", "sealed"]
CONFIG = Path("skillgen.yaml")
INTERNAL = "metadata:\n  internal: true\n"
THREE = {f"skills/{name}/SKILL.md": skill(name) for name in "abc"}


def entries():
    return yaml.safe_load(CONFIG.read_text(encoding="utf-8"))["packs"]


@pytest.fixture
def emitted(cli):
    def run():
        cli("emit")
        return sorted(it.parent.name for it in Path(".claude/skills").glob("*/SKILL.md"))

    return run


def test_a_second_add_extends_the_picks_and_upstream_adds_none(cli, hub, emitted):
    hub.publish(THREE)
    assert "picked a\n" in cli("add", "acme/kit@a").stdout
    assert "picked b as bee\n" in cli("add", "github:acme/kit", "--skill", "b", "--as", "bee").stdout
    assert cli("add", "acme/kit", "--skill", "a", "--no-emit").stdout == "already listed\n"
    assert entries() == [{"source": "github:acme/kit", "skills": ["a", "b"], "rename": {"b": "bee"}}]
    hub.publish({"skills/d/SKILL.md": skill("d")}, "v2")
    cli("add", "github:acme/kit@v2")
    assert (emitted(), frontmatter(".claude/skills/bee/SKILL.md")["name"]) == (["a", "bee"], "bee")
    cli("add", "github:acme/kit@v2")
    assert emitted() == ["a", "bee", "c", "d"]
    assert entries() == [{"source": "github:acme/kit@v2", "rename": {"b": "bee"}}]


def test_a_pick_adds_to_a_source_that_is_taken_whole(cli, emitted):
    write_tree("p", THREE | {"skills/x/SKILL.md": skill("x", more=INTERNAL)})
    result = cli("add", "p")
    assert ("left out: 1 internal (x)" in result.stdout, "warning" in result.stderr) == (True, False)
    assert cli("emit").stderr == ""
    cli("add", "p", "--skill", "x,a")
    assert (entries(), emitted()) == ([{"source": "./p", "skills": ["*", "x"]}], ["a", "b", "c", "x"])


@pytest.mark.parametrize("more", [[], ["--skill", "a"]])
def test_a_skill_that_the_project_has_stays_when_its_source_holds_it_back(cli, emitted, more):
    cli("add", write_tree("p", THREE)), cli("emit")
    write_tree("p", {f"skills/{name}/SKILL.md": skill(name, more=INTERNAL) for name in "bc"})
    assert "stay only because they were emitted before: b, c" in cli("emit").stderr
    cli("remove", "--skill", "c")
    assert "warning" not in cli("add", "p", *more).stderr
    assert entries() == [{"source": "./p", "skills": ["*", "b"], "exclude": ["c"]}]
    assert (cli("emit").stderr, emitted()) == ("", ["a", "b"])


def test_a_whole_source_works_the_first_time(cli, repo, emitted):
    write_tree(".", {"skillgen.yaml": "targets: [claude, codex]\npacks: [./old]"})
    write_tree(".", {"old/a/SKILL.md": skill("a", "Old."), ".claude/skills/b/SKILL.md": skill("b", "Mine.")})
    trouble = {
        "skills/unclosed/SKILL.md": "---\nname: unclosed\n",
        "skills/windows/SKILL.md": skill("windows"),
        "skills/windows/aux.txt": "",
        "skills/merge/SKILL.md": skill("merge"),
        "skills/merge/x.md": "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n",
        "skills/long/SKILL.md": skill("long", description="word " * 300),
        "skills/con/SKILL.md": skill("con"),
        **{f"skills/{name}/SKILL.md": skill(name, name) for name in ("翻译", "ai写作", "ai总结")},
        **{f"plugins/{name}/skills/setup/SKILL.md": skill("setup", name) for name in ("mail", "chat")},
    }
    repo.publish(THREE | trouble)
    said, entry = cli("add", repo.url).stdout, entries()[1]
    assert sorted(entry["exclude"]) == ["merge", "unclosed", "windows"]
    assert (said.count("\nexcluded "), said.count("\nrenamed ")) == (3, 8)
    ids = emitted()
    assert {"a", "b", "c", "long", "team-a", "team-b", "team-con", "mail-setup", "chat-setup"} < set(ids)
    assert (len(ids), "ai" in ids) == (12, False)
    assert cli("add", repo.url).stdout.startswith("already listed\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--skill", "aa"], 'has no skill "aa"\n  did you mean "a"'),
        (["--skill", "a"], "give it another id with --as"),
        (["--skill", "x"], "one/x, two/x"),
        (["--skill", "bad"], "never closed"),
        (["--skill", "b", "--as", "Not Valid"], "not a valid skill id"),
        (["--skill", "b,c", "--as", "d"], "--as names one skill"),
        (["--as", "d"], "--as names one skill"),
        (["old", "--skill", "b"], "go with one source"),
    ],
)
def test_a_pick_that_cannot_be_taken_says_why_and_writes_nothing(cli, arguments, message):
    write_tree(".", {"skillgen.yaml": "packs: [./old]", "old/a/SKILL.md": skill("a", "Old.")})
    write_tree("p", THREE | {f"{it}/x/SKILL.md": skill("x", it) for it in ("one", "two")})
    write_tree("p", {"bad/SKILL.md": "---\n"})
    before = state()
    assert message in cli("add", "p", *arguments, code=2).stderr
    assert state() == before


@pytest.mark.parametrize(
    ("page", "message"), [("---\n", "never closed"), (skill("a", more=INTERNAL), "it offers no skill")]
)
def test_a_source_that_gives_nothing_is_not_added(cli, page, message):
    assert message in cli("add", write_tree("p", {"a/SKILL.md": page}), code=2).stderr
    assert not CONFIG.exists()


def test_twins_that_no_folder_tells_apart_get_numbers(cli, emitted):
    cli("add", write_tree("p", {"a-b/SKILL.md": skill("a-b"), "a_b/SKILL.md": skill("a_b", "B.")}))
    assert (entries()[0]["rename"], emitted()) == ({"a_b": "a-b-2"}, ["a-b", "a-b-2"])


def test_as_names_the_only_skill_of_a_source_and_can_be_changed(cli, emitted):
    cli("add", write_tree("p", {"SKILL.md": skill("a")}), "--as", "b")
    cli("add", "p", "--skill", "b", "--as", "c")
    assert (entries(), emitted()) == ([{"source": "./p", "rename": {"a": "c"}}], ["c"])


def test_a_pick_gets_past_the_projects_own_list_and_an_unusable_id(cli, emitted):
    write_tree(".", {"skillgen.yaml": "packs: [o]\nskills: [o]\nexclude: [b]", "o/SKILL.md": skill("o")})
    cli("add", write_tree("p", THREE | {"skills/con/SKILL.md": skill("con")}), "--skill", "a,con")
    assert emitted() == ["a", "o", "p-con"]
    assert '"b" is picked, but "exclude" leaves it out' in cli("add", "p", "--skill", "b").stderr


def test_a_rename_does_not_orphan_an_overlay_silently(cli):
    write_tree("p", {f"{top}/a/SKILL.md": skill("a") for top in ("skills", ".cursor/skills")})
    write_tree(".", {"skillgen.yaml": "packs: [./p]", ".skillgen/overlays/a.md": "## More\n\nM.\n"})
    assert '"a" has an overlay' in cli("add", "p", "--as", "b", code=2).stderr


def test_list_shows_the_offer_and_writes_nothing(cli):
    write_tree("p", {"a/SKILL.md": skill("a"), "b/SKILL.md": "---\n", "tests/c/SKILL.md": skill("c")})
    before = state()
    assert cli("add", "p", "--list").stdout.splitlines() == [
        "a  Does it.",
        "b  cannot be read: the frontmatter is never closed",
        "",
        "not added unless you name them with --skill (among tests, examples or docs):",
        "c  Does it.",
    ]
    listed = json.loads(cli("add", "python", "--list", "--json").stdout)["skills"]
    assert "api-design" in {it["id"] for it in listed if it["description"]}
    assert state() == before


def test_removing_a_pick_keeps_the_others_and_the_last_takes_the_entry_along(cli, repo, emitted):
    repo.publish(THREE)
    cli("add", repo.url, "--skill", "a"), cli("add", repo.url, "--skill", "skills/b", "--as", "bee")
    cli("add", repo.url, "--skill", "skills/c")
    cli("remove", "--skill", "bee"), cli("remove", "team", "--skill", "c")
    assert (entries(), emitted()) == ([{"source": repo.url, "skills": ["a"]}], ["a"])
    assert 'no entry gives a skill "b"' in cli("remove", "--skill", "b", code=2).stderr
    cli("remove", "--skill", "a")
    assert (entries(), list(read_tree(".")).count("skillgen.lock")) == (None, 0)


def test_removing_a_skill_of_a_whole_source_excludes_it_until_it_is_picked(cli, emitted):
    cli("add", write_tree("p", THREE))
    cli("remove", "--skill", "b")
    assert (entries(), emitted()) == ([{"source": "./p", "exclude": ["b"]}], ["a", "c"])
    cli("add", "p", "--skill", "b")
    assert emitted() == ["a", "b", "c"]


def test_a_required_skill_cannot_be_removed(cli):
    cli(
        "add",
        write_tree("p", {"pack.yaml": "name: p", "skills/a/SKILL.md.jinja": "---\nrequired: true\n---\nA"}),
    )
    assert "is required" in cli("remove", "--skill", "a", code=2).stderr
    assert entries() == ["./p"]


def test_a_pick_with_no_ref_leaves_the_source_at_its_tag(cli, hub):
    hub.publish(THREE, "v1")
    hub.publish({"skills/a/SKILL.md": skill("a", "Unreleased.\n")})
    cli("add", "github:acme/kit@v1", "--skill", "a")
    cli("add", "acme/kit@b")
    assert entries() == [{"source": "github:acme/kit@v1", "skills": ["a", "b"]}]


def test_a_pick_in_an_empty_list_gets_lines_of_its_own(cli):
    write_tree(".", {"p/a/SKILL.md": skill("a"), "skillgen.yaml": "packs: []  # ours\nvars: {}\n"})
    cli("add", "p", "--skill", "a")
    assert CONFIG.read_text() == "packs:  # ours\n  - source: ./p\n    skills:\n      - a\nvars: {}\n"


@pytest.mark.parametrize("picks", [[], ["--skill", "a"]])
def test_a_rename_says_which_files_of_an_overlay_must_follow(cli, picks):
    write_tree("p", THREE)
    cli("add", "p", *picks)
    cli("emit")
    with open(".claude/skills/a/SKILL.md", "a") as page:
        page.write("\nMine.\n")
    cli("adopt")
    said = cli("add", "p", "--skill", "a", "--as", "new", code=2).stderr
    for path in map(Path, said.strip().rpartition(": ")[2].split(", ")):
        path.rename(path.with_stem("new"))
    cli("add", "p", "--skill", "a", "--as", "new")
    cli("emit")
    assert Path(".claude/skills/new/SKILL.md").read_text().endswith("Mine.\n")


def test_a_packs_internal_skill_comes_only_by_name(cli, hub, emitted):
    hub.publish(THREE | {"pack.yaml": "name: kit\n", "skills/x/SKILL.md": skill("x", more=INTERNAL)})
    assert "with --skill (internal):\nx " in cli("add", "acme/kit", "--list").stdout
    assert "excluded x: it is marked metadata.internal" in cli("add", "acme/kit").stdout
    assert emitted() == ["a", "b", "c"]
    cli("add", "acme/kit@x")
    cli("add", "acme/kit")
    assert emitted() == ["a", "b", "c", "x"]


def test_an_exclusion_says_how_to_get_the_skill(cli):
    write_tree("p", THREE | {"skills/x/SKILL.md": skill("x", description="Word. " * 200)})
    CONFIG.write_text("packs: []\ntargets: [agents]\n")
    assert "such as codex" in cli("add", "p").stdout


@pytest.mark.parametrize("source", ["kit", "kit/.pack"])
def test_a_pack_in_dot_pack_is_named_after_its_repository(cli, source):
    write_tree("kit/.pack", {"pack.yaml": "version: 1.0.0\n", "skills/a/SKILL.md": skill("a")})
    cli("add", source)
    cli("remove", "kit")
    assert not entries()


def test_a_renamed_skills_grants_and_scripts_name_its_new_folder(cli):
    page = skill("a", more="allowed-tools: Bash(node .claude/skills/a/run.js)\n")
    script = "home = '.claude/skills/a'; other = '.claude/skills/a-b'\n"
    write_tree("p", {"a/SKILL.md": page, "a/run.js": script})
    cli("add", "p", "--as", "new")
    cli("emit")
    assert frontmatter(".claude/skills/new/SKILL.md") == {
        "name": "new",
        "description": "Does it.",
        "allowed-tools": "Bash(node .claude/skills/new/run.js)",
    }
    assert Path(".claude/skills/new/run.js").read_text() == script.replace("a'", "new'")


@pytest.mark.parametrize("more", [{}, {"pack.yaml": "name: kit\n"}])
def test_a_pick_that_is_newer_than_the_pin_points_to_update(cli, hub, more):
    hub.publish(THREE | more)
    assert "update" not in cli("add", "acme/kit@d", code=2).stderr
    cli("add", "acme/kit@a")
    hub.publish({"skills/d/SKILL.md": skill("d")})
    assert "first run `skillgen update`" in cli("add", "acme/kit@d", code=2).stderr
    cli("update")
    cli("add", "acme/kit@d")


@pytest.mark.parametrize("flag", [("--exclude", "zz"), ("--var", "zz=1")])
def test_a_fault_points_to_a_line_only_if_the_saved_file_has_it(cli, flag):
    cli("add", write_tree("p", THREE))
    said = cli("add", "p", *flag, code=2).stderr
    assert ('"zz"' in said, "skillgen.yaml" in said) == (True, False)
    CONFIG.write_text("packs: [./p]\nexclude: [zz]\n")
    assert cli("add", "base", code=2).stderr.startswith("skillgen.yaml:2: ")


def test_a_skill_that_is_named_twice_is_removed_once(cli, emitted):
    cli("add", write_tree("p", THREE))
    assert cli("remove", "--skill", "a,a").stdout.count("removed the skill a") == 1
    assert emitted() == ["b", "c"]


def test_removing_the_only_skill_of_a_source_removes_the_source(cli, hub):
    hub.publish({"SKILL.md": skill("a")})
    cli("add", "acme/kit")
    assert "removed github:acme/kit" in cli("remove", "--skill", "a").stdout
    assert (entries(), Path("skillgen.lock").exists()) == (None, False)


def test_update_names_the_way_past_a_new_skill_that_cannot_be_read(cli, hub, emitted):
    hub.publish(THREE)
    cli("add", "acme/kit")
    hub.publish({"skills/bad/SKILL.md": "---\nname: bad\n", "skills/d/SKILL.md": skill("d")})
    assert "add `exclude: [bad]`" in cli("update", code=2).stderr
    CONFIG.write_text("packs: [{source: 'github:acme/kit', exclude: [bad]}]\n")
    cli("update")
    assert emitted() == ["a", "b", "c", "d"]


def test_removing_a_skill_of_a_source_that_cannot_be_read_says_why(cli):
    CONFIG.write_text("packs: [./gone]\n")
    assert 'unknown pack "./gone"' in cli("remove", "--skill", "a", code=2).stderr


def test_a_preview_of_init_lists_remote_packs_as_init_does(cli, hub):
    hub.publish(THREE)
    printed = cli("init", "--pack", "acme/kit@a", "--dry-run").stdout
    cli("init", "--pack", "acme/kit@a")
    assert printed == CONFIG.read_text()


def test_update_leaves_out_an_internal_skill_that_a_pack_has_gained(cli, hub, emitted):
    hub.publish(THREE | {"pack.yaml": "name: kit\n"})
    cli("add", "acme/kit")
    hub.publish({"skills/x/SKILL.md": skill("x", more=INTERNAL), "skills/d/SKILL.md": skill("d")})
    assert "excluded x: it is marked metadata.internal" in cli("update").stdout
    assert emitted() == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("config", "saved"),
    [
        (None, ["codex"]),
        ("packs: []\n", ["claude", "codex"]),
        ("packs: []\ntargets: [windsurf]\n", ["windsurf", "codex"]),
        ("packs: []\ntargets: [codex]\n", ["codex"]),
    ],
)
def test_a_target_is_saved_and_takes_no_agents_skills_away(cli, config, saved):
    write_tree(".", {"p/a/SKILL.md": skill("a")} | ({"skillgen.yaml": config} if config else {}))
    cli("add", "p", "--target", "codex")
    cli("emit")
    assert yaml.safe_load(CONFIG.read_text())["targets"] == saved
    assert Path(".agents/skills/a/SKILL.md").exists()
    assert Path(".claude/skills/a").exists() == ("claude" in saved)


def test_a_skill_is_fitted_to_the_folder_of_a_new_target(cli):
    write_tree(".", {"p/a/SKILL.md": skill("a"), ".agents/skills/a/SKILL.md": skill("a", "Mine.\n")})
    assert 'did you mean "codex"' in cli("add", "p", "--target", "codx", code=2).stderr
    assert not CONFIG.exists()
    assert "renamed a to p-a" in cli("add", "p", "--target", "codex").stdout


def test_a_skills_name_in_place_of_a_packs_gets_the_right_command(cli):
    write_tree("p", THREE)
    assert "write --skill b" in cli("add", "p", "b", code=2).stderr
    cli("add", "p")
    assert "run `skillgen remove --skill b`" in cli("remove", "b", code=2).stderr
    assert "run `skillgen update p`" in cli("update", "b", code=2).stderr
    assert cli("remove", "zzz", code=2).stderr.endswith("Its packs: p\n")


def test_a_path_that_is_also_an_id_is_spelled_so_that_it_can_be_picked(cli, emitted):
    write_tree(
        "kit", {"plan/SKILL.md": skill("plan", "One.\n"), "old/plan/SKILL.md": skill("plan", "Two.\n")}
    )
    assert [line.split()[0] for line in cli("add", "kit", "--list").stdout.splitlines()] == [
        "old/plan",
        "./plan",
    ]
    said = cli("add", "kit", "--skill", "plan", "--as", "mine", code=2).stderr
    assert '"plan" could mean several skills' in said
    assert "./plan" in said
    cli("add", "kit", "--skill", "./plan", "--as", "mine")
    assert emitted() == ["mine"]
    assert "One." in Path(".claude/skills/mine/SKILL.md").read_text()


def test_as_alone_names_the_one_skill_of_the_ref_that_is_listed(cli, repo):
    repo.publish({"skills/a/SKILL.md": skill("a")}, tag="v1")
    repo.publish(THREE)
    cli("add", f"{repo.url}@v1")
    cli("add", repo.url, "--as", "mine")
    assert entries() == [{"source": f"{repo.url}@v1", "rename": {"a": "mine"}}]
    cli("check", "--locked")


def test_an_entry_that_takes_nothing_keeps_its_pin_and_shifts_no_message(cli, repo):
    repo.publish(THREE)
    write_tree(".", {"kit/x/SKILL.md": skill("x")})
    cli("add", repo.url)
    lock = Path("skillgen.lock").read_text()
    CONFIG.write_text(f"packs:\n  - {{source: '{repo.url}', skills: []}}\n")
    assert "skillgen.yaml:" not in cli("add", "./kit", "--skill", "y", code=2).stderr
    cli("add", "./kit")
    cli("remove", "./kit")
    assert Path("skillgen.lock").read_text() == lock


class TestAClashInAnExtendedPack:
    @pytest.fixture(autouse=True)
    def _packs(self, here):
        write_tree("public", {"a/SKILL.md": skill("a", "Public.\n"), "b/SKILL.md": skill("b")})
        write_tree("other", {"a/SKILL.md": skill("a", "Other.\n")})
        write_tree("acme", {"pack.yaml": "extends: [../public]\n", "overlays/a.md": "## Ours\n\nAcme.\n"})

    def test_it_is_renamed_with_its_overlay(self, cli, emitted):
        cli("add", "other")
        assert "renamed a to public-a" in cli("add", "acme").stdout
        assert emitted() == ["a", "b", "public-a"]
        assert "Acme." in Path(".claude/skills/public-a/SKILL.md").read_text()

    def test_a_hand_written_skill_keeps_its_id(self, cli, emitted):
        write_tree(".claude/skills", {"a/SKILL.md": skill("a", "Mine.\n")})
        cli("add", "acme")
        assert emitted() == ["a", "b", "public-a"]

    def test_an_override_is_renamed_once(self, cli):
        write_tree("acme", {"skills/a/SKILL.md": skill("a", "Ours.\n")})
        Path("acme/overlays/a.md").unlink()
        cli("add", "other")
        cli("add", "acme")
        assert entries()[1]["rename"] == {"a": "acme-a"}

    def test_a_skill_that_the_project_has_already_keeps_its_id(self, cli, emitted):
        cli("add", "public")
        cli("add", "other", "acme")
        assert emitted() == ["a", "b", "other-a"]

    def test_init_settles_it_too(self, cli):
        write_tree("public", {"tdd/SKILL.md": skill("test-driven-development")})
        cli("init", "--pack", "acme")
        assert entries()[1]["rename"] == {"test-driven-development": "public-test-driven-development"}
