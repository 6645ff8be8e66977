import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skillgen
from skillgen import import_skills
from skillgen.sources.shapes import built_in_names
from tests.publish.repository import git
from tests.trees import MANIFEST, read_tree, skill, write_tree


def v4(body="Do it.\n", more="", title="A", description="Does it."):
    return f"---\nname: a\ndescription: |\n  {description}\n{more}---\n\n# {title}\n" + (body and f"\n{body}")


def rendered(pack, **options):
    tree = skillgen.render_tree(packs=pack, project=None, **options)
    return {path: file.read() for path, file in sorted(tree.items())}


@pytest.mark.parametrize("pack", built_in_names())
def test_an_emitted_pack_comes_back_as_templates_with_its_triggers_and_roles(cli, here, pack):
    cli("emit", "--pack", pack, "--out", "tree")
    before = read_tree("tree", manifest=True)
    assert not import_skills("tree", "back", skills=[it.id for it in skillgen.resolve(packs=pack)]).ready_made
    assert rendered("back") == read_tree("tree")
    assert read_tree("tree", manifest=True) == before
    hints = [
        [(it.auto_load_triggers, it.preloaded_by) for it in skillgen.resolve(packs=p)] for p in (pack, "back")
    ]
    assert hints[0] == hints[1]


@pytest.mark.parametrize(
    "text",
    [
        v4(""),
        v4("${{ secrets.X }} and ${#list[@]}\n  {% if x %}\n{# open\n"),
        v4("{% raw %}{{ x }}{% endraw %}\n{%- endraw -%}\n{%\nendraw %}\n"),
        pytest.param(v4("{{ x }} {% endraw %}\n" * 1001), id="many tags"),
        v4("# A second heading\n"),
        v4("    indented code\n"),
        v4(title="{{ title }}: #1", description="Fills {{ x }} in.\n\n  Not {% endraw %}."),
        v4(more="allowed-tools: Read, Bash(echo {{a,b}}:*)\n"),
        v4(more="version: 1.10\nlicense: 'MIT'\ntags:\n- a\nmodel: opus\n"),
        v4(more="title: Mine\nwhen: never\nextra: 1\nrequired: maybe\nauto-load-triggers: [x]\n"),
        v4(more="license:\nuser-invocable: sometimes\ndisable-model-invocation: true\n"),
        v4(more='argument-hint: "{{ file }}"\nmetadata:\n  run: echo ${{ x }}\n'),
        v4(more="hint: 'use {{ x }}'\n"),
        v4(more="notes: |\n  one\n\n  two\nwhen_to_use: >-\n  folded\n  text\n"),
        '---\nname: a\ndescription: "before \\x2d-- after"\n---\n\n# A\n',
    ],
)
def test_a_file_in_the_v4_layout_becomes_a_template_of_the_same_bytes(here, text):
    write_tree("src", {"a/SKILL.md": text})
    assert import_skills("src", "out").templates == ("a",)
    assert rendered("out") == {"a/SKILL.md": text.encode()}


PIECES = [
    "{",
    "}",
    "%",
    "#",
    "{{",
    "}}",
    "{%",
    "%}",
    " ",
    "raw",
    " endraw ",
    "{% endraw %}",
    "$",
    "-",
    "'",
    "\\",
    "é",
]


@settings(max_examples=150)
@given(
    body=st.lists(st.sampled_from([*PIECES, "\n", "\u2028", "\x0c"]), max_size=20).map("".join),
    words=st.lists(st.sampled_from(PIECES), max_size=8).map("".join),
)
def test_any_jinja_like_text_survives_as_a_template(tmp_path_factory, body, words):
    folder = tmp_path_factory.mktemp("jinja")
    record = skillgen.SkillTemplate(
        id="a", name=f"T{words}.", description=f"D{words}", content=f"x{body}x\n", fields={"own": words}
    )
    data = skillgen.render(record)["SKILL.md"].read()
    write_tree(folder, {"src/a/SKILL.md": data})
    assert import_skills(folder / "src", folder / "out").templates == ("a",)
    assert rendered(folder / "out") == {"a/SKILL.md": data}


@pytest.mark.parametrize(
    "text", [skill("a"), v4("Ends in a blank line.\n\n"), v4(more="# a comment\n"), "No frontmatter.\r\n"]
)
def test_any_other_file_stays_as_it_was_typed(here, text):
    write_tree("src", {"deep/a/SKILL.md": text, "deep/a/x.jinja": "{{ x }}"})
    assert import_skills("src", "out").ready_made == ("a",)
    assert read_tree("out").keys() == {"pack.yaml", "skills/a/SKILL.md", "skills/a/x.jinja"}
    assert read_tree("out")["skills/a/SKILL.md"] == text.encode()
    assert rendered("out", targets="agents") == rendered("src", targets="agents")


def test_resources_keep_their_names_bytes_and_exec_bits(here):
    files = {
        "SKILL.md": v4(),
        "run.sh": "",
        "t/page.jinja": b"{{ x }}\r\n\xff",
        "t/page": "x",
        "a.pdf": b"%PDF\0",
    }
    write_tree("src/a", files)
    for name in ("run.sh", "t/page.jinja"):
        os.chmod(f"src/a/{name}", 0o755)
    assert import_skills("src", "out").templates == ("a",)
    assert rendered("out") == read_tree("src")
    bits = [{k: f.executable for k, f in skillgen.render_tree(packs=p).items()} for p in ("src", "out")]
    assert bits[0] == bits[1]


def test_a_ready_made_skill_keeps_the_manifests_triggers_in_an_overlay(cli, here):
    template = (
        "---\ndescription: D.\nauto-load-triggers: ['{{ \"{{\" }} x']\npreloaded-by: [builder]\n---\nB\n"
    )
    write_tree("p", {"skills/a/SKILL.md.jinja": template})
    cli("emit", "--pack", "p", "--target", "agents")
    assert import_skills(".agents/skills", "out", skills="a").ready_made == ("a",)
    cli("emit", "--pack", "out", "--out", "again")
    assert read_tree("again") == read_tree(".agents/skills")
    entry = json.loads((here / "again" / MANIFEST).read_text())["records"][-2]
    assert (entry["triggers"], entry["roles"]) == (["{{ x"], ["builder"])


@pytest.mark.parametrize("source", ["repo", "repo/skills"])
def test_the_licence_comes_along_and_secret_files_do_not(cli, here, source):
    write_tree("repo", {"LICENSE.txt": "Terms.", "skills/a/SKILL.md": v4(), "skills/a/.env": "A=1"})
    result = cli("import", source, "--out", "out")
    assert result.stdout == "out: 1 template, 0 ready-made skills, LICENSE.txt\n"
    assert "left out" in result.stderr
    assert list(read_tree("out")) == ["LICENSE.txt", "pack.yaml", "skills/a/SKILL.md.jinja"]


@pytest.mark.parametrize("name", ["pack.yaml", "skills/b/SKILL.md", "LICENSE"])
def test_nothing_in_the_output_folder_is_overwritten(cli, here, name):
    write_tree(here, {"src/a/SKILL.md": v4(), "src/LICENSE": "Terms.", f"out/{name}": "mine"})
    assert "exists already" in cli("import", "src", "--out", "out", code=2).stderr
    assert os.listdir("out") == [name.split("/")[0]]
    assert read_tree("out") == {name: b"mine"}


def test_other_files_in_the_output_folder_stay(cli, here):
    write_tree(
        here, {"src/a/SKILL.md": v4(), "src/LICENSE": "Terms.", "README.md": "Mine.", "LICENSE": "Terms."}
    )
    cli("import", "src", "--out", ".")
    assert sorted(os.listdir()) == ["LICENSE", "README.md", "pack.yaml", "skills", "src"]


@pytest.mark.parametrize(
    ("files", "out", "said"),
    [
        ({"a/SKILL.md": v4()}, "src/pack", "inside the source"),
        ({"pack.yaml": "name: p\n"}, "out", "a pack already"),
        ({"a/SKILL.md": v4(), "b/SKILL.md": "---\nname: b\n"}, "new/out", "never closed"),
        ({"x/a/SKILL.md": v4(), "y/a/SKILL.md": v4("Other.\n")}, "out", "exclude src/x/a or src/y/a"),
    ],
)
def test_a_refused_import_writes_nothing(cli, here, files, out, said):
    before = read_tree(write_tree("src", files))
    assert said in cli("import", "src", "--out", out, code=2).stderr
    assert (os.listdir(), read_tree("src")) == (["src"], before)


def test_excluding_one_of_two_skills_with_one_id_settles_it(cli, here):
    write_tree("src", {"x/a/SKILL.md": v4(), "y/a/SKILL.md": v4("Other.\n")})
    result = cli("import", "src", "--out", "out", "--exclude", "src/x/a", "--json")
    assert json.loads(result.stdout)["templates"] == ["a"]
    assert rendered("out") == read_tree("src/y")


def test_with_templates_any_skill_becomes_a_verbatim_template_of_the_same_bytes(cli, here):
    odd = "---\ndescription: 'Fills {{ x }} in.'  # why\nname: a\nx: [1.10]\n---\n${#list[@]} {% endraw %}"
    files = {
        "a/SKILL.md": odd,
        "a/page.html.jinja": "{{ kept }}",
        "b/SKILL.md": skill("b"),
        "b/x.bin": b"\xff",
    }
    write_tree("src", files)
    assert "2 templates, 0 ready-made" in cli("import", "src", "--out", "out", "--templates").stdout
    assert rendered("out") == read_tree("src")
    assert rendered("out", targets="codex") == rendered("src", targets="codex")
    page = here / "out/skills/b/SKILL.md.jinja"
    page.write_text(page.read_text().replace("Do it.", "Do it in {{ skill.folder }}."))
    assert rendered("out")["b/SKILL.md"].endswith(b"Do it in .claude/skills/b.\n")


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([*"{}%#-\n ", "raw", "endraw", "{{", "{%", "{#", "%}"]), max_size=12).map(
        "".join
    )
)
def test_any_jinja_like_text_survives_as_a_verbatim_template(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("t")
    source = write_tree(
        folder / "src", {"a/SKILL.md": skill("a", text, json.dumps(f"D{text}.".replace("--", "")))}
    )
    assert import_skills(source, folder / "out", templates=True).templates == ("a",)
    assert rendered(folder / "out") == read_tree(source)


def test_skills_that_skillgen_wrote_are_not_copied_unless_named(cli, here):
    write_tree("up", {"a/SKILL.md": skill("a")})
    cli("emit", "--pack", "up")
    assert (
        "skillgen wrote every skill here, from: up"
        in cli("import", ".claude/skills", "--out", "x", code=2).stderr
    )
    write_tree(".claude/skills", {"mine/SKILL.md": skill("mine")})
    assert "left out 1 skill that skillgen wrote" in cli("import", ".claude/skills", "--out", "x").stderr
    cli("import", ".claude/skills", "--out", "y", "--skill", "a")
    assert (list(rendered("x")), list(rendered("y"))) == (["mine/SKILL.md"], ["a/SKILL.md"])


@pytest.mark.parametrize("templates", [False, True])
def test_a_skill_that_links_outside_its_folder_still_works_in_the_pack(here, templates):
    files = {
        "skills/a/SKILL.md": skill("a", "Read [this](../../tools/guide.md).\n"),
        "tools/guide.md": "Hi.\n",
    }
    import_skills(write_tree("source", files), "pack", templates=templates)
    assert rendered("pack") == rendered("source")
    assert b"(_source/tools/guide.md)" in rendered("pack")["a/SKILL.md"]


@pytest.mark.parametrize("templates", [False, True])
def test_a_path_from_the_plugins_root_works_for_every_agent(here, templates):
    files = {
        "skills/a/SKILL.md": skill("a", "Run `${CLAUDE_PLUGIN_ROOT}/tools/go.sh`.\n"),
        "tools/go.sh": "true\n",
    }
    import_skills(write_tree("source", files), "pack", templates=templates)
    for target, path in [
        ("claude", "${CLAUDE_SKILL_DIR}/_source/tools/go.sh"),
        ("codex", ".agents/skills/a/_source/tools/go.sh"),
    ]:
        tree = skillgen.render_tree(packs="pack", targets=target)
        assert sorted(tree) == ["a/SKILL.md", "a/_source/tools/go.sh"]
        assert f"Run `{path}`." in tree["a/SKILL.md"].read().decode()


def test_of_a_build_for_each_agent_it_says_which_it_took(here):
    files = {f".{agent}/skills/a/SKILL.md": skill("a", f"For {agent}.\n") for agent in ("claude", "cursor")}
    [warning] = import_skills(write_tree("source", files), "pack").warnings
    assert warning.cause == "took the copy that Claude Code gets of: a"
    assert b"For claude." in rendered("pack")["a/SKILL.md"]


@pytest.mark.parametrize(
    "more",
    [
        "It cannot expand `${CLAUDE_PLUGIN_ROOT}`, so give `${CLAUDE_PLUGIN_ROOT}/skills/a`.",
        "List ${CLAUDE_SKILL_DIR}/guide.md, ${CLAUDE_PLUGIN_ROOT}/skills/a/<name> and ${CLAUDE_SKILL_DIR}.",
        "Write ${CLAUDE_PLUGIN_ROOT}/out/one and ${CLAUDE_PLUGIN_ROOT}/out/two.",
        "Read ${CLAUDE_PLUGIN_ROOT}/skills/b/SKILL.md and ${CLAUDE_PLUGIN_ROOT}/skills/a/made-later.txt.",
    ],
)
def test_every_agent_gets_the_paths_that_a_direct_emit_gives(here, more):
    files = {
        ".claude-plugin/plugin.json": '{"name": "kit"}',
        "skills/a/SKILL.md": skill("a", f"Read `${{CLAUDE_PLUGIN_ROOT}}/skills/a/guide.md`.\n{more}\n"),
        "skills/a/guide.md": "See ${CLAUDE_PLUGIN_ROOT}/notes.txt and ${CLAUDE_SKILL_DIR}/guide.md.\n",
        "skills/b/SKILL.md": skill("b"),
        "notes.txt": "Hi\n",
    }
    import_skills(write_tree("source", files), "pack")
    for target in ("claude", "codex"):
        direct, imported = (skillgen.render_tree(packs=it, targets=target) for it in ("source", "pack"))
        assert {it: file.read() for it, file in imported.items()} == {
            it: file.read() for it, file in direct.items()
        }
    assert b"Read `.agents/skills/a/guide.md`" in imported["a/SKILL.md"].read()


def test_an_imported_pack_works_inside_another_plugins_repository(here, monkeypatch):
    source = {"skills/a/SKILL.md": skill("a", "Read ${CLAUDE_PLUGIN_ROOT}/notes.txt\n"), "notes.txt": "Hi\n"}
    import_skills(write_tree("source", source), "repo/packs/p")
    write_tree("repo", {".claude-plugin/plugin.json": '{"name": "other"}'})
    monkeypatch.chdir("repo")
    git("init", "-q")
    git("add", "--all")
    git("commit", "-qm", "Add")
    monkeypatch.chdir(here)
    page = skillgen.render_tree(packs=f"git+{(here / 'repo').as_uri()}")["a/SKILL.md"].read()
    assert b"Read ${CLAUDE_SKILL_DIR}/_source/notes.txt" in page


def test_a_namesake_that_is_excluded_is_not_called_another_agents_copy(here):
    write_tree(
        "kit", {f"{plugin}/skills/a/SKILL.md": skill("a", f"From {plugin}.\n") for plugin in ("one", "two")}
    )
    assert import_skills("kit", "pack", exclude="kit/one").warnings == ()
    assert b"From two." in skillgen.render_tree(packs="pack")["a/SKILL.md"].read()
