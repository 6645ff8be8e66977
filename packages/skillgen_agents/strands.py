"""A Strands plugin: skills that the model switches on and off, and that may narrow its tools."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

from skillgen.errors import SkillgenError, fault, suggest
from skillgen_agents.catalog import Catalog, SkillEntry, SkillLoadError
from skillgen_agents.extras import require
from skillgen_agents.live import LiveCatalog, Skills
from skillgen_agents.loader import SkillLoader, ToolResult, clean_name, instructions, prompt_listing

require("strands")

from strands import Agent, ToolContext, tool  # noqa: E402
from strands.hooks import BeforeInvocationEvent, BeforeToolCallEvent  # noqa: E402
from strands.middleware import InvokeModelContext, InvokeModelStage  # noqa: E402
from strands.plugins import Plugin  # noqa: E402
from strands.types.agent import LocalAgent  # noqa: E402

Combine = Literal["union", "intersection"]

__all__ = ["SkillLoadError", "SkillsPlugin"]

_TOOL = "skills"
_STATE_KEY = "skillgen_active_skills"
_ADVICE = f'When a task matches one of these skills, first activate it with the "{_TOOL}" tool.'

logger = logging.getLogger(__name__)


def activated(active: Sequence[str], name: str, combine: Combine | None) -> list[str]:
    """The active names once `name` joins them, oldest first."""
    return [*(other for other in active if combine and other != name), name]


def permitted_tools(active: Iterable[SkillEntry], combine: Combine | None) -> set[str] | None:
    """None is every tool, which is also what a skill with no `allowed-tools` permits."""
    lists = [set(entry.allowed_tools) for entry in active]
    limits = [tools for tools in lists if tools]
    if not limits:
        return None
    if combine == "union":
        return set.union(*limits) if all(lists) else None
    return set.intersection(*limits)


class SkillsPlugin(Plugin):
    """Active skills live in each agent's state, so sessions save them and agents can share one plugin."""

    name = "skillgen_skills"

    def __init__(self, skills: Skills, *, filter_tools: bool = False, combine: Combine | None = None) -> None:
        if combine not in (None, *get_args(Combine)):
            raise fault(None, None, f'unknown combine "{combine}"', suggest(str(combine), get_args(Combine)))
        self._filter_tools = filter_tools
        self._combine = combine
        self._latest_agent: LocalAgent | None = None
        self.set_skills(skills)
        super().__init__()

    def set_skills(self, skills: Skills) -> None:
        """Replace the skills on offer. Folders are also read again before each invocation."""
        self._live = LiveCatalog.of(skills)

    @property
    def catalog(self) -> Catalog:
        return self._live.latest

    @property
    def active_skills(self) -> list[str]:
        """The active skills of the agent that was last built or invoked with this plugin, oldest first."""
        return self.active_skills_of(self._latest_agent) if self._latest_agent else []

    def active_skills_of(self, agent: LocalAgent) -> list[str]:
        return [entry.name for entry in self._active(agent)]

    def init_agent(self, agent: Agent) -> None:
        self._latest_agent = agent
        agent.add_hook(self._before_invocation, BeforeInvocationEvent)
        agent.add_middleware(InvokeModelStage.Input, self._list_skills)
        if self._filter_tools:
            agent.add_middleware(InvokeModelStage.Input, self._hide_tools)
            # Strands runs a tool that the model names, whether or not it was offered.
            agent.add_hook(self._block_hidden_tool, BeforeToolCallEvent)

    # A coroutine, so that parallel calls cannot interleave their changes to the state.
    @tool(name=_TOOL, context=True)
    async def _skills(
        self,
        tool_context: ToolContext,
        action: Literal["activate", "deactivate", "read_file"] = "activate",
        skill_name: str = "",
        file_path: str = "",
        offset: int = 0,
    ) -> dict[str, Any]:
        """Activate a skill from available_skills to get its instructions. Deactivate it when done.

        Args:
            action: activate, deactivate, or read_file for one of a skill's files.
            skill_name: The skill. Without one, deactivate ends all active skills.
            file_path: For read_file: a path inside the skill.
            offset: For the next page of read_file.
        """
        if action == "read_file":
            loader = SkillLoader(self.catalog)
            return _reply(loader.execute(action, skill_name=skill_name, file_path=file_path, offset=offset))
        change = self._activate if action == "activate" else self._deactivate
        try:
            return _reply(ToolResult(change(tool_context.agent, skill_name)))
        except SkillgenError as error:
            return _reply(ToolResult.of_error(error))

    def _activate(self, agent: LocalAgent, skill_name: str) -> str:
        skill = SkillLoader(self.catalog).skill(skill_name)
        before = self.active_skills_of(agent)
        after = activated(before, skill.entry.name, self._combine)
        agent.state.set(_STATE_KEY, after)
        if self._filter_tools:
            _warn_of_unknown_tools(skill.entry, agent.tool_names)
        ended = [name for name in before if name not in after]
        return (f"{_deactivated(ended)}\n\n" if ended else "") + instructions(skill)

    def _deactivate(self, agent: LocalAgent, skill_name: str) -> str:
        active, name = self.active_skills_of(agent), clean_name(skill_name)
        if name and name not in active:
            raise fault(None, None, f'"{name[:100]}" is not active', suggest(name, active, "Active skills"))
        ended = [name] if name else active
        agent.state.set(_STATE_KEY, [other for other in active if other not in ended])
        return _deactivated(ended) if ended else "No skill is active."

    def _active(self, agent: LocalAgent) -> list[SkillEntry]:
        entries = map(self.catalog.get, agent.state.get(_STATE_KEY) or ())
        return [entry for entry in entries if entry and entry.model_invocable]

    def _before_invocation(self, event: BeforeInvocationEvent) -> None:
        self._latest_agent = event.agent
        self._live.current()
        active = self.active_skills_of(event.agent)
        if gone := [name for name in event.agent.state.get(_STATE_KEY) or () if name not in active]:
            logger.warning("deactivated %s: no longer among the agent's skills", ", ".join(gone))
            event.agent.state.set(_STATE_KEY, active)

    def _list_skills(self, context: InvokeModelContext) -> InvokeModelContext:
        """Adds to this request alone. The agent's own prompt is untouched, so listings cannot pile up."""
        if not self.catalog.offered:
            return context
        prompt = context.system_prompt or []
        blocks = [{"text": prompt}] if isinstance(prompt, str) else prompt
        listing = f"{_ADVICE}\n{prompt_listing(self.catalog.offered)}"
        return context.replace(system_prompt=[*blocks, {"text": listing}])

    def _hide_tools(self, context: InvokeModelContext) -> InvokeModelContext:
        hidden = self._hidden_tools(context.agent)
        return context.replace(tool_specs=[spec for spec in context.tool_specs if spec["name"] not in hidden])

    def _block_hidden_tool(self, event: BeforeToolCallEvent) -> None:
        name = event.selected_tool.tool_name if event.selected_tool else event.tool_use["name"]
        if name in self._hidden_tools(event.agent):
            active = ", ".join(self.active_skills_of(event.agent))
            event.cancel_tool = f'The tool "{name}" is not allowed while these skills are active: {active}.'

    def _hidden_tools(self, agent: LocalAgent) -> set[str]:
        permitted = permitted_tools(self._active(agent), self._combine)
        if permitted is None:
            return set()
        registry = agent.tool_registry
        tools = {**registry.registry, **registry.dynamic_tools}
        # Strands returns structured output through a tool, which is the caller's wish and not the skill's.
        ordinary = {name for name, known in tools.items() if known.tool_type != "structured_output"}
        return ordinary - permitted - {_TOOL}


def _warn_of_unknown_tools(entry: SkillEntry, tool_names: list[str]) -> None:
    for name in entry.allowed_tools:
        if name not in tool_names:
            hint = suggest(name, tool_names, "Its tools")
            logger.warning('the skill "%s" allows "%s", which the agent lacks. %s', entry.name, name, hint)


def _deactivated(names: list[str]) -> str:
    return f"Deactivated: {', '.join(names)}. Those instructions no longer apply."


def _reply(result: ToolResult) -> dict[str, Any]:
    return {"status": "error" if result.is_error else "success", "content": [{"text": result.text}]}
