"""The names that Claude Code keeps for itself, as seen by running version 2.1.358."""

import re

# `plugin marketplace add` refuses these.
_MARKETPLACES = frozenset(
    [
        *("agent-skills", "builtin", "financial-services-plugins", "first-party-plugins", "healthcare"),
        *("inline", "knowledge-work-plugins", "life-sciences", "skills-dir", "synced"),
    ]
)
# `plugin validate` or `plugin marketplace add` refuses these.
_ANTHROPICS_OWN = re.compile(
    r"^(?:claude|anthropics?)(?:-|$)|^(?:cc-plugin|claudeai)-"
    r"|^(?:claude|anthropic)(?:marketplace|plugins|director(?:y|ies))"
    r"|official-?(?:claude|anthropic)|(?:claude|anthropic)-?official"
)
RESERVED_SKILL = "synced"


def is_reserved(name: str) -> bool:
    """A bundle gives its plugin and its marketplace one name, so the rules for both apply."""
    return name in _MARKETPLACES or bool(_ANTHROPICS_OWN.search(name))


def reads_as_anthropics(name: str) -> bool:
    """Such a plugin installs, but fails `plugin validate --strict`."""
    return not {"claude", "anthropic"}.isdisjoint(name.split("-"))
