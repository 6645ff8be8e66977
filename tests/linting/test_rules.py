import re

import pytest

import skillgen
from skillgen.commands.lint import lint
from skillgen.linting.pack_rules import alike
from skillgen.linting.rules import RULES
from skillgen.sources.shapes import built_in_names
from tests.trees import ROOT, skill, write_tree

# In two parts, so that no scanner takes this file for a leak.
KEY = "AKIA" + "Q7R2M5T9W4K8B3ZD"
PEM = "-----BEGIN RSA PRIVATE " + "KEY-----\n" + "MIIEowIBAAKCAQEAq7" * 4

CASES = [
    ("invalid", "error", 1, "---\nname: a\n"),
    ("byte-order-mark", "error", 1, "\ufeff" + skill("a")),
    ("text-before-frontmatter", "error", 1, "<!-- hi -->\n" + skill("a")),
    ("unquoted-value", "error", 3, skill("a", description="Use when: asked")),
    ("unquoted-value", "error", 3, skill("a", description="Fixes #12")),
    ("unquoted-value", "error", 3, skill("a", description="2026")),
    ("dashes-in-frontmatter", "error", 3, skill("a", description='"a --- b"')),
    ("bad-name", "error", 2, skill("My Skill")),
    ("bad-name", "error", 1, "---\ndescription: D.\n---\n"),
    ("name-not-folder", "error", 2, skill("b")),
    ("no-description", "error", 1, "---\nname: a\n---\nText.\n"),
    ("long-description", "error", 3, skill("a", description="x" * 1025)),
    ("long-compatibility", "error", 4, skill("a", more=f"compatibility: {'x' * 501}\n")),
    ("wrong-type", "error", 4, skill("a", more="compatibility: [x]\n")),
    ("wrong-type", "error", 4, skill("a", more="metadata: x\n")),
    ("tools-as-list", "error", 4, skill("a", more="allowed-tools: [Read]\n")),
    ("secret", "error", 7, skill("a", f"One.\nid={KEY}\n")),
    ("secret", "error", 6, skill("a", PEM)),
    ("secret", "error", 6, skill("a", "postgres://app:" + "k9Vt2Qw8Zr5Lm@db.internal/x")),
    ("misspelt-field", "warning", 4, skill("a", more="user-invokable: false\n")),
    ("long-body", "warning", 1, skill("a", "x\n" * 501)),
    ("broken-link", "warning", 7, skill("a", "One\nand [two](docs/two.md#x).\n")),
    ("broken-link", "warning", 11, skill("a", "# A\n```\n# B\n```\n## C\n![x](x.png)\n")),
    ("broken-link", "warning", 8, skill("a", "[two][2]\n\n[2]: two.md\n")),
    ("argument-placeholder", "warning", 6, skill("a", "awk '{print $1}'\n")),
    ("argument-placeholder", "warning", 6, skill("a", "$ARGUMENTS costs $1.50\n")),
    ("personal-path", "warning", 6, skill("a", "Open /Users/mkowalski/notes.\n")),
    ("personal-path", "warning", 6, skill("a", "Open C:\\Users\\mkowalski\\notes.\n")),
    ("invisible-character", "warning", 6, skill("a", "Hi\U000e0041\U000e0042\n")),
    ("invisible-character", "warning", 6, skill("a", "a\u200db\n")),
    ("invisible-character", "warning", 6, skill("a", "é\u202eé\n")),
    ("tools-with-commas", "note", 4, skill("a", more="allowed-tools: Read, Grep\n")),
    ("tool-with-space", "note", 4, skill("a", more="allowed-tools: Bash(git add:*)\n")),
    ("outside-spec", "note", 4, skill("a", more="version: 1\n")),
    ("outside-spec", "note", 4, skill("a", more="metadata:\n  a: [b]\n")),
    ("upload", "note", 3, skill("a", description="Makes a List<T>.")),
    ("inline-command", "note", 6, skill("a", "Now: !`date`\n")),
    ("inline-command", "note", 7, skill("a", "Now:\n```!\ndate\n```\n")),
    ("attachment", "note", 6, skill("a", "See @~/notes.txt and @scope/pkg.\n")),
    ("ambiguous-frontmatter", "error", 4, skill("a", more='license: "a\nb"\n')),
]


def found(files, path="p", **options):
    write_tree("p", files)
    return [(it.rule, it.severity, it.line) for it in lint(path, **options).findings]


@pytest.mark.parametrize(("rule", "severity", "line", "text"), CASES, ids=[case[0] for case in CASES])
def test_a_fault_gives_one_finding_on_its_line(here, rule, severity, line, text):
    assert found({"a/SKILL.md": text}) == [(rule, severity, line)]


@pytest.mark.parametrize(
    "text",
    [
        skill("a").replace("\n", "\r\n"),
        skill("a", description="|\n  " + "x" * 1023, more="# A comment.\nmodel: opus\n"),
        skill(
            "a", "`[x](a.md)`\n\n```\n[x](b.md)\n```\n\n[x](url) [x](https://a.b/c) [x](#y) [x]({dir}/a.md)\n"
        ),
        skill("a", "[x](my%20notes.md#top) [x](<my notes.md>) [x](../a/SKILL.md) [x](./)\n\n[^1]: note.md\n"),
        skill("a", "````md\n```\n# One\n[x](a.md)\n```\n# Two\n[x](b.md)\n````\n"),
        skill("a", "It costs \\$1.50, $100 or $5k. `#REF!` and `x`.\n"),
        skill("a", "Fix issue $1.\n", more="argument-hint: number\n"),
        skill(
            "a", f"AKIAIOSFODNN7EXAMPLE ghp_{'x' * 36} postgres://user:MyPassword123@db/x task-{'a1' * 20}\n"
        ),
        skill("a", "/Users/you/x /home/runner/work https://a.b/home/news/x /Users/<name>/x\n"),
        skill(
            "a", "👩\u200d💻 می\u200cخواهم 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f\n"
        ),
    ],
)
@pytest.mark.parametrize("described", [{}, {"pack.yaml": "name: p"}])
def test_what_only_looks_like_a_fault_gives_no_finding(here, text, described):
    assert found({"skills/a/SKILL.md": text, "skills/a/my notes.md": "", **described}) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a/skill.md": skill("a")}, ("file-name", "error", 1)),
        ({"synced/SKILL.md": skill("synced")}, ("reserved-name", "error", 2)),
        ({".claude/skills/web/a/SKILL.md": skill("a")}, ("hidden-skill", "error", 1)),
        ({"x/a/SKILL.md": skill("a"), "y/a/SKILL.md": skill("a", "Other.")}, ("duplicate-id", "warning", 2)),
        ({"a/SKILL.md": skill("a"), "b/SKILL.md": skill("b")}, ("similar-descriptions", "warning", 3)),
        ({"a/SKILL.md": skill("a"), "a/.env": "A=1"}, ("left-out", "warning", None)),
        ({"a/SKILL.md": skill("a"), "a/run.py": f"\n\nkey = '{KEY}'"}, ("secret", "error", 2)),
        (
            {f"s{n}/SKILL.md": skill(f"s{n}", description=f"w{n}" * 500) for n in range(9)},
            ("listing-budget", "warning", None),
        ),
        ({"pack.yaml": "name: p\nvars:\n  idle: {default: x}\n"}, ("unused-variable", "warning", 3)),
        ({"pack.yaml": "name: p\nnmae: x\n"}, ("invalid", "error", 2)),
        ({"pack.yaml": "name: p", "skills/a/SKILL.md.jinja": "Text.\n"}, ("no-description", "warning", 1)),
        ({"pack.yaml": "name: p", "skills/a/SKILL.md.jinja": "x\n{{ nope }}"}, ("invalid", "error", 2)),
        ({"pack.yaml": "name: p", "partials/x.md": KEY}, ("secret", "error", 1)),
        (
            {"pack.yaml": f"vars:\n  k: {{default: {KEY}}}\nlint: {{ignore: unused-variable}}"},
            ("secret", "error", 2),
        ),
        (
            {"pack.yaml": "extends: base", "overlays/api-design.md": "x\n[y](y.md)"},
            ("broken-link", "warning", 2),
        ),
        (
            {
                "pack.yaml": "extends: base",
                "overlays/api-design.md": f"---\ndescription: {'x' * 1025}\n---\n",
            },
            ("long-description", "error", 2),
        ),
    ],
)
def test_a_fault_of_a_folder_or_a_pack_gives_one_finding(here, files, expected):
    assert found(files) == [expected]


@pytest.mark.parametrize("rule", [name for name, rule in RULES.items() if rule.in_pack == "error"])
def test_bundle_applies_each_rule_that_is_an_error_in_a_pack(here, rule):
    texts = {name: text for name, _, _, text in CASES} | {"reserved-name": skill("synced")}
    with pytest.raises(skillgen.SkillgenError, match=rf"\[{rule}\]"):
        skillgen.bundle(
            write_tree("p", {"pack.yaml": "name: p", "skills/a/SKILL.md": texts[rule]}),
            format="zip",
            out="dist",
        )


def test_in_a_pack_what_emit_repairs_is_no_error(here):
    text = skill("b", description="Use when: asked", more="allowed-tools: [Read]\n")
    expected = [("name-not-folder", "warning", 2), ("unquoted-value", "warning", 3)]
    assert found({"skills/a/SKILL.md": text, "pack.yaml": "name: p\n"}) == expected


def test_a_variable_counts_as_used_wherever_jinja_may_read_it(here):
    files = {
        "pack.yaml": "vars: {a: {default: false}, b: {}, c: {type: list}, d: {default: x}, e: {default: x}}",
        "skills/s/SKILL.md.jinja": "---\ndescription: On {{ b }}.\nwhen: not a\n---\n{{ c | join }}\n",
        "skills/s/x.txt.jinja": "{% if false %}{{ d }}{% endif %}",
        "partials/p.md": "{{ e }}",
    }
    assert found(files) == []


def test_alike_descriptions_are_found_among_many_that_share_their_common_words():
    texts = [f"Use this skill for the task {' '.join(f'w{n}x{k}' for k in range(12))}" for n in range(2000)]
    assert list(alike([*texts, texts[7].replace("w7x3", "other")])) == [(7, 2000)]


@pytest.mark.parametrize("pack", built_in_names())
def test_a_shipped_pack_lints_clean(here, pack):
    assert lint(pack).findings == ()


def test_the_manual_lists_each_rule_with_its_severities():
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (\w+) \| (\w*) ?\|", (ROOT / "docs/lint.md").read_text())
    assert {rule: tuple(None if it == "off" else it for it in both) for rule, *both in rows} == RULES
