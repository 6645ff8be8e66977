"""Reads an agent file, and checks its rules together so that every fault is reported at once."""

import os
import re
from graphlib import CycleError, TopologicalSorter
from typing import Any

import attrs

from skillgen.errors import Problem, Report, SkillgenError, slashed, suggest
from skillgen.loader.drafts import read_skill
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.yaml import schema
from skillgen.yaml.reader import is_null
from skillgen_agents.agent.claude_settings import check_claude
from skillgen_agents.agent.functions import check_reference
from skillgen_agents.agent.spec import (
    BACKENDS,
    AgentFile,
    AgentSpec,
    FunctionTool,
    Place,
    Plan,
    SkillAgent,
    SkillKeys,
    SkillTool,
    Tool,
)

_TOOL_TYPES = {"function": FunctionTool, "skill": SkillKeys}
_CONVERTER = schema.make_converter()

_FUNCTION_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
# The SDKs' skill loaders add tools of these names to a file skill's sub-agent.
_LOADER_TOOLS = ("load_skill", "load_skill_resource", "read_skill_resource", "run_skill_script", "skills")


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


def validate(spec: AgentSpec) -> Plan:
    report = Report()
    _check_agent(spec, report)
    skills = {}
    for index, tool in enumerate(spec.tools):
        place = ("tools", index)
        with report.collecting():
            if isinstance(tool, FunctionTool):
                check_reference(spec, place, tool)
            else:
                _check_allowed_tools(spec, place, tool, report)
                skills[tool.name] = _skill_agent(spec, place, tool, report)
    order = _calling_order(spec, report)
    claude = check_claude(spec, report)
    report.errors.sort(key=lambda problem: (problem.path != spec.file, problem.path or "", problem.line or 0))
    report.raise_errors()
    return Plan(spec, [skills[name] for name in order if name in skills], claude, report.warnings)


def no_adapter(spec: AgentSpec) -> Problem:
    cause = f"skillgen can check a {spec.backend} agent, but cannot build or run one"
    return spec.problem(("backend",), cause, f"for that, use one of: {', '.join(BACKENDS)}")


def _check_agent(spec: AgentSpec, report: Report) -> None:
    def refuse(place: Place, cause: str, fix: str) -> None:
        report.errors.append(spec.problem(place, cause, fix))

    if spec.backend == "semantic_kernel":
        if any(isinstance(tool, SkillKeys) for tool in spec.tools):
            fix = f"use a backend that supports skills: {', '.join(BACKENDS)}"
            refuse(("backend",), "the semantic_kernel backend cannot run skill tools", fix)
        else:
            report.warnings.append(no_adapter(spec))
    elif spec.backend not in BACKENDS:
        refuse(("backend",), f'unknown backend "{spec.backend}"', suggest(spec.backend, BACKENDS))
    for key in ("name", "instructions"):
        if not getattr(spec, key).strip():
            refuse((key,), f'"{key}" is empty', "give it some text")
    seen = set()
    for index, tool in enumerate(spec.tools):
        place = ("tools", index, "name")
        if isinstance(tool, FunctionTool) and not _FUNCTION_NAME.fullmatch(tool.name):
            fix = "use up to 64 letters, digits, underscores and hyphens, starting with a letter"
            refuse(place, f'"{tool.name}" is not a valid tool name', fix)
        elif tool.name in seen:
            refuse(place, f'two tools are named "{tool.name}"', "rename one of them")
        seen.add(tool.name)


def _check_allowed_tools(spec: AgentSpec, place: Place, tool: SkillKeys, report: Report) -> None:
    others = dict.fromkeys(other.name for other in spec.tools if other is not tool)
    for index, name in enumerate(tool.allowed_tools):
        if name not in others:
            cause = f'skill "{tool.name}" allows "{name}", which is not another tool of this agent'
            fix = suggest(name, others, "Available tools")
        elif tool.path is not None and name in _LOADER_TOOLS:
            cause = f'skill "{tool.name}" allows "{name}", a name that skill loaders take for themselves'
            fix = "rename that tool"
        else:
            continue
        report.errors.append(spec.problem((*place, "allowed_tools", index), cause, fix))


def _calling_order(spec: AgentSpec, report: Report) -> list[str]:
    calls = {
        tool.name: [name for name in tool.allowed_tools if name != tool.name]
        for tool in spec.tools
        if isinstance(tool, SkillKeys)
    }
    try:
        return list(TopologicalSorter(calls).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        place = ("tools", [tool.name for tool in spec.tools].index(cycle[0]), "allowed_tools")
        cause = f"skills call each other in a circle: {' -> '.join(cycle)}"
        report.errors.append(spec.problem(place, cause, 'remove one of them from "allowed_tools"'))
        return []


def _skill_agent(spec: AgentSpec, place: Place, tool: SkillKeys, report: Report) -> SkillAgent:
    def check(keys: SkillKeys) -> None:
        report.errors += [spec.problem((*place, key), cause, fix) for key, cause, fix in keys.faults()]

    check(tool)
    folder, files = None, {}
    if tool.path and tool.instructions is None:
        folder = spec.locate(tool.path)
        skill = _read_folder(spec, (*place, "path"), folder, report)
        description, files = (tool.description or "").strip() or skill.description, dict(skill.resources)
        # What the folder gives is held to the rules of an inline skill.
        tool = SkillKeys(
            name=tool.name,
            description=description,
            instructions=skill.content,
            allowed_tools=tool.allowed_tools,
        )
        check(tool)
    texts = (tool.description or "").strip(), (tool.instructions or "").strip()
    return SkillAgent(tool.name, *texts, tuple(dict.fromkeys(tool.allowed_tools)), folder, files)


def _read_folder(spec: AgentSpec, place: Place, folder: str, report: Report) -> SkillTemplate:
    if not os.path.isdir(folder):
        fix = f"give the folder that holds the {SKILL_FILE}, relative to this file"
        raise SkillgenError(spec.problem(place, f"{slashed(folder)} is not a folder", fix))
    skill = read_skill(folder)
    if skill.spelling and is_null(skill.spelling.head.values.get("name")):
        report.error(
            skill.path, 1, 'the frontmatter has no "name"', f'add "name: {skill.id}" between "---" lines'
        )
    if not skill.model_invocable:
        path = slashed(str(skill.path))
        cause = f"{path} sets disable-model-invocation, but the model can call any tool of the agent"
        report.warnings.append(spec.problem(place, cause, "remove the tool, or that field"))
    return skill
