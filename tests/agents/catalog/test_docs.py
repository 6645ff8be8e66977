"""Runs the catalogue's examples in docs/agents.md, in order."""

import re
import shlex

import pytest

from tests.agents.scripted.script import Call, Script
from tests.agents.scripted.strands import ScriptedModel
from tests.trees import ROOT


def examples(language):
    page = (ROOT / "docs/agents.md").read_text(encoding="utf-8").split("\n## Search\n")[1]
    return re.findall(rf"(?s)```{language}\n(.*?)```", page)


@pytest.fixture
def emitted(cli):
    cli("emit", "--pack", "base")


def test_each_shell_example_finds_something(cli):
    [block] = examples("sh")
    for line in block.splitlines():
        assert cli(*shlex.split(line)[1:]).stdout.strip()


def test_the_loader_example_finds_the_skill_that_it_loads(emitted, capsys):
    exec(examples("python")[0], {})
    assert capsys.readouterr().out.startswith("- architecture-summary:")


def test_the_strands_example_narrows_the_tools(emitted, capsys):
    script = Script({"": [Call("skills", {"skill_name": "order-tracking"}), "It has shipped."]})
    exec(examples("python")[1], {"model": ScriptedModel(script)})
    assert set(script.requests[-1].tools) == {"skills", "look_up"}
    assert "['order-tracking']" in capsys.readouterr().out
