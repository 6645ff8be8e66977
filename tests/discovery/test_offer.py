import json
from pathlib import Path

import pytest

from tests.sources.publishing import repo, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
INTERNAL = "metadata:\n  internal: true\n"


def skills(*paths):
    """Each skill is named after its folder, and its body is its path."""
    return {f"{path}/SKILL.md": skill(path.rpartition("/")[2], path) for path in paths}


def bodies(folder=".claude/skills"):
    return {it.parent.name: it.read_text().split("\n\n")[1] for it in sorted(Path(folder).glob("*/SKILL.md"))}


def manifest(*paths):
    return json.dumps({"name": "p", "skills": paths})


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"skills/x/SKILL.md": skill("x", more=INTERNAL)}, "internal"),
        (skills("tests/fixtures/x"), "among tests"),
        (skills("docs/skills/x"), "among tests"),
        (skills(".agents/skills/x"), "for work on"),
        ({"x/SKILL.md": "# Setting up\n\nInstall it.", "x/src/main.py": ""}, "with no frontmatter"),
        (skills("skills/examples/x"), "among tests"),
        ({"template/SKILL.md": skill("x")}, "among tests"),
        (
            skills("skills/old/x") | {".claude-plugin/plugin.json": manifest("./skills/a")},
            "not in the plugin",
        ),
        (
            skills("skills/x")
            | {
                ".claude-plugin/marketplace.json": '{"plugins": [{"source": "./", "skills": ["./skills/a"]}]}'
            },
            "not in the plugin",
        ),
    ],
)
def test_a_skill_that_is_held_back_is_counted_and_can_be_named(cli, files, reason):
    write_tree("p", skills("skills/a") | files)
    assert f"left out: 1 {reason}" in cli("emit", "--pack", "p").stderr
    assert list(bodies()) == ["a"]
    cli("emit", "--pack", "p", "--skill", "x")
    assert list(bodies()) == ["a", "x"]
    is_faulty = "template/SKILL.md" in files or "x/SKILL.md" in files
    assert "\n2 skills" in cli("lint", "p", code=int(is_faulty)).stdout


@pytest.mark.parametrize(
    "files",
    [
        skills("skills/a", "skills/docs"),
        skills("skills/a", "skills/docs/x"),
        skills("examples/a", "examples/x"),
        skills(".claude/skills/a", ".agents/skills/x"),
        skills(".claude/skills/a", "tools/x"),
        skills("skills/a", "skills/fr/x"),
        skills("skills/a", ".claude/skills/x") | {"plugin.json": manifest("./skills/a", "./.claude/skills")},
        skills("skills/a", "plugins/docs/skills/x") | {"plugins/docs/.claude-plugin/plugin.json": "{}"},
        skills("skills/a", "more/x") | {".claude-plugin/plugin.json": '{"skills": "./skills/"}'},
        skills("skills/a", "skills/x") | {".claude-plugin/plugin.json": '{"skills": [1, "\\u0000"]}'},
    ],
)
def test_what_only_looks_like_a_sample_is_offered(cli, files):
    assert cli("emit", "--pack", write_tree("p", files)).stderr == ""
    assert len(bodies()) == 2


@pytest.mark.parametrize(
    ("paths", "for_claude", "for_codex"),
    [
        (["skills/a", ".claude/skills/a", ".codex/skills/a", "plugin/skills/a"], 0, 0),
        ([".agents/skills/a", ".claude/skills/a", ".cursor/skills/a", "plugin/skills/a"], 1, 0),
        ([".agents/skills/a", ".codex/skills/a", "cli/.codex/skills/a"], 0, 1),
        (["dist/claude-code/a", "dist/codex/a", "dist/cursor/a"], 0, 1),
        (["plugins/p/skills/a", ".claude/skills/a"], 0, 0),
        (["skills/a", "docs/fr/skills/a"], 0, 0),
        (["plugins/p/skills/a", "."], 0, 0),
    ],
)
def test_each_target_gets_the_copy_that_is_meant_for_it(cli, paths, for_claude, for_codex):
    write_tree("p", {f"{path}/SKILL.md": skill("a", path) for path in paths})
    result = cli("emit", "--pack", "p", "--target", "claude,codex")
    assert (bodies(), bodies(".agents/skills")) == ({"a": paths[for_claude]}, {"a": paths[for_codex]})
    assert result.stderr == ""


@pytest.mark.parametrize(
    "config",
    [
        "packs: [{source: p, skills: [.cursor/skills/a]}]",
        "packs: [{source: p, skills: ['*', .cursor/skills/a]}]",
        "packs: [{source: p, exclude: [skills]}]",
        "packs: [p]\nexclude: [p/skills]",
    ],
)
def test_another_copy_can_be_chosen_by_path(cli, config):
    write_tree("p", skills("skills/a", ".cursor/skills/a"))
    Path("skillgen.yaml").write_text(config)
    assert (cli("emit").stderr, bodies()) == ("", {"a": ".cursor/skills/a"})


def test_a_manifest_that_is_not_json_is_named(cli):
    write_tree("p", skills("skills/a", "skills/b") | {".claude-plugin/plugin.json": '{\n"skills": [],\n}'})
    assert "p/.claude-plugin/plugin.json:" in cli("emit", "--pack", "p").stderr
    assert list(bodies()) == ["a", "b"]


def test_settings_that_name_a_held_back_skill_keep_their_meaning(cli):
    write_tree("p", skills("skills/a", "tests/x", "tests/y", "tests/z"))
    write_tree(
        ".", {"skillgen.yaml": "packs: [p]\nexclude: [x]", ".skillgen/overlays/y.md": "## More\n\nM.\n"}
    )
    assert "2 among tests, examples or docs (x, z)" in cli("emit").stderr
    assert list(bodies()) == ["a", "y"]


@pytest.mark.parametrize("folder", [".pack", "src/pack"])
def test_the_one_pack_below_is_what_is_added_and_linted(cli, repo, folder):
    source = {
        f"{folder}/pack.yaml": "vars: {who: {default: Ann}}",
        f"{folder}/skills/a/SKILL.md.jinja": "{{ who }}",
    }
    repo.publish(source | skills("skills/a", "examples/e/skills/b") | {"examples/e/pack.yaml": "name: e"})
    assert cli("add", repo.url, "--var", "team.who=Bob").stderr.count("warning") == 0
    cli("emit")
    assert "Bob" in read_tree(".claude/skills")["a/SKILL.md"].decode()
    assert "1 skill" in cli("lint", repo.folder).stdout


def test_skills_beside_a_nested_pack_are_named_and_another_tools_pack_file_is_no_pack(cli):
    write_tree("p", skills("skills/a") | {"deploy/pack.yaml": "ref: other-tool"})
    assert (cli("emit", "--pack", "p").stderr, list(bodies())) == ("", ["a"])
    write_tree("p", skills("src/skills/b") | {"src/pack.yaml": "name: p"})
    assert "only the pack in src/ is read, and not skills/a" in cli("emit", "--pack", "p").stderr


def test_a_root_skill_takes_what_it_uses_and_not_the_application(cli, repo):
    used = {
        "scripts/go.py": "import helper\n",
        "helper.py": "",
        "guide/one.md": "[x](../docs/x.md)",
        "LICENSE": "",
    }
    application = ["src/main.go", "go.mod", "tests/t.py", ".github/workflows/ci.yml", "web/index.js"]
    page = skill("tool", "Edit src/ and read guide/one.md, then [b](skills/b/SKILL.md).\n")
    repo.publish(
        {"SKILL.md": page, "docs/x.md": "", **used, **dict.fromkeys(application, "")} | skills("skills/b")
    )
    assert (
        'left out of the skill "tool": .github, go.mod, src, tests, web'
        in cli("add", repo.url, "--yes").stdout
    )
    assert cli("emit").stderr == ""
    tree = read_tree(".claude/skills")
    assert tree.pop(".skillgen-licenses/acme-team/LICENSE") == tree["tool/LICENSE"]
    assert set(tree) == {"b/SKILL.md", *(f"tool/{name}" for name in [*used, "SKILL.md", "docs/x.md"])}
    assert b"(../b/SKILL.md)" in tree["tool/SKILL.md"]


def test_a_skills_own_folder_is_taken_whole(cli, repo):
    files = skills("skills/a", "skills/a/inner") | {"skills/a/src/x.txt": "", "skills/a/tests/t.txt": ""}
    repo.publish(files)
    cli("emit", "--pack", f"{repo.url}#subdirectory=skills/a")
    assert set(read_tree(".claude")) == set(files)


def test_a_root_skill_hides_no_fault_from_lint(cli):
    write_tree("p", {"SKILL.md": skill("p"), "skills/b/SKILL.md": "---\nname: b\n"})
    assert "never closed" in cli("lint", "p", code=1).stdout


def test_a_word_in_a_script_takes_both_the_folder_and_the_module_of_that_name(cli, repo):
    used = {"scripts/go.js": "require('../tools')\n", "tools.js": "", "tools/more.js": ""}
    repo.publish({"SKILL.md": skill("tool"), "go.mod": "", **used})
    cli("add", repo.url, "--yes"), cli("emit")
    assert set(read_tree(".claude/skills/tool")) == {"SKILL.md", *used}


def test_a_skill_that_is_linked_into_skills_is_published(cli):
    write_tree("p", skills("skills/a", ".claude/skills/x"))
    Path("p/skills/x").symlink_to("../.claude/skills/x")
    cli("emit", "--pack", "p")
    assert list(bodies()) == ["a", "x"]


@pytest.mark.parametrize("entry", ["p", "{source: p, skills: ['*']}"])
@pytest.mark.parametrize("path", [".agents/skills/x", "zh-CN/skills/x"])
def test_a_project_keeps_a_skill_that_was_once_on_offer(cli, entry, path):
    write_tree("p", skills("skills/a", path))
    Path("skillgen.yaml").write_text(f"packs: [{{source: p, skills: [a, {path}]}}]")
    cli("emit")
    Path("skillgen.yaml").write_text(f"packs: [{entry}]")
    assert "stay only because they were emitted before" in cli("emit").stderr
    assert list(bodies()) == ["a", "x"]
    cli("add", "./p")
    cli("clean")
    assert "emitted before" not in cli("emit").stderr
    assert list(bodies()) == ["a", "x"]


@pytest.mark.parametrize("translations", [["docs/fr/skills/x"], ["docs/fr/skills/x", "ja/skills/x"]])
def test_a_translation_never_replaces_a_retired_skill(cli, translations):
    write_tree("p", skills("skills/a", "skills/x", *translations))
    Path("skillgen.yaml").write_text("packs: [p]")
    cli("emit")
    Path("p/skills/x/SKILL.md").unlink()
    cli("emit")
    assert list(bodies()) == ["a"]
    assert "give its path: docs/fr/skills/x" in cli("add", "./p", "--skill", "x", code=2).stderr.replace(
        "ja/skills/x, ", ""
    )
    cli("add", "./p", "--skill", "docs/fr/skills/x")
    cli("emit")
    assert bodies()["x"] == "docs/fr/skills/x"


MARKETPLACE = skills(
    "skills/git-log", "skills/git-tag", "skills/pdf", "web/kit/skills/css", "tests/git-x"
) | {
    ".claude-plugin/marketplace.json": json.dumps(
        {
            "plugins": [
                {"name": "history", "source": "./", "skills": ["./skills/git-log", "./skills/git-tag"]},
                {"name": "pdf", "source": "./", "skills": ["./skills/pdf", "./skills/git-log"]},
                {"name": "styles", "source": "./web/kit"},
                {"name": "far", "source": {"source": "github", "repo": "acme/far"}},
            ]
        }
    )
}


@pytest.mark.parametrize(
    ("pick", "expected"),
    [
        ("git-*", ["git-log", "git-tag"]),
        ("web/*", ["css"]),
        ("history", ["git-log", "git-tag"]),
        ("styles", ["css"]),
        ("pdf", ["pdf"]),
        ("pdf:*", ["git-log", "pdf"]),
        ("history:git-tag", ["git-tag"]),
    ],
)
def test_a_pick_may_be_a_pattern_or_a_plugin(cli, pick, expected):
    cli("add", write_tree("../p", MARKETPLACE), "--skill", pick)
    cli("emit")
    assert list(bodies()) == expected


def test_a_pattern_takes_later_skills_and_can_lose_one(cli):
    cli("add", write_tree("../p", MARKETPLACE), "--skill", "git-*")
    write_tree("../p", {"more/git-new/SKILL.md": skill("git-new"), "more/plugin.json": "{}"})
    cli("remove", "--skill", "git-tag")
    cli("emit")
    assert list(bodies()) == ["git-log", "git-new"]
    assert "Its plugins: history, pdf, styles" in cli("add", "../p", "--skill", "x*", code=2).stderr


def test_a_list_is_grouped_by_plugin(cli):
    lines = cli("add", write_tree("../p", MARKETPLACE), "--list").stdout.splitlines()
    assert [line.partition("  ")[0] for line in lines] == [
        *("plugin history (--skill history):", "git-log", "git-tag", ""),
        *("plugin pdf (--skill 'pdf:*'):", "git-log", "pdf", ""),
        *("plugin styles (--skill styles):", "css", ""),
        *("not added unless you name them with --skill (among tests, examples or docs):", "git-x"),
    ]


def test_a_page_with_no_frontmatter_is_a_skill_if_a_manifest_says_so(cli):
    plugins = [{"name": name, "source": f"./{name}"} for name in ("whole", "listing")]
    pages = ["whole", "listing/listed", "listing/notes", "guide"]
    files = {f"{path}/SKILL.md": "# Title\n\nWhat it does.\n" for path in pages} | {
        ".claude-plugin/marketplace.json": json.dumps({"plugins": plugins}),
        "listing/.claude-plugin/plugin.json": manifest("./listed"),
    }
    write_tree("p", files | skills("skills/a"))
    cli("emit", "--pack", "p")
    assert set(bodies()) == {"a", "listed", "whole"}
