import pytest

from tests.packs import bodies, pack
from tests.trees import write_tree

pytestmark = pytest.mark.usefixtures("here")


def test_a_required_skill_can_be_narrowed_away_but_not_excluded(cli):
    pack("p", {"a": "---\nrequired: true\n---\nx", "b": "y"})
    assert 'SKILL.md.jinja:2: "a" is required' in cli("list", "--pack", "p", "--exclude", "a", code=2).stderr
    assert bodies("p", skills=["b"]) == {"b": "y"}


def required(value, more=""):
    return f"---\nrequired: {value}\n{more}---\nx"


@pytest.fixture(params=["skills: [b]", "exclude: [a]"])
def leave_out(request, cli):
    """Lists a project that leaves out the skill `a` of the pack `p`, in each of the two ways."""

    def run(template, *flags, code=0, overlay=None):
        pack("p", {"a": template, "b": "y"}, "vars: {strict: {default: true}}")
        write_tree(".", {"skillgen.yaml": f"packs: [./p]\n{request.param}\n"})
        if overlay:
            write_tree(".skillgen", {"overlays/a.md.jinja": overlay})
        return cli("list", *flags, code=code).stderr

    return run


def test_the_project_cannot_leave_out_a_required_skill(leave_out):
    assert 'skillgen.yaml:2: "a" is required by the pack "p"' in leave_out(required("true"), code=2)
    assert bodies(skills=["b"]) == {"b": "y"}


@pytest.mark.parametrize("template", [required('"{{ strict }}"'), required("true", "when: strict\n")])
def test_required_and_when_are_rendered(leave_out, template):
    assert "is required" in leave_out(template, code=2)
    assert not leave_out(template, "--var", "strict=false")


def test_an_overlay_counts_only_if_its_when_holds(leave_out):
    lifts, imposes = (required(flag, "when: strict\n") for flag in ("false", "true"))
    assert not leave_out(required("true"), overlay=lifts)
    assert "is required" in leave_out(required("true"), "--var", "strict=false", overlay=lifts, code=2)
    assert "is required" in leave_out("x", overlay=imposes, code=2)
    assert not leave_out("x", "--var", "strict=false", overlay=imposes)


def test_a_skill_may_be_required_for_one_target_only(leave_out, cli):
    assert not leave_out(required("\"{{ target == 'codex' }}\""))
    assert "is required" in cli("emit", "--target", "claude,codex", code=2).stderr


def test_other_faults_of_a_skill_that_is_left_out_block_nothing(leave_out):
    faults = "when: nope\ntypo: 1\ndescription: '{{ nope }}'\n"
    assert not leave_out(required('"{{ not strict }}"', faults) + "{% if")
    assert "is required" in leave_out(required("true", faults), code=2)


def test_a_fault_in_required_itself_is_reported(leave_out):
    assert 'SKILL.md.jinja:2: undefined variable "nope"' in leave_out(required('"{{ nope }}"'), code=2)


def test_a_template_whose_when_is_false_uncovers_a_required_one(cli):
    pack("low", {"a": required("true")}), pack("high", {"a": "---\nwhen: false\n---\n"}, "extends: [../low]")
    for name in ("a", "low/a"):
        assert 'by the pack "low"' in cli("list", "--pack", "high", "--exclude", name, code=2).stderr
