"""Google ADK: each skill is an `LlmAgent` behind an `AgentTool`."""

import re
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LLMRegistry
from google.adk.runners import InMemoryRunner
from google.adk.skills.models import Frontmatter, Resources, Script, Skill
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.skill_toolset import SkillDiscoveryMode, SkillToolset
from google.genai import types

from skillgen.errors import fault
from skillgen_agents.agent.functions import Functions
from skillgen_agents.agent.plan import Plan, SkillAgent
from skillgen_agents.agent.providers import choose, require_provider

_PROVIDERS = {"gemini": "google.genai", "openai": "openai", "anthropic": "anthropic"}
_READER = "load_skill_resource"
_RESOURCE_FOLDERS = ("references/", "assets/", "scripts/")


def build(plan: Plan, functions: Functions, model: BaseLlm | str | None) -> LlmAgent:
    llm = model if isinstance(model, BaseLlm) else _model(model or LlmAgent.DEFAULT_MODEL)
    tools: dict[str, BaseTool] = {name: FunctionTool(function) for name, function in functions.items()}
    for skill in plan.skills:
        held: list[Any] = [tools[name] for name in skill.allowed_tools]
        if skill.folder:
            held.append(SkillToolset([_native(skill)], discovery_mode=SkillDiscoveryMode.EAGER))
        tool = tools[skill.name] = AgentTool(
            _agent(skill.name, skill.prompt(_READER), llm, held, skill.description)
        )
        # Instructions call the tool by the skill's name; Gemini takes hyphens, but no leading digit.
        tool.name = re.sub(r"^(?=\d)", "_", skill.name)
    spec = plan.spec
    return _agent(spec.name, spec.instructions, llm, [tools[tool.name] for tool in spec.tools])


async def ask(agent: LlmAgent, prompt: str) -> str:
    answer = ""
    async with InMemoryRunner(agent) as runner:
        session = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")
        message = types.Content(role="user", parts=[types.Part(text=prompt)])
        events = runner.run_async(user_id="user", session_id=session.id, new_message=message)
        for event in [event async for event in events]:
            if event.error_code:
                raise RuntimeError(event.error_message or event.error_code)
            if event.is_final_response() and event.content:
                answer = "".join(part.text or "" for part in event.content.parts or () if not part.thought)
    return answer


def _agent(name: str, prompt: str, llm: BaseLlm, tools: list[Any], description: str = "") -> LlmAgent:
    return LlmAgent(
        # ADK wants an identifier other than "user".
        name=re.sub(r"\W|^(?=\d|user$)", "_", name, flags=re.ASCII),
        description=description,
        model=llm,
        # ADK would take {braces} in a plain string for session variables.
        instruction=lambda _: prompt,
        tools=tools,
        before_tool_callback=_reach_any_file,
        on_tool_error_callback=_tell_the_model,
    )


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
