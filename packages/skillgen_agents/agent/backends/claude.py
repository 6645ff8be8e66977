"""The Claude Agent SDK: each skill is an `AgentDefinition`, and functions are an in-process MCP server."""

import asyncio
import inspect
import json
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

from attrs import field, frozen
from claude_agent_sdk import (
    AgentDefinition,
    AssistantMessage,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookMatcher,
    ResultMessage,
    SdkMcpTool,
    create_sdk_mcp_server,
)
from pydantic import TypeAdapter, validate_call
from pydantic_core import to_json

from skillgen.errors import SkillgenError, fault
from skillgen.files.atomic import write_tree
from skillgen.files.read import is_within
from skillgen.files.secrets import secret_kind
from skillgen.files.tree import File, stored_file
from skillgen.model.skill import SKILL_FILE
from skillgen.yaml.writer import quoted
from skillgen_agents.agent.functions import Functions
from skillgen_agents.agent.spec import ClaudeSettings, Plan, SkillAgent

_SERVER = "agent"
_PLUGIN = "skillgen"
_ENVIRONMENT = {
    # The file says which sub-agents there are, and a tool call returns their answer.
    "CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    # Otherwise "@path" in a skill attaches that file, with no Read call for the guard to see.
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "ENABLE_TOOL_SEARCH": "false",
}


def build(plan: Plan, functions: Functions, model: str | None) -> ClaudeAgentOptions:
    if not isinstance(model, str | None):
        raise fault(None, None, "the claude backend takes no model object", "pass the model's name")
    spec, installed = plan.spec, plan.claude.folders
    settings = spec.claude or ClaudeSettings()
    names = {name: f"mcp__{_SERVER}__{name}" for name in functions}
    file_skills = [skill for skill in plan.skills if skill.folder]
    plugin = Path(tempfile.mkdtemp(prefix="skillgen-"), _PLUGIN) if file_skills else None
    guard = Guard(
        spec.locate(settings.working_directory), tuple(installed.values()), "Read" in settings.builtin_tools
    )
    agents = {skill.name: _skill_agent(skill, names) for skill in plan.skills}
    if plugin:
        # The options hold the guard, so the copy lasts as long as they, or any copy of them, do.
        weakref.finalize(guard, shutil.rmtree, plugin.parent, ignore_errors=True)
    for skill in plan.skills:
        folders = (_copy_skill(skill, plugin),) if plugin and skill.folder else ()
        guard.limited[skill.name] = Reach(folders, skill.allowed_tools, builtin_tools=False)
    for name, subagent in settings.subagents.items():
        preloads, tools = plan.claude.preloads[name], None
        if subagent.skills is not None:
            # `skills` only preloads. To restrict, withhold Skill, and Agent, which could fetch one.
            tools = [*names.values(), *settings.builtin_tools]
            if preloads and "Read" not in tools:
                tools.append("Read")
            guard.limited[name] = Reach(tuple(installed[skill] for skill in preloads), (), builtin_tools=True)
        skills = preloads if preloads or subagent.skills is not None else None
        agents[name] = AgentDefinition(
            subagent.description, subagent.prompt, tools, model="inherit", skills=skills
        )
    needed = {"Agent": agents, "Skill": installed, "Read": installed or file_skills}
    return ClaudeAgentOptions(
        system_prompt=spec.instructions,
        model=model and model.removeprefix("anthropic/"),
        cwd=guard.working_directory,
        # Always named: given `skills` and no sources, the SDK drops `local`, and the deny rules in it.
        setting_sources=cast(Any, list(plan.claude.sources)),
        skills=list(installed),
        tools=list(dict.fromkeys([*filter(needed.get, needed), *settings.builtin_tools])),
        allowed_tools=list(names.values()),
        mcp_servers={_SERVER: create_sdk_mcp_server(_SERVER, tools=[*map(_mcp_tool, functions.values())])},
        agents=agents,
        plugins=[{"type": "local", "path": str(plugin)}] if plugin else [],
        hooks={"PreToolUse": [HookMatcher("Read|Agent", [guard.before_tool])]},
        settings=json.dumps(_limits(plan, settings, plugin)),
        # At the CLI's own depth limit, a skill would silently lose the skills that it may call.
        env={**_ENVIRONMENT, "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH": str(_depth(plan.skills) + 1)},
        # Otherwise "@file" in a prompt would hand that file to the model.
        verbatim_prompts=True,
    )


async def ask(options: ClaudeAgentOptions, prompt: str) -> str:
    async with ClaudeSDKClient(options) as client:
        await client.query(prompt)
        messages = [message async for message in client.receive_response()]
    result = messages[-1] if messages else None
    if not isinstance(result, ResultMessage):
        raise RuntimeError("Claude stopped without an answer")
    if not result.is_error:
        return result.result or ""
    reason = result.result or "; ".join(result.errors or [result.subtype])
    if any(isinstance(each, AssistantMessage) and each.error == "authentication_failed" for each in messages):
        raise fault(
            None, None, f"Claude could not sign in: {reason}", "set ANTHROPIC_API_KEY in the environment"
        )
    raise RuntimeError(reason)


def _limits(plan: Plan, settings: ClaudeSettings, plugin: Path | None) -> dict[str, Any]:
    """Claude settings that close the ways in which a skill gets at a file with no tool call."""
    folders = [*plan.claude.folders.values(), *([str(plugin)] if plugin else [])]
    spellings = {Path(path).as_posix() for folder in folders for path in (folder, os.path.realpath(folder))}
    limits: dict[str, Any] = {
        # Once a file beside it is read, a CLAUDE.md in a skill is loaded, with every file that it imports.
        # These are globs, in which the punctuation of a folder's name would not match itself.
        "claudeMdExcludes": sorted(re.sub(r"[^\w/ .:-]+", "*", path) + "/**" for path in spellings),
        "enabledPlugins": dict.fromkeys(plan.claude.disabled_plugins, False),
    }
    # A skill's inline commands run on load, whatever tools its agent holds.
    if plugin or "Bash" not in settings.builtin_tools:
        limits["disableSkillShellExecution"] = True
    return limits


def _skill_agent(skill: SkillAgent, functions: dict[str, str]) -> AgentDefinition:
    # An allowed tool that is no function is another skill.
    tools = list(dict.fromkeys(functions.get(name, "Agent") for name in skill.allowed_tools))
    if not skill.folder:
        return AgentDefinition(skill.description, skill.instructions, tools, model="inherit")
    return AgentDefinition(
        skill.description,
        f'Do the task by following the skill "{skill.name}", which is loaded for you.',
        [*tools, "Read"],
        model="inherit",
        skills=[f"{_PLUGIN}:{skill.name}"],
    )


def _depth(skills: list[SkillAgent]) -> int:
    """The longest chain of skills that call each other."""
    depths: dict[str, int] = {}
    for skill in skills:
        depths[skill.name] = 1 + max((depths.get(name, 0) for name in skill.allowed_tools), default=0)
    return max(depths.values(), default=1)


def _copy_skill(skill: SkillAgent, plugin: Path) -> str:
    """Loaded as a plugin itself, the folder could bring hooks, MCP servers, a model and tool grants."""
    folder = plugin / "skills" / skill.name
    head = f"---\nname: {quoted(skill.name)}\ndescription: {quoted(skill.description)}\n---\n"
    write_tree(str(folder), {SKILL_FILE: File(f"{head}\n{skill.instructions}\n".encode()), **skill.files})
    return str(folder)


def _mcp_tool(function: Callable[..., Any]) -> SdkMcpTool[Any]:
    checked = validate_call(function)

    async def handle(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await asyncio.to_thread(checked, **arguments)
        result = await result if inspect.isawaitable(result) else result
        text = result if isinstance(result, str) else to_json(result, fallback=str).decode()
        return {"content": [{"type": "text", "text": text}]}

    return SdkMcpTool(
        function.__name__, function.__doc__ or "", TypeAdapter(cast(Any, function)).json_schema(), handle
    )


@frozen
class Reach:
    """What a limited sub-agent may read and call."""

    folders: tuple[str, ...]
    agents: tuple[str, ...]
    builtin_tools: bool


@frozen(eq=False)
class Guard:
    """A PreToolUse hook. Read is there for skills' files; Agent could pick any sub-agent and any model."""

    working_directory: str
    skill_folders: tuple[str, ...]
    reads_anywhere: bool
    limited: dict[str, Reach] = field(factory=dict)

    async def before_tool(self, event: Any, tool_use_id: str | None, context: Any) -> Any:
        reach, arguments = self.limited.get(event.get("agent_type")), event["tool_input"]
        if event["tool_name"] == "Read":
            decision = self._read(reach, str(arguments.get("file_path")).strip())
        elif event["tool_name"] == "Agent":
            decision = _delegate(reach, arguments)
        else:
            decision = {}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}} if decision else {}

    def _read(self, reach: Reach | None, path: str) -> dict[str, Any]:
        own = reach.folders if reach else self.skill_folders
        refusal = _deny(f"Only the files of your skills can be read: {', '.join(own) or 'none'}")
        if "\0" in path:
            return refusal
        real = os.path.realpath(os.path.join(self.working_directory, os.path.expanduser(path)))
        if _inside(real, own):
            secret = _deny("That file is not part of the skill: it may hold a secret")
            return secret if _is_secret(real, own) else {"permissionDecision": "allow"}
        may_roam = self.reads_anywhere and (reach is None or reach.builtin_tools)
        return {} if may_roam and not _inside(real, self.skill_folders) else refusal


def _delegate(reach: Reach | None, arguments: dict[str, Any]) -> dict[str, Any]:
    if reach and arguments.get("subagent_type") not in reach.agents:
        return _deny(f"You may call only these agents: {', '.join(reach.agents) or 'none'}")
    # Sub-agents run on the parent's model and in its folder, whatever the model asks for.
    kept = {key: value for key, value in arguments.items() if key not in ("model", "isolation")}
    return {"updatedInput": kept} if kept != arguments else {}


def _inside(real: str, folders: Iterable[str]) -> bool:
    return any(is_within(real, os.path.realpath(folder)) for folder in folders)


def _is_secret(real: str, folders: Iterable[str]) -> bool:
    """Claude reads an installed skill in place, where `emit` has not left such files out."""
    if any(
        is_within(real, top) and ".git" in real[len(top) :].lower().split(os.sep)
        for top in map(os.path.realpath, folders)
    ):
        return True
    try:
        return os.path.isfile(real) and secret_kind(real, stored_file(real, os.stat(real))) is not None
    except (OSError, SkillgenError):
        return True


def _deny(reason: str) -> dict[str, Any]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
