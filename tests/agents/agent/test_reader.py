import subprocess
import sys

import pytest

import skillgen_agents
from skillgen import SkillgenError
from skillgen_agents import FunctionTool, SkillTool, load_agent

HEAD = "name: support\nbackend: strands\ninstructions: Help.\n"
FILE = f"""{HEAD}model: 1.10
tools:
  - {{type: function, name: knowledge_base, function: "tools.py:search"}}
  - type: skill
    name: tone
    description: Judge the tone
    instructions: no
    allowed_tools: [knowledge_base]
"""


def faults(project, text):
    with pytest.raises(SkillgenError) as caught:
        load_agent(project.write("agent.yaml", text))
    return [(problem.line, f"{problem.cause}; {problem.fix}") for problem in caught.value.problems]


@pytest.mark.parametrize("saved", [FILE, "\ufeff" + FILE.replace("\n", "\r\n"), f"---\n# Support\n{FILE}"])
def test_tools_are_a_union_tagged_by_type_and_values_stay_as_typed(project, saved):
    spec = load_agent(project.write("agent.yaml", saved))
    assert spec.model == "1.10"
    assert spec.tools == [
        FunctionTool(name="knowledge_base", function="tools.py:search"),
        SkillTool(
            name="tone", description="Judge the tone", instructions="no", allowed_tools=["knowledge_base"]
        ),
    ]


def test_a_prompt_tool_is_pointed_to_skill(project):
    [(line, text)] = faults(project, f"{HEAD}tools:\n  - name: tone\n    type: prompt\n")
    assert line == 6
    assert '"type: skill"' in text


def test_every_fault_of_shape_is_reported_with_its_line(project):
    tools = """\
  - {type: skil}
  - just-a-name
  - type: skill
    name: a
    allowed-tools: [b]
  - {type: function, name: f}
"""
    found = faults(project, f"{HEAD}tools:\n{tools}")
    assert [line for line, _ in found] == [5, 6, 9, 10]
    expected = ['did you mean "skill"', 'has no "type"', 'did you mean "allowed_tools"', 'has no "function"']
    assert all(part in text for part, (_, text) in zip(expected, found, strict=True))


def test_a_skill_cannot_choose_a_model(project):
    assert 'unknown key "model"' in project.refusal(
        {"name": "tone", "instructions": "Judge.", "model": "haiku"}
    )


def test_every_broken_rule_is_reported_with_its_line(project):
    text = (
        FILE.replace("name: tone", "name: Tone")
        .replace("[knowledge_base]", "[kb]")
        .replace(":search", ":find")
    )
    assert [line for line, _ in faults(project, text)] == [6, 8, 11]


def test_a_missing_file_is_an_error_that_names_it(tmp_path):
    with pytest.raises(SkillgenError, match=r"gone\.yaml: cannot read it"):
        load_agent(tmp_path / "gone.yaml")


def test_loading_needs_no_sdk_and_does_not_run_the_users_code(project):
    project.write("tools.py", "raise SystemExit('it ran')\ndef search(): ...\ndef refund(): ...\n")
    project.skill("audit")
    code = (
        "import sys\n"
        "absent = 'google agent_framework claude_agent_sdk strands mcp pydantic'\n"
        "sys.modules.update(dict.fromkeys(absent.split()))\n"
        "import skillgen_agents\n"
        "assert [name for name in sys.modules if name.startswith('skillgen')] == ['skillgen_agents']\n"
        "print(skillgen_agents.load_agent(sys.argv[1]).name)"
    )
    file = project.agent({"name": "audit", "path": "audit"})
    done = subprocess.run([sys.executable, "-c", code, file], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("support\n", "")


@pytest.mark.parametrize("name", skillgen_agents.__all__)
def test_each_exported_name_resolves(name):
    assert getattr(skillgen_agents, name).__name__ == name


def test_a_loaded_file_skill_has_its_frontmatters_description(project):
    project.skill("audit")
    tools = project.load({"name": "audit", "path": "audit"}).tools
    assert [tool.type for tool in tools] == ["function", "function", "skill"]
    assert tools[-1] == SkillTool(name="audit", path="audit", description="About audit.")
