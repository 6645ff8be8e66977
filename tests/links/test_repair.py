import os
import subprocess
import sys
from pathlib import Path

import pytest

from skillgen.links import carry
from tests.sources.publishing import hub, repo, sealed
from tests.trees import frontmatter, read_tree, skill, write_tree

__all__ = ["hub", "repo", "sealed"]
A = Path(".claude/skills/a")
ROOT = "${CLAUDE_PLUGIN_ROOT}"


@pytest.fixture
def arrive(cli):
    """Emits the skill `a` with this body, and returns the body as it arrives and the warnings."""

    def run(body, files, entry="", folder="skills/a"):
        write_tree("p", {f"{folder}/SKILL.md": skill("a", body), **files})
        Path("skillgen.yaml").write_text(f"targets: [claude, codex]\npacks: [{{source: ./p, {entry}}}]")
        stderr = cli("emit").stderr
        cli("check")
        return (A / "SKILL.md").read_text().partition("---\n\n")[2], stderr

    return run


@pytest.mark.parametrize(
    ("typed", "name", "repaired"),
    [
        ("[x](../../ref/x.md#top)", "x.md", "[x](_source/ref/x.md#top)"),
        ("[`../../ref/x.md`](../../ref/x.md)", "x.md", "[`../../ref/x.md`](_source/ref/x.md)"),
        ("[x](/ref/x.md)", "x.md", "[x](_source/ref/x.md)"),
        ("![x](../../ref/x%20y.png 'X')", "x y.png", "![x](_source/ref/x%20y.png 'X')"),
        ("[x](<../../ref/x y.md>)", "x y.md", "[x](<_source/ref/x y.md>)"),
        ("[x]: ../../ref/x.md", "x.md", "[x]: _source/ref/x.md"),
        ('<img src="../../ref/x.png">', "x.png", '<img src="_source/ref/x.png">'),
        ("[all](../../ref/)", "x.md", "[all](_source/ref/)"),
        ("1. a\n   ```sh\n   b\n\n[x](/ref/x.md)", "x.md", "1. a\n   ```sh\n   b\n\n[x](_source/ref/x.md)"),
        ("Read ../../ref/x.md.", "x.md", "Read _source/ref/x.md."),
        ("Follow @../../ref/x.md.", "x.md", "Follow @_source/ref/x.md."),
        ("`grep -n a ../../ref/x`", "x", "`grep -n a _source/ref/x`"),
        ("```cmd\nsudo perl ../../ref/x\n```", "x", "```cmd\nsudo perl _source/ref/x\n```"),
        ("`a\nb` [x](../../ref/x) `c\nd`", "x", "`a\nb` [x](_source/ref/x) `c\nd`"),
        ("Bash(git and [x](../../ref/x)", "x", "Bash(git and [x](_source/ref/x)"),
        ("`cat ${CLAUDE_SKILL_DIR}/../../ref/x`", "x", "`cat ${CLAUDE_SKILL_DIR}/_source/ref/x`"),
    ],
)
def test_a_shared_file_is_carried_and_the_reference_repaired(arrive, typed, name, repaired):
    assert arrive(typed, {f"ref/{name}": "X"}) == (repaired, "")
    assert (A / "_source/ref" / name).read_text() == "X"


@pytest.mark.parametrize(
    "body",
    [
        "[x](../../ref/missing.md) [y](../../../outside.md) [z](https://example.com/../../ref/x.md)",
        "```\n[readme](../../README.md)\nimport '../../package.json'\ncd ../../ref\n```",
        "`cd out && cat ../../ref/x.md`\n```sh\ncd out\n\ncat ../../ref/x.md\n```",
        "Any skill can `source $SKILL_DIR/../a/SKILL.md`.",
        "`grep -rn '../../ref/x.md' .`",
        "Its build step is cp ../../ref/x.md out/",
        "Link to it as in `[x](../../ref/x.md)`, then `open ../../ref/x.md`.",
        "[b](../b/SKILL.md) and `$PODS/../../ref/x.md` and [git](../../.git/config)",
        f"Write {ROOT}/bin/one.sh, {ROOT}/two.json or {ROOT}/ref/x.md in your plugin.",
    ],
)
def test_examples_and_links_that_need_nothing_stay_as_typed(arrive, body):
    Path("outside.md").write_text("")
    files = dict.fromkeys(["ref/x.md", "README.md", "package.json", ".git/config"], "X")
    assert arrive(body, files | {"skills/b/SKILL.md": skill("b")}) == (body, "")
    assert list(read_tree(A)) == ["SKILL.md"]


def test_a_plugins_folder_in_a_sentence_is_carried_and_the_sentence_stays(arrive):
    typed = f"A plugin's hooks are run from `{ROOT}/bin/`."
    assert arrive(f"{typed} Read `{ROOT}/ref/<name>`.", {"bin/go": "", "ref/x": ""}) == (
        f"{typed} Read `${{CLAUDE_SKILL_DIR}}/_source/ref/<name>`.",
        "",
    )
    assert list(read_tree(A / "_source")) == ["bin/go", "ref/x"]


def test_a_plugins_folder_in_a_hook_is_rewritten(arrive):
    page = skill("a", more=f"hooks:\n  Stop: LIB={ROOT}/lib/ true\n")
    arrive("Go.", {"skills/a/SKILL.md": page, "lib/x": ""})
    assert frontmatter(A / "SKILL.md")["hooks"] == {"Stop": f"LIB={ROOT}/_source/lib/ true"}


def test_a_test_for_another_plugin_stays(arrive):
    typed = f"`ls {ROOT}/../other/go.sh`"
    assert arrive(typed, {"other/go.sh": ""}, folder="kit/skills/a") == (typed, "")


def test_links_work_from_resources_and_from_carried_files(arrive):
    files = {
        "skills/a/ref/own.md": "[x](../../../shared/x.md)\r\n",
        "shared/x.md": "[y](more/y.md) [own](../skills/a/ref/own.md) [b](../skills/b/SKILL.md)",
        "shared/more/y.md": "[x](../x.md)",
        "shared/unused.md": "",
        "skills/b/SKILL.md": skill("b"),
    }
    arrive("Go.", files)
    assert read_tree(A) == {
        "SKILL.md": skill("a", "Go.").encode(),
        "ref/own.md": b"[x](../_source/shared/x.md)\r\n",
        "_source/shared/x.md": b"[y](more/y.md) [own](../../ref/own.md) [b](../../../b/SKILL.md)",
        "_source/shared/more/y.md": b"[x](../x.md)",
    }


def test_a_link_follows_a_sibling_that_moves_or_is_renamed(arrive):
    files = {"skills/x/b/SKILL.md": skill("b", "Run .claude/skills/b/go."), "skills/old/SKILL.md": skill("c")}
    body, _ = arrive("[b](../x/b/SKILL.md) `../old/SKILL.md`", files, "rename: {b: bee}")
    assert body == "[b](../bee/SKILL.md) `../c/SKILL.md`"
    assert "Run .claude/skills/bee/go." in Path(".claude/skills/bee/SKILL.md").read_text()


def test_a_templates_link_follows_a_renamed_sibling(cli):
    pages = {"skills/a/SKILL.md.jinja": "[b](../b/SKILL.md) {{ 1 }}", "skills/b/SKILL.md.jinja": "B."}
    write_tree(".", {"skillgen.yaml": "packs: [{source: ./p, rename: {b: c}}]"})
    write_tree("p", {"pack.yaml": "name: p", **pages})
    cli("emit")
    assert "[b](../c/SKILL.md) 1" in (A / "SKILL.md").read_text()


def test_a_sibling_that_was_not_picked_is_named_with_the_command_that_gets_it(arrive, cli):
    _, stderr = arrive("[b](../x/b/SKILL.md)", {"skills/x/b/SKILL.md": skill("b")}, "skills: [a]")
    assert "run `skillgen add ./p --skill b`" in stderr
    cli("add", "./p", "--skill", "b")
    assert (A / "../b/SKILL.md").exists()
    assert "[b](../b/SKILL.md)" in (A / "SKILL.md").read_text()


def test_a_plugins_script_runs_from_the_skill_and_needs_consent(cli, repo):
    more = f"allowed-tools: Bash({ROOT}/bin/go.py:*)\nhooks:\n  Stop: {ROOT}/bin/go.py\n"
    script = (
        "import pathlib, word\nprint(word.IT, (pathlib.Path(__file__).parent.parent / 'data/n').read_text())"
    )
    plugin = {
        ".claude-plugin/plugin.json": "{}",
        "skills/a/SKILL.md": skill("a", f"Run `{ROOT}/bin/go.py`.", more=more),
        "bin/go.py": script,
        "bin/word.py": "IT = 'hello'",
        "data/n": "7",
        "unused/x": "",
    }
    repo.publish({f"plugins/x/{name}": text for name, text in plugin.items()})
    Path("skillgen.yaml").write_text("targets: [claude, codex]\npacks: []")
    source, inner = f"{repo.url}#subdirectory=plugins/x/skills/a", "_source/plugins/x/bin/go.py"
    assert inner in cli("add", source, code=2).stderr
    cli("add", source, "--yes"), cli("emit")
    assert f"Run `${{CLAUDE_SKILL_DIR}}/{inner}`." in (A / "SKILL.md").read_text()
    assert f"Run `.agents/skills/a/{inner}`." in Path(".agents/skills/a/SKILL.md").read_text()
    head = frontmatter(A / "SKILL.md")
    assert head["allowed-tools"] == f"Bash(${{CLAUDE_SKILL_DIR}}/{inner}:*)"
    assert head["hooks"] == {"Stop": f"{ROOT}/{inner}"}
    assert len(read_tree(A)) == 4
    assert subprocess.check_output([sys.executable, A / inner], text=True) == "hello 7\n"


def test_a_skills_script_still_finds_the_file_that_it_reads(arrive):
    arrive("Go.", {"skills/a/go.sh": '. "$(dirname "$0")/../../lib/say.sh"', "lib/say.sh": "echo hi"})
    assert subprocess.check_output(["sh", A / "go.sh"], text=True) == "hi\n"


def test_a_string_in_a_script_is_a_path_only_if_it_starts_at_the_script(arrive):
    rest = "expect(page).toContain('../../ref/x.md'); // ../../ref/x.md"
    script = "import a from '{0}/a.js'; read(join(__dirname, '{0}/b')); " + rest
    arrive("Go.", {"skills/a/go.js": script.format("../../lib"), "lib/a.js": "", "lib/b": "", "ref/x.md": ""})
    assert (A / "go.js").read_text() == script.format("./_source/lib")
    assert not (A / "_source/ref").exists()


def test_no_secret_and_nothing_outside_the_source_is_carried(arrive):
    write_tree(".", {"outside.md": "Mine.", "p/ref/x.md": ""})
    os.symlink("../../outside.md", "p/ref/link.md")
    _, stderr = arrive(
        "[e](../../.env) [k](../../keys/) [l](../../ref/link.md)", {".env": "A=1", "keys/id_rsa": "K"}
    )
    assert (stderr.count("left out: it is"), list(read_tree(A))) == (2, ["SKILL.md"])


def test_a_link_about_the_repository_leads_to_the_web(cli, hub):
    page = skill("a", "[home](../..) [list](../../ref/list.md)")
    files = {
        "skills/a/README.md": "[up](../../README.md) [x](../../gone)",
        "ref/list.md": "![i](../app/i.png)",
    }
    hub.publish({"skills/a/SKILL.md": page, "README.md": "", "app/i.png": "", **files})
    cli("emit", "--pack", "github:acme/kit@main")
    web = "https://github.com/acme/kit"
    assert read_tree(A) == {
        "SKILL.md": skill("a", f"[home]({web}/blob/main) [list](_source/ref/list.md)").encode(),
        "README.md": f"[up]({web}/blob/main/README.md) [x](../../gone)".encode(),
        "_source/ref/list.md": f"![i]({web}/raw/main/app/i.png)".encode(),
    }


def test_a_chain_of_shared_files_ends_at_the_limit_with_a_warning(arrive, monkeypatch):
    monkeypatch.setattr(carry, "FURTHER_FILES", 3)
    _, stderr = arrive("[0](../../ref/0.md)", {f"ref/{n}.md": f"[next]({n + 1}.md)" for n in range(9)})
    assert (len(read_tree(A / "_source")), stderr.count("are not carried")) == (3, 1)


@pytest.mark.parametrize("use", [f"TOP={ROOT}", f'cd "{ROOT}" && make', f'node go.js "{ROOT}"'])
def test_a_skill_that_needs_its_whole_plugin_is_said_to_and_carries_nothing(arrive, use):
    typed = f"`{use}; {ROOT}/bin/go`, as [x](../../agents/x.md) does"
    body, stderr = arrive(typed, {"bin/go": "", "agents/x.md": ""})
    assert (body, list(read_tree(A))) == (typed, ["SKILL.md"])
    assert stderr.count("it needs its whole plugin") == 1


def test_a_skill_with_a_default_for_the_plugins_root_does_not_need_its_plugin(arrive):
    body, stderr = arrive(f'TOP="{ROOT[:-1]}:-.}}"; {ROOT}/bin/go', {"bin/go": ""})
    assert (body.endswith("/_source/bin/go"), stderr) == (True, "")


def test_a_readme_carries_nothing_from_a_source_with_no_web_pages(arrive):
    files = {"skills/a/README.md": "[e](../../engine/)", "README.md": "[e](engine/)", "engine/main.go": ""}
    arrive("[home](../../README.md)", files)
    assert list(read_tree(A)) == ["README.md", "SKILL.md", "_source/README.md"]


def test_a_root_skills_readme_does_not_pull_the_repository_in(cli, hub):
    files = {
        "README.md": "[e](examples/e/) [t](tests/t.md)",
        "examples/e/SKILL.md": skill("e"),
        "tests/t.md": "",
    }
    hub.publish({"SKILL.md": skill("a"), **files})
    cli("emit", "--pack", "github:acme/kit")
    web = "https://github.com/acme/kit/blob/HEAD"
    assert (A / "README.md").read_text() == f"[e]({web}/examples/e) [t]({web}/tests/t.md)"
    assert list(read_tree(A)) == ["README.md", "SKILL.md"]
