import json

import pytest

from skillgen.commands.lint import lint
from tests.sources.publishing import PACK, repo, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
KEY = "AKIA" + "Q7R2M5T9W4K8B3ZD"
TWO = {f"skills/{name}/SKILL.md": skill(name, "$1\n", f"Does {name * 3}.") for name in "ab"}


def test_an_error_exits_with_1_and_a_warning_only_when_strict(cli, here):
    write_tree(here, TWO)
    assert cli("lint").stdout.endswith("2 skills: 2 warnings\n")
    cli("lint", "--strict", code=1)
    write_tree(here, {"skills/c/SKILL.md": skill("d")})
    assert "skills/c/SKILL.md:2: error: the name" in cli("lint", code=1).stdout


def test_json_has_every_finding_though_text_folds_them(cli, here):
    write_tree(here, {"a/SKILL.md": skill("a", "[x](x.md) [y](y.md)\n")})
    assert '"x.md" leads nowhere (and 1 more link)' in cli("lint").stdout
    first, _ = json.loads(cli("lint", "--json").stdout)["findings"]
    assert list(first) == ["rule", "severity", "path", "line", "message", "fix", "skill", "fingerprint"]
    assert cli("lint", "--format", "json").stdout == cli("lint", "--json").stdout


def test_text_from_a_skill_cannot_start_a_github_command(cli, here):
    write_tree(here, {"x,y/a/SKILL.md": skill('"100%\\n::stop-commands::x"')})
    annotation, summary = cli("lint", "--format", "github", code=1).stdout.splitlines()
    assert annotation.startswith('::error file=x%2Cy/a/SKILL.md,line=2,title=bad-name::"100%25%0A::stop')
    assert summary == "1 skill: 1 error"


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({}, ["--ignore", "a/argument-placeholder"]),
        ({".skillgen-lint.yaml": "ignore: [a/argument-placeholder]\n"}, []),
        ({"pack.yaml": "lint:\n  ignore: [a/argument-placeholder]\n"}, []),
    ],
)
def test_a_rule_is_silenced_in_one_skill_with_no_change_to_the_output(cli, here, files, flags):
    write_tree("p", TWO | files)
    result = json.loads(cli("lint", "p", "--json", *flags).stdout)
    assert ([it["skill"] for it in result["findings"]], result["silenced"]) == (["b"], 1)
    cli("emit", "--pack", "p", "--out", "out")
    assert read_tree("out") == read_tree("p/skills")


def test_a_fingerprint_allows_one_value_and_no_other(cli, here):
    write_tree(here, {"pack.yaml": "name: p\n", "skills/a/SKILL.md": skill("a", f"{KEY}\n{KEY[:-1]}E\n")})
    first, second = lint().findings
    write_tree(here, {"pack.yaml": f"name: p\nlint: {{allow: [{first.fingerprint}]}}\n"})
    assert lint().findings == (second,)
    write_tree(here, {"pack.yaml": f"name: p\nlint: {{allow: [{KEY}]}}\n"})
    said = cli("lint", code=2).output
    assert "pack.yaml:2: an entry under" in said
    assert KEY not in said


def test_a_silenced_secret_is_still_known_and_never_printed(cli, here):
    write_tree(here, {"a/SKILL.md": skill("a", KEY)})
    assert KEY not in cli("lint", code=1).output
    result = lint(ignore="secret")
    assert (result.findings, [it.rule for it in result.silenced]) == ((), ["secret"])


@pytest.mark.parametrize(
    ("files", "args", "said"),
    [
        (TWO, ["--ignore", "broken-links"], 'did you mean "broken-link"?'),
        (TWO, ["--ignore", "invalid"], "cannot be silenced"),
        ({"pack.yaml": "name: p\nlint:\n  ignore: [nope]\n"}, [], "pack.yaml:3: unknown lint rule"),
        ({"pack.yaml": "lint: [secret]\n"}, [], "must be a mapping"),
        ({"pack.yaml": "lint: {ignored: []}\n"}, [], 'did you mean "ignore"?'),
        ({}, ["nowhere"], "no such file or folder"),
        (TWO | {"p.zip": ""}, ["p.zip"], "not a skill"),
        ({}, [], "no skills were found"),
    ],
)
def test_bad_usage_exits_with_2(cli, here, files, args, said):
    write_tree(here, files)
    assert said in cli("lint", *args, code=2).stderr


@pytest.mark.parametrize("files", [{}, {"pack.yaml": "name: p\n"}])
@pytest.mark.parametrize("path", ["skills/b", "skills/b/SKILL.md"])
def test_one_skill_can_be_linted_alone(here, files, path):
    result = lint(write_tree(here, TWO | files) / path)
    assert (result.skills, [it.skill for it in result.findings]) == (1, ["b"])


def test_in_a_project_its_own_pack_is_linted_over_its_packs(cli, here):
    write_tree(here, {"skillgen.yaml": "packs: [base]\n", ".skillgen/overlays/api-design.md": "[x](x.md)\n"})
    assert [it.rule for it in lint().findings] == ["broken-link"]


def test_what_skillgen_emits_lints_clean(cli, here):
    cli("emit", "--pack", "base", "--target", "claude", "--target", "agents")
    assert lint(".claude/skills").findings == lint(".agents/skills").findings == lint().findings == ()


def test_one_unreadable_skill_hides_nothing_in_the_others(here):
    write_tree(here, TWO | {"skills/c/SKILL.md": b"\xff"})
    assert [it.rule for it in lint().findings] == ["argument-placeholder", "argument-placeholder", "invalid"]


def test_a_url_is_refused_without_showing_its_login(cli, here):
    said = cli("lint", "https://ann:weak@example.com/team.zip", code=2).stderr
    assert said.startswith("https://***@example.com/team.zip: lint reads only")


def test_a_variable_for_a_folder_of_skills_is_not_passed_over(cli, here):
    write_tree(here, TWO)
    assert "has no variables" in cli("lint", "--var", "x=1", code=2).stderr


def test_of_a_fetched_parent_only_faults_and_remarks_are_shown_and_by_their_source(cli, here, repo):
    repo.publish(PACK | {"skills/greet/.env": "A=1", "skills/torn/SKILL.md": "---\nname: torn\n"})
    write_tree(here, {"pack.yaml": f"extends: ['{repo.url}']\n"})
    assert [(it.path, it.severity) for it in lint(ignore="floating-ref").findings] == [
        (f"{repo.url}/skills/greet/.env", "note"),
        (f"{repo.url}/skills/torn/SKILL.md", "error"),
    ]
