"""The optional extras, and the message for one that is not installed."""

from importlib.util import find_spec

from skillgen.errors import Problem, SkillgenError

_MODULES = {
    "adk": "google.adk",
    "agent-framework": "agent_framework",
    "claude": "claude_agent_sdk",
    "mcp": "mcp",
    "strands": "strands",
}


def is_installed(module: str) -> bool:
    """Tell whether a module could be imported, without paying for the import."""
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # find_spec imports the parents of a dotted name
        return False


def require(extra: str) -> None:
    """Raise an error with the install command unless the extra's SDK is there."""
    if not is_installed(_MODULES[extra]):
        cause = f'the "{extra}" extra is not installed (no module {_MODULES[extra]})'
        fix = f'in your clone of skillgen, run: pip install ".[{extra}]"'
        raise SkillgenError(Problem(None, None, cause, fix))
