"""The words in which skills are shown to a model, the same for every adapter."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from attrs import Factory, frozen

from skillgen.errors import SkillgenError
from skillgen_agents.catalog import LoadedSkill, SkillEntry

ROWS_PER_PAGE = 50
_SUMMARY_CHARS = 300


Metadata = Mapping[str, Any]


@frozen
class ToolResult:
    """`str()` of it is for the model; `metadata` is for the host, to keep beside the text."""

    text: str
    metadata: Metadata = Factory(dict)
    is_error: bool = False

    @classmethod
    def of_error(cls, error: SkillgenError) -> "ToolResult":
        return cls(f"Error: {error}", is_error=True)

    def __str__(self) -> str:
        return self.text


def summary(entry: SkillEntry, length: int = _SUMMARY_CHARS) -> str:
    """The description on one line, so that it cannot pass for another row."""
    line = " ".join(entry.description.split())
    return line if len(line) <= length else f"{line[: length - 3].rstrip()}..."


def skill_rows(entries: Iterable[SkillEntry]) -> str:
    return "\n".join(f"- {entry.name}: {summary(entry)}" for entry in entries)


def more(advice: str, offset: int) -> str:
    return f"\n[{advice} with offset={offset}]"


def instructions(skill: LoadedSkill) -> str:
    """The body, then where the skill's files are."""
    parts = [f"Skill: {skill.entry.name}", skill.body]
    if skill.files:
        names = list(skill.files)
        place = f" in {skill.entry.path}" if skill.entry.path else ""
        rows = [f"Files{place} (use the read_file action):", *(f"- {name}" for name in names[:ROWS_PER_PAGE])]
        if len(names) > ROWS_PER_PAGE:
            rows.append(f'[{len(names) - ROWS_PER_PAGE:,} more: read_file on "." or a folder lists them]')
        parts.append("\n".join(rows))
    return "\n\n".join(parts)


def prompt_listing(entries: Iterable[SkillEntry]) -> str:
    """The skills as XML for a system prompt."""
    rows = (
        f"<skill><name>{entry.name}</name>"
        f"<description>{escape(entry.description, quote=False)}</description></skill>"
        for entry in entries
    )
    return "\n".join(["<available_skills>", *rows, "</available_skills>"])
