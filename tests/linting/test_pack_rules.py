import json
import re

import pytest

import skillgen
from tests.sources.publishing import PACK, repo, sealed
from tests.trees import skill, write_tree

__all__ = ["repo", "sealed"]


@pytest.mark.parametrize(
    ("ref", "floats"), [("", True), ("@main", True), ("@v1.2.0", False), ("@{commit}", False)]
)
def test_a_branch_under_extends_is_a_floating_ref(repo, ref, floats):
    commit = repo.publish(PACK, "v1.2.0")
    write_tree("p", {"pack.yaml": f"name: p\nextends: ['{repo.url}{ref.format(commit=commit)}']\n"})
    assert [(it.rule, it.line) for it in skillgen.lint("p").findings] == (
        [("floating-ref", 2)] if floats else []
    )
    skillgen.emit(project="p")
    assert skillgen.lint("p").findings == ()


def found(path, rule):
    return [it for it in skillgen.lint(path).findings if it.rule == rule]


def wordy(name):
    return f"---\nname: {name}\ndescription: {' '.join(f'{name}w{n}' for n in range(130))}\n---\nGo.\n"


@pytest.mark.parametrize("is_one_folder", [False, True])
def test_each_plugin_of_a_marketplace_has_a_listing_of_its_own(here, is_one_folder):
    plugins = []
    for name, count in {"a": 5, "b": 5, "c": 10}.items():
        root, ids = "." if is_one_folder else f"./{name}", [f"{name}{n}" for n in range(count)]
        write_tree(".", {f"{root}/skills/{it}/SKILL.md": wordy(it) for it in ids})
        listed = {"skills": [f"./skills/{it}" for it in ids]} if is_one_folder else {}
        plugins.append({"name": name, "source": root, **listed})
    write_tree(".", {".claude-plugin/marketplace.json": json.dumps({"plugins": plugins})})
    assert [it.message[:29] for it in found(".", "listing-budget")] == ["the listing of 10 skills in c"]


def test_a_line_of_a_familys_template_is_reported_once(here):
    family = 'name: p\nfamilies: {t: {for-each: "range(3)", id: "s{{ item }}"}}\n'
    page = "---\ndescription: Does {{ item }}.\nallowed-tools: [Raed]\n---\nGo.\n"
    write_tree("p", {"pack.yaml": family, "skills/t/SKILL.md.jinja": page})
    assert [it.line for it in found("p", "misspelt-tool")] == [3]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Keep `{{ '{#' }}each}` and `{{ '{#' }}if}`.", []),
        ("{% raw %}`{# kept #}`{% endraw %}", []),
        ("{% if true -%}\n\n\nOne.\n{% endif %}\nWrite `{# note #}`.", [9]),
    ],
)
def test_only_a_comment_that_jinja_drops_is_a_comment_in_code(here, text, lines):
    page = f"---\ndescription: Does it.\n---\n{text}\n"
    write_tree("p", {"pack.yaml": "name: p\n", "skills/t/SKILL.md.jinja": page})
    assert [it.line for it in found("p", "comment-in-code")] == lines


def test_the_advice_for_a_made_up_secret_works_without_a_pack(here):
    write_tree(".", {"skills/a/SKILL.md": skill("a", "AIza" + "SyB7k2Qw9Lm4Xc8Vn1Tz5Rj3Hd6Fp0Gs2Ye\n")})
    line, name = re.search(r'write "(.*)" in a file (\S+)', found(".", "secret")[0].fix).groups()
    write_tree(".", {name: line})
    assert not found(".", "secret")


@pytest.mark.parametrize("more", [{}, {"pack.yaml": "name: p\n"}])
def test_the_links_of_reference_pages_are_checked(here, more):
    links = "[a](b.md), [up](../SKILL.md), [from the skill](references/b.md)\n\n[lost](c.md)\n"
    pages = {"SKILL.md": skill("s"), "references/a.md": links, "references/b.md": "B.\n"}
    write_tree("p/skills/s", pages | {"assets/readme.md": "[theirs](docs/setup.md)\n"})
    write_tree("p", more)
    assert [(it.path, it.line) for it in found("p", "broken-link")] == [("p/skills/s/references/a.md", 3)]
