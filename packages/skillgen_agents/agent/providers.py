"""Which provider serves a model name, and whether its package and credentials are there."""

import os
import re
from collections.abc import Mapping

from skillgen.errors import fault, suggest
from skillgen_agents.extras import is_installed

_FAMILIES = {"openai": r"gpt-|o\d", "anthropic": "claude-", "gemini": "gemini-"}
_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "azure": ("AZURE_OPENAI_API_KEY",),
    "gemini": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "openai": ("OPENAI_API_KEY",),
}
_VERTEX_SWITCHES = ("GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_GENAI_USE_VERTEXAI")


def choose(name: str | None, default: str) -> tuple[str, str | None]:
    """The provider and the model: from `provider/model`, or from a well-known family such as `gpt-`."""
    if match := re.fullmatch("([a-z_]+)/(.+)", name or ""):
        return match[1], match[2]
    families = (provider for provider, start in _FAMILIES.items() if re.match(start, name or ""))
    return next(families, default), name


def require_provider(provider: str, modules: Mapping[str, str]) -> None:
    """`modules` names the module that each of a backend's providers needs."""
    if provider not in modules:
        other = "For an OpenAI-compatible server, write openai/MODEL and set OPENAI_BASE_URL"
        fix = f"{suggest(provider, modules)}. {other}"
        raise fault(None, None, f'this backend has no model provider "{provider}"', fix)
    if not is_installed(modules[provider]):
        package = re.sub("[._]", "-", modules[provider])
        raise fault(
            None, None, f"{provider} models need the package {package}", f"run: pip install {package}"
        )
    # Vertex AI signs in with the machine's Google credentials instead of a key.
    on_vertex = provider == "gemini" and any(
        os.environ.get(name, "").lower() in ("1", "true") for name in _VERTEX_SWITCHES
    )
    if provider in _KEYS and not on_vertex and not api_key(provider):
        fix = f"set {' or '.join(_KEYS[provider])} in the environment"
        raise fault(None, None, f"there is no API key for {provider} models", fix)


def api_key(provider: str) -> str | None:
    return next(filter(None, map(os.environ.get, _KEYS[provider])), None)
