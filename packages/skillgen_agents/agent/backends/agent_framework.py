"""Microsoft Agent Framework: each skill is an `Agent` used as a tool."""

import os
from functools import partial
from typing import Any

from agent_framework import (
    Agent,
    FileSkill,
    FunctionTool,
    InlineSkillResource,
    SessionContext,
    SkillFrontmatter,
    SkillsProvider,
    tool,
)
from pydantic import validate_call

from skillgen.errors import fault
from skillgen_agents.agent.functions import Functions
from skillgen_agents.agent.providers import api_key, choose, require_provider
from skillgen_agents.agent.spec import Plan, SkillAgent

_PROVIDERS = {
    "openai": "agent_framework_openai",
    "azure": "agent_framework_openai",
    "anthropic": "agent_framework_anthropic",
    "gemini": "agent_framework_gemini",
}
# The SDK's own text would also tell the model to run scripts.
_LISTING = "<available_skills>\n{skills}\n</available_skills>\n{resource_instructions}"


class _ReadOnlySkills(SkillsProvider):
    """A skill holds only its allowed tools, so it gets no script runner."""

    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        await super().before_run(context=context, **kwargs)
        context.tools[:] = [held for held in context.tools if held.name != self.RUN_SKILL_SCRIPT_TOOL_NAME]


def build(plan: Plan, functions: Functions, model: Any) -> Agent[Any]:
    client = _client(model) if model is None or isinstance(model, str) else model
    # Left to itself, the SDK passes a plain dict for a parameter that is a model or a dataclass.
    typed = validate_call(config={"arbitrary_types_allowed": True})
    tools: dict[str, FunctionTool] = {name: tool(typed(function)) for name, function in functions.items()}
    for skill in plan.skills:
        tools[skill.name] = Agent(
            client,
            skill.prompt(SkillsProvider.READ_SKILL_RESOURCE_TOOL_NAME),
            name=skill.name,
            tools=[tools[name] for name in skill.allowed_tools],
            context_providers=[_native(skill, skill.folder)] if skill.folder else [],
        ).as_tool(name=skill.name, description=skill.description)
    spec = plan.spec
    return Agent(client, spec.instructions, name=spec.name, tools=[tools[held.name] for held in spec.tools])


async def ask(agent: Agent[Any], prompt: str) -> str:
    async with agent:
        response = await agent.run(prompt)
    # `response.text` would also hold what the model said between its tool calls.
    return response.messages[-1].text if response.messages else ""


def _native(skill: SkillAgent, folder: str) -> SkillsProvider:
    """Built from our reading of the folder, because `from_paths` silently skips a skill that it dislikes."""
    native = FileSkill(
        frontmatter=SkillFrontmatter(name=skill.name, description=skill.description),
        content=skill.instructions,
        path=folder,
        resources=[
            InlineSkillResource(name=name, function=partial(skill.read, name)) for name in skill.files
        ],
    )
    return _ReadOnlySkills(
        native,
        instruction_template=_LISTING,
        disable_load_skill_approval=True,
        disable_read_skill_resource_approval=True,
    )


def _client(name: str | None) -> Any:
    if not name:
        raise fault(None, None, "Agent Framework has no default model", 'add "model: ..." to the agent file')
    provider, model = choose(name, "openai")
    if provider == "openai" and model == name and api_key("azure") and not api_key("openai"):
        provider = "azure"
    require_provider(provider, _PROVIDERS)
    if provider == "anthropic":
        from agent_framework.anthropic import AnthropicClient

        return AnthropicClient(model=model)
    if provider == "gemini":
        from agent_framework.gemini import GeminiChatClient

        return GeminiChatClient(model=model, api_key=api_key("gemini"))
    from agent_framework.openai import OpenAIChatClient

    if provider == "openai":
        return OpenAIChatClient(model)
    if not (endpoint := os.environ.get("AZURE_OPENAI_ENDPOINT")):
        raise fault(
            None,
            None,
            "there is no endpoint for azure models",
            "set AZURE_OPENAI_ENDPOINT in the environment",
        )
    return OpenAIChatClient(model, azure_endpoint=endpoint)
