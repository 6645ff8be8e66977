"""Hands a valid agent to its backend."""

import asyncio
from importlib import import_module
from types import ModuleType
from typing import Any

from skillgen.errors import SkillgenError, fault
from skillgen_agents.agent.functions import import_functions
from skillgen_agents.agent.load import no_adapter, validate
from skillgen_agents.agent.spec import BACKENDS, AgentSpec, Plan
from skillgen_agents.extras import require


def build_agent(spec: AgentSpec, model: Any = None) -> Any:
    """The SDK's own agent; for Claude, its `ClaudeAgentOptions`.

    `model` replaces the file's: a name, or the SDK's own model object. This imports the agent's functions.
    """
    if not isinstance(spec, AgentSpec):
        raise TypeError(f"build_agent takes the AgentSpec that load_agent returns, not {type(spec).__name__}")
    plan = validate(spec)
    # `load_agent` has given the warnings of a file.
    if spec.file is None:
        plan.warn()
    return _build(plan, model)


def run_turn(plan: Plan, prompt: str, model: str | None = None) -> str:
    """The agent's answer to one prompt."""
    try:
        agent = _build(plan, model)
        return str(asyncio.run(_backend(plan.spec).ask(agent, prompt)))
    except SkillgenError:
        raise
    except Exception as error:  # Each provider has exceptions of its own.
        cause = f"the run failed: {type(error).__name__}: {error}"
        fix = "check the model's name, your credentials and the network; --verbose shows the SDK's log"
        raise fault(plan.spec.file, None, cause, fix) from error


def _build(plan: Plan, model: Any) -> Any:
    backend = _backend(plan.spec)
    return backend.build(plan, import_functions(plan.spec), plan.spec.model if model is None else model)


def _backend(spec: AgentSpec) -> ModuleType:
    if spec.backend not in BACKENDS:
        raise SkillgenError(no_adapter(spec))
    backend = BACKENDS[spec.backend]
    require(backend.extra)
    return import_module(f"skillgen_agents.agent.backends.{backend.module}")
