import os
from pathlib import Path

import pytest

from tests.trees import read_tree, skill, write_tree


@pytest.fixture(autouse=True)
def packs(here):
    write_tree(
        ".",
        {
            "p/a/SKILL.md": skill("a"),
            "p/b/SKILL.md": skill("b"),
            "q/c/SKILL.md": skill("c"),
            "src/deep/x": "",
        },
    )


def configured(text):
    write_tree(".", {"skillgen.yaml": text})


def test_the_configuration_is_found_from_a_subfolder(cli, here):
    configured("packs: ./p\ntargets: codex\nexclude: [b]\nvars:\n")
    os.chdir("src/deep")
    cli("emit")
    os.chdir(here)
    assert list(read_tree(".agents/skills")) == ["a/SKILL.md"]
    assert "up to date" in cli("emit").stdout


def test_flags_override_it_and_its_settings_for_other_packs_are_idle(cli):
    configured("packs: [./p, python]\ntargets: [codex]\nexclude: [b]\nvars: {python.test_command: x}")
    write_tree(".skillgen", {"overlays/a.md": "More."})
    cli("emit", "--pack", "q", "--target", "claude")
    assert (list(read_tree(".claude/skills")), Path(".agents").exists()) == (["c/SKILL.md"], False)


def test_skills_selects_and_prunes_the_rest(cli):
    configured("packs: [./p]")
    cli("emit")
    configured("packs: [./p]\nskills: [b]")
    cli("emit")
    assert list(read_tree(".claude/skills")) == ["b/SKILL.md"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pack: [base]", 'skillgen.yaml:1: unknown key "pack"\n  did you mean "packs"'),
        ("packs:\n  - ./p\n  - bse", 'skillgen.yaml:3: unknown pack "bse"\n  did you mean "base"'),
        (
            "packs: ./p\ntargets: [cladue]",
            'skillgen.yaml:2: unknown target "cladue"\n  did you mean "claude"',
        ),
        ("packs: base\nexclude: [api-desing]", 'skillgen.yaml:2: cannot exclude "api-desing"'),
        ("packs: python\nvars:\n  test_comand: x", 'skillgen.yaml:3: unknown variable "test_comand"'),
        (
            "packs: python\nvars:\n  test_command:",
            "skillgen.yaml:3: python.test_command must be text, not nothing",
        ),
        ("packs: base\npacks: ./p", 'skillgen.yaml:2: the key "packs" is given twice'),
        ("packs:\n\t- base", "skillgen.yaml:2: not valid YAML"),
        ("packs:\n  - a: b", "skillgen.yaml:2: packs[0] must be text"),
        ("packs: base\nvars: [x]", "skillgen.yaml:2: vars must be a mapping"),
        ("packs:\u00a0[base]", "skillgen.yaml:1: a no-break space"),
        ("packs:\n- source:\u00a0base\n  skills: [a]", "skillgen.yaml:2: a no-break space"),
        ("```yaml\npacks: [base]\n```", "skillgen.yaml:1: a Markdown code fence"),
        (
            "packs: go #ours\nvars:\n  test_command: ask in #dev",
            'skillgen.yaml:3: "#" cuts the value of "test_command"',
        ),
        ("- base", "skillgen.yaml:1: the file must be a mapping"),
        ("", 'skillgen.yaml:1: there is no "packs"'),
    ],
)
def test_a_mistake_is_named_with_its_line(cli, text, message):
    configured(text)
    assert message in cli("emit", code=2).stderr


@pytest.mark.parametrize("text", ["", "\r\n", "\ufeff"])
@pytest.mark.parametrize(
    "command", ["emit", "check", "clean", "adopt", "update", "add go", "emit --pack base"]
)
def test_an_emptied_file_is_not_obeyed(cli, text, command):
    write_tree(".", {"skillgen.yaml": "packs: [base]\n", ".skillgen/skills/own/SKILL.md": skill("own")})
    cli("emit")
    before = read_tree(write_tree(".", {"skillgen.yaml": text}), manifest=True)
    assert "the file is empty" in cli(*command.split(), code=2).stderr
    assert read_tree(".", manifest=True) == before


def test_an_unfinished_merge_is_named_even_where_it_reads_as_yaml(cli):
    write_tree(".", {"skillgen.yaml": "packs: [\n<<<<<<< HEAD\n  go,\n=======\n  rust,\n>>>>>>> topic\n]\n"})
    assert "skillgen.yaml:2: git conflict markers" in cli("check", code=2).stderr


@pytest.mark.parametrize(
    ("wanted", "message"),
    [('">=99"', "requires skillgen >=99"), ("99.1", "requires skillgen >=99.1"), ("new", "not a range")],
)
def test_the_required_version_is_checked_before_keys_that_it_may_have_added(cli, wanted, message):
    write_tree(".", {"skillgen.yaml": f"packs: [base]\nrequires: {wanted}\nfrom_the_future: 1\n"})
    errors = cli("emit", code=2).stderr
    assert errors.startswith("skillgen.yaml:2: ")
    assert message in errors


def test_a_version_that_is_met_passes(cli):
    write_tree(".", {"skillgen.yaml": 'packs: [base]\nrequires: ">=0.1, <99"\n'})
    assert "18 skills" in cli("list").stdout
