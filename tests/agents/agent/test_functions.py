import pytest

from skillgen import SkillgenError
from skillgen_agents.agent.functions import import_functions


def tools(*references):
    return [{"type": "function", "name": f"f{n}", "function": each} for n, each in enumerate(references)]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("tools.py", "names no function"),
        ("tools.search", "names no function"),
        ("gone.py:search", "there is no file"),
        ("tools.py:serch", 'did you mean "search"'),
        ("torn.py:search", "torn.py:2: not valid Python"),
    ],
)
def test_a_bad_reference_is_found_without_importing(project, reference, message):
    project.write("torn.py", "\ndef search(:\n")
    assert message in project.refusal(tools=tools(reference))


def test_functions_of_one_file_share_its_state(project):
    project.write("cart.py", "ITEMS = []\ndef add(): ITEMS.append(1)\ndef size(): return len(ITEMS)\n")
    functions = import_functions(project.load(tools=tools("cart.py:add", "./cart.py:size")))
    functions["f0"]()
    assert functions["f1"]() == 1


def test_a_module_reference_is_imported_and_left_unchanged(project):
    import textwrap

    function = import_functions(project.load(tools=tools("textwrap:dedent")))["f0"]
    assert (function("  a"), function.__name__, textwrap.dedent.__name__) == ("a", "f0", "dedent")


def test_failures_on_import_are_reported_together(project):
    project.write("db.py", "URL = 1\nraise KeyError('DATABASE_URL')\ndef query(): ...\n")
    with pytest.raises(SkillgenError) as caught:
        import_functions(project.load(tools=tools("db.py:query", "math:pi")))
    raised, constant = map(str, caught.value.problems)
    assert "KeyError: 'DATABASE_URL'" in raised
    assert "db.py:2" in raised
    assert "not a function" in constant
