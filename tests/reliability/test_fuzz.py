"""Any input to our parsers gives a result or a SkillgenError."""

import os
import shutil
from contextlib import suppress

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

import skillgen
from skillgen.markdown.outline import outline
from skillgen.model.skill import split_tools
from tests.trees import write_tree

EXAMPLES = int(os.environ.get("SKILLGEN_FUZZ_EXAMPLES", "200"))
SYNTAX = [*"[]{},#&*!|>'\"%@`\\\t\r\x00\x85\u2028\ufeff é?-", ": ", " #", "\n", "\n  ", "\n- ", "\n  - ", "---", "...", "a", "x y", "true", "null", "&a ", "*a", "!!str ", "<<: ", "{{ v }}", "\\ud800", "{add: [a]}", "Bash(", ")"]  # fmt: skip
KEYS = ["name", "description", "allowed-tools", "metadata", "title", "extra", "when", "required", "license", "hooks", "disable-model-invocation", "auto-load-triggers", "replace", "remove", "based-on"]  # fmt: skip
MARKDOWN = ["# a\n", "## a\n", "## x y\n", "### a\n", "## a > a\n", "#\n", "a\n===\n", "a\n---\n", "```\n", "- a\n", "| a |\n", "<div>\n", "> ## a\n", "\n", "text", " ", "\x0c", "\x00", "\u2028"]  # fmt: skip


def joined(pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def mappings(keys):
    entries = st.dictionaries(st.sampled_from(keys), joined(SYNTAX, 4), max_size=3)
    return entries.map(lambda found: "".join(f"{key}: {value}\n" for key, value in found.items()))


bodies = joined(MARKDOWN, 8)
documents = st.builds(
    "{}---\n{}---\n{}".format, st.sampled_from(["", "", "", "\n", "# a\n"]), mappings(KEYS), bodies
)


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    pack = tmp_path_factory.mktemp("p")

    def render(files):
        shutil.rmtree(pack)
        write_tree(pack, {"pack.yaml": "vars: {v: {default: x}}", **files})
        for target in ("claude", "agents", "strict"):
            with suppress(skillgen.SkillgenError):
                tree = skillgen.render_tree(packs=[pack], targets=[target], project=None)
                yield from (file.read().decode() for path, file in tree.items() if path.endswith("SKILL.md"))

    return render


def assert_loadable(text):
    fields = yaml.load(text.split("---")[1], yaml.CBaseLoader)
    assert text.startswith("---")
    assert all(isinstance(fields[key], str) and fields[key].strip() for key in ("name", "description"))


@settings(max_examples=EXAMPLES)
@given(documents, st.sampled_from(["SKILL.md", "SKILL.md.jinja"]))
@example("---\ndescription: a\u2028\n---\n", "SKILL.md")
def test_any_skill_file_gives_loadable_output_or_an_error(outputs, text, name):
    for output in outputs({f"skills/a/{name}": text.encode()}):
        assert_loadable(output)


@settings(max_examples=EXAMPLES)
@given(bodies, documents | bodies | bodies.map("---\nreplace: a\nremove: [x y]\n---\n".__add__))
def test_any_overlay_gives_loadable_output_or_an_error(outputs, body, overlay):
    for output in outputs({"skills/a/SKILL.md": body.encode(), "overlays/a.md": overlay.encode()}):
        assert_loadable(output)


@settings(max_examples=EXAMPLES)
@given(mappings(["name", "version", "extends", "vars", "vars:\n  v", "vars:\n  v:\n    default", "detect"]))
def test_any_pack_file_gives_loadable_output_or_an_error(outputs, text):
    for output in outputs({"pack.yaml": text.encode(), "skills/a/SKILL.md.jinja": "{{ v }}"}):
        assert_loadable(output)


@settings(max_examples=EXAMPLES)
@given(bodies)
def test_an_outline_keeps_every_byte(body):
    assert str(outline(body)) == body


@settings(max_examples=EXAMPLES)
@given(joined(["a", "B", "(", ")", ",", " ", "\n", ":*"], 12))
def test_a_tool_list_loses_only_separators_and_splits_the_same_again(text):
    tools = split_tools(text)
    separators = str.maketrans("", "", ", \n")
    assert "".join(tools).translate(separators) == text.translate(separators)
    assert all(split_tools(tool) == (tool,) for tool in tools)
