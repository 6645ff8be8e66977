"""Reads an agent file."""

import os
from typing import Any

import attrs

from skillgen.errors import suggest
from skillgen.yaml import schema
from skillgen_agents.agent.spec import AgentFile, AgentSpec, FunctionTool, SkillKeys, SkillTool, Tool
from skillgen_agents.agent.validation import validate

_TOOL_TYPES = {"function": FunctionTool, "skill": SkillKeys}
_CONVERTER = schema.make_converter()


def load_agent(path: str | os.PathLike[str]) -> AgentSpec:
    """The agent in a YAML file, fully checked. Imports no SDK and none of the agent's functions."""
    spec = read_spec(os.fspath(path))
    plan = validate(spec)
    plan.warn()
    descriptions = {skill.name: skill.description for skill in plan.skills}

    def checked(tool: Tool) -> Tool:
        if isinstance(tool, FunctionTool):
            return tool
        return SkillTool(**attrs.asdict(attrs.evolve(tool, description=descriptions[tool.name])))

    return attrs.evolve(spec, tools=list(map(checked, spec.tools)))


def read_spec(path: str) -> AgentSpec:
    """The file's keys and their types, with nothing else checked yet."""
    path = os.path.expanduser(path)
    keys, raw = schema.load(path, AgentFile, _CONVERTER)
    folder = os.path.dirname(os.path.abspath(path))
    return AgentSpec(**attrs.asdict(keys, recurse=False), folder=folder, file=path, raw=raw)


def _tool(raw: Any, _: Any) -> Any:
    if not isinstance(raw, dict) or "type" not in raw:
        raise schema.InvalidValueError('has no "type"', 'start it with "type: function" or "type: skill"')
    kind = str(raw["type"])
    if kind not in _TOOL_TYPES:
        use_skill = 'write "type: skill", with the prompt as its "instructions"'
        fix = use_skill if kind == "prompt" else suggest(kind, _TOOL_TYPES)
        raise schema.InvalidValueError(f'cannot be "{kind}"', fix, key="type")
    return _CONVERTER.structure(raw, _TOOL_TYPES[kind])


_CONVERTER.register_structure_hook(Tool, _tool)
