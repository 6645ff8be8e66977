"""Strands: each skill is a tool that starts an `Agent` of its own."""

import os
from typing import Any

from strands import Agent, AgentSkills, Skill, tool
from strands.models import BedrockModel, Model

from skillgen.errors import fault
from skillgen_agents.agent.functions import Functions
from skillgen_agents.agent.providers import choose, require_provider
from skillgen_agents.agent.spec import Plan, SkillAgent

_PROVIDERS = {"bedrock": "boto3", "openai": "openai", "anthropic": "anthropic", "gemini": "google.genai"}
# Anthropic's API has no default.
_MAX_TOKENS = 8192


def build(plan: Plan, functions: Functions, model: Model | str | None) -> Agent:
    llm = _model(model) if model is None or isinstance(model, str) else model
    tools: dict[str, Any] = {name: tool(typed_input=True)(function) for name, function in functions.items()}
    for skill in plan.skills:
        tools[skill.name] = _skill_tool(skill, llm, [tools[name] for name in skill.allowed_tools])
    spec = plan.spec
    held = [tools[each.name] for each in spec.tools]
    return Agent(llm, name=spec.name, system_prompt=spec.instructions, tools=held, callback_handler=None)


async def ask(agent: Agent, prompt: str) -> str:
    return str(await agent.invoke_async(prompt)).removesuffix("\n")


def _skill_tool(skill: SkillAgent, llm: Model, allowed: list[Any]) -> Any:
    # Strands' loader has no way to read a skill's files.
    @tool
    def read_skill_resource(resource_name: str) -> str:
        """Read one of the skill's files.

        Args:
            resource_name: Its path inside the skill's folder.
        """
        return skill.read(resource_name)

    # `Agent.as_tool` would refuse the second of two parallel calls, so each call gets a new agent.
    @tool(name=skill.name, description=skill.description)
    async def run(task: str) -> str:
        """Run the skill.

        Args:
            task: What to do, with all the facts that it needs.
        """
        native = Skill(name=skill.name, description=skill.description, instructions=skill.instructions)
        agent = Agent(
            llm,
            name=skill.name,
            system_prompt=skill.prompt(read_skill_resource.tool_name),
            tools=[*allowed, read_skill_resource] if skill.folder else [*allowed],
            plugins=[AgentSkills([native])] if skill.folder else [],
            callback_handler=None,
        )
        return await ask(agent, task)

    return run


def _model(name: str | None) -> Model:
    provider, model = choose(name, "bedrock")
    require_provider(provider, _PROVIDERS)
    if provider == "bedrock" or model is None:
        return _bedrock(model)
    if provider == "anthropic":
        from strands.models.anthropic import AnthropicModel

        return AnthropicModel(model_id=model, max_tokens=_MAX_TOKENS)
    if provider == "openai":
        from strands.models.openai import OpenAIModel

        return OpenAIModel(model_id=model)
    from strands.models.gemini import GeminiModel

    return GeminiModel(model_id=model)


def _bedrock(model: str | None) -> Model:
    import boto3  # type: ignore[import-untyped]

    session = boto3.Session()
    if not os.environ.get("AWS_BEARER_TOKEN_BEDROCK") and session.get_credentials() is None:
        fix = "set AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        raise fault(None, None, "there are no AWS credentials for Bedrock models", fix)
    return BedrockModel(boto_session=session, model_id=model) if model else BedrockModel(boto_session=session)
