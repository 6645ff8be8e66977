"""Google ADK: each skill is a single-turn `LlmAgent` in `sub_agents`."""

import re
from collections.abc import Collection
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LLMRegistry
from google.adk.runners import InMemoryRunner
from google.adk.skills.models import Frontmatter, Resources, Script, Skill
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.skill_toolset import SkillDiscoveryMode, SkillToolset
from google.genai import types

from skillgen.errors import fault
from skillgen_agents.agent.functions import Functions
from skillgen_agents.agent.providers import choose, require_provider
from skillgen_agents.agent.spec import Plan, SkillAgent

_PROVIDERS = {"gemini": "google.genai", "openai": "openai", "anthropic": "anthropic"}
_READER = "load_skill_resource"
_RESOURCE_FOLDERS = ("references/", "assets/", "scripts/")


def build(plan: Plan, functions: Functions, model: BaseLlm | str | None) -> LlmAgent:
    llm = model if isinstance(model, BaseLlm) else _model(model or LlmAgent.DEFAULT_MODEL)
    spec = plan.spec
    tools: dict[str, Any] = {name: FunctionTool(function) for name, function in functions.items()}
    own_name = _identifier(spec.name, taken=())
    agents = {
        skill.name: _skill_agent(skill, _identifier(skill.name, taken=[own_name, *functions]), llm)
        for skill in plan.skills
    }
    in_order = [tool.name for tool in spec.tools if tool.name in agents]
    sub_agents = [agents[name] for name in in_order]
    parent = _agent(own_name, spec.instructions, llm, tools=list(tools.values()), sub_agents=sub_agents)
    # An agent has one parent, so a skill calls another through the tool that ADK added to that parent.
    tools |= zip(in_order, parent.tools[len(functions) :], strict=True)
    for skill in plan.skills:
        agents[skill.name].tools += [tools[name] for name in skill.allowed_tools]
    return parent


async def ask(agent: LlmAgent, prompt: str) -> str:
    answer = ""
    async with InMemoryRunner(agent) as runner:
        session = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")
        message = types.Content(role="user", parts=[types.Part(text=prompt)])
        events = runner.run_async(user_id="user", session_id=session.id, new_message=message)
        for event in [event async for event in events if event.author == agent.name]:
            if event.error_code:
                raise RuntimeError(event.error_message or event.error_code)
            if event.is_final_response() and event.content:
                answer = "".join(part.text or "" for part in event.content.parts or () if not part.thought)
    return answer


def _skill_agent(skill: SkillAgent, name: str, llm: BaseLlm) -> LlmAgent:
    loaders = (
        [SkillToolset([_native(skill)], discovery_mode=SkillDiscoveryMode.EAGER)] if skill.folder else []
    )
    return _agent(
        name,
        skill.prompt(_READER),
        llm,
        description=skill.description,
        mode="single_turn",
        disallow_transfer_to_parent=True,
        disallow_transfer_to_peers=True,
        tools=loaders,
    )


def _agent(name: str, prompt: str, llm: BaseLlm, **more: Any) -> LlmAgent:
    return LlmAgent(
        name=name,
        model=llm,
        # ADK would take {braces} in a plain string for session variables.
        instruction=lambda _: prompt,
        before_tool_callback=_reach_any_file,
        on_tool_error_callback=_tell_the_model,
        **more,
    )


def _identifier(name: str, taken: Collection[str]) -> str:
    """ADK wants an identifier other than "user". It is also the name of a sub-agent's tool."""
    name = re.sub(r"\W|^(?=\d|user$)", "_", name, flags=re.ASCII)
    while name in taken:
        name += "_"
    return name


def _tell_the_model(
    tool: BaseTool, args: dict[str, Any], tool_context: Any, error: Exception
) -> dict[str, str]:
    """As in the other SDKs, a failed or forbidden call is a result, not the end of the run."""
    return {"error": str(error)}


def _reach_any_file(tool: BaseTool, args: dict[str, Any], tool_context: Any) -> None:
    if tool.name == _READER and isinstance(args.get("file_path"), str):
        args["file_path"] = _resource_path(args["file_path"].removeprefix("./"))


def _resource_path(name: str) -> str:
    """ADK serves three folders only, while real skills keep files anywhere."""
    return name if name.startswith(_RESOURCE_FOLDERS) else f"references/../{name}"


def _native(skill: SkillAgent) -> Skill:
    """Built from our reading of the folder, because ADK's parser refuses files that other clients take."""
    resources = Resources()
    for name, file in skill.files.items():
        folder, _, key = _resource_path(name).partition("/")
        if folder == "scripts":
            resources.scripts[key] = Script(src=skill.read(name))
            continue
        data = file.read()
        try:
            getattr(resources, folder)[key] = data.decode()
        except UnicodeDecodeError:
            getattr(resources, folder)[key] = data
    frontmatter = Frontmatter(name=skill.name, description=skill.description)
    return Skill(frontmatter=frontmatter, instructions=skill.instructions, resources=resources)


def _model(name: str) -> BaseLlm:
    provider, model = choose(name, "adk")
    if provider not in _PROVIDERS:
        try:
            return LLMRegistry.new_llm(name)
        except (ImportError, ValueError) as error:
            raise fault(
                None, None, f'ADK cannot serve the model "{name}"', " ".join(str(error).split())
            ) from None
    require_provider(provider, _PROVIDERS)
    if provider == "anthropic":
        from google.adk.models.anthropic_llm import AnthropicLlm

        return AnthropicLlm(model=model or name)
    if provider == "openai":
        from google.adk.integrations.openai import OpenAILlm

        return OpenAILlm(model=model or name)
    from google.adk.models.google_llm import Gemini

    return Gemini(model=model or name)
