"""Which skills are active, and which tools they leave an agent."""

from collections.abc import Iterable, Sequence
from typing import Literal

from skillgen_agents.catalog import SkillEntry

Combine = Literal["union", "intersection"]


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
