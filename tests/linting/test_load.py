import skillgen
from tests.trees import write_tree


def rules(files):
    return [
        (it.rule, it.line)
        for it in skillgen.lint(write_tree("p", {"pack.yaml": "name: p", **files})).findings
    ]


def test_a_fault_in_the_branch_for_another_target_is_found(here):
    template = "---\ndescription: Does it.\n---\n{% if target == 'codex' %}\n{{ nope }}\n{% endif %}\n"
    assert rules({"skills/a/SKILL.md.jinja": template}) == [("invalid", 5)]


def test_a_skill_that_only_another_target_gets_is_checked(here):
    template = '---\ndescription: Does it.\nwhen: target == "codex"\n---\nRead [this](gone.md).\n'
    assert rules({"skills/a/SKILL.md.jinja": template}) == [("broken-link", 5)]
