"""Puts emitted skills to work in agent SDKs. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgen_agents.agent.build import build_agent
    from skillgen_agents.agent.load import load_agent
    from skillgen_agents.agent.spec import AgentSpec, ClaudeSettings, FunctionTool, SkillTool, Subagent
    from skillgen_agents.catalog import Catalog, SkillLoadError
    from skillgen_agents.loader import SkillLoader

__all__ = [
    "AgentSpec",
    "Catalog",
    "ClaudeSettings",
    "FunctionTool",
    "SkillLoadError",
    "SkillLoader",
    "SkillTool",
    "Subagent",
    "build_agent",
    "load_agent",
]

_MODULES = {
    **dict.fromkeys(["AgentSpec", "ClaudeSettings", "FunctionTool", "SkillTool", "Subagent"], "agent.spec"),
    **dict.fromkeys(["Catalog", "SkillLoadError"], "catalog"),
    "SkillLoader": "loader",
    "build_agent": "agent.build",
    "load_agent": "agent.load",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
