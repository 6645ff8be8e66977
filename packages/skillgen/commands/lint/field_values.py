"""Finds near misses of Claude Code's tools and field values, which it ignores without a word."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from skillgen.commands.lint.rules import Hit
from skillgen.model.fields import FLAG_KEYS
from skillgen.model.pack import TAG, Draft
from skillgen.model.skill import SkillTemplate
from skillgen.model.tool_list import split_tools
from skillgen.yaml.reader import as_flag

_TOOLS = (
    *("Agent", "AskUserQuestion", "Bash", "BashOutput", "CronCreate", "CronDelete", "CronList", "Edit"),
    *("EnterPlanMode", "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "KillShell", "LS"),
    *("LSP", "Monitor", "MultiEdit", "NotebookEdit", "NotebookRead", "PowerShell", "Read", "SendMessage"),
    *("Skill", "SlashCommand", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop"),
    *("TaskUpdate", "TeamCreate", "TeamDelete", "TodoRead", "TodoWrite", "ToolSearch", "WebFetch"),
    *("WebSearch", "Write"),
)
_CHOICES = {
    "context": ("fork", "inline"),
    "effort": ("low", "medium", "high", "xhigh", "max"),
    "shell": ("bash", "powershell"),
    **dict.fromkeys(FLAG_KEYS, ("true", "false")),
}
# These also take names of the user's own, so only a near miss is a mistake.
_USUAL = {"model": ("haiku", "sonnet", "opus", "inherit"), "agent": ("Explore", "Plan", "general-purpose")}


def misspelt_values(skill: SkillTemplate, draft: Draft) -> Iterator[Hit]:
    """The finished skill is checked. Of the files that made it, the one that holds the word is named."""
    for key, word, hit in _misspelt(skill):
        if (at := draft.source.find(word.encode())) >= 0:
            yield hit._replace(line=draft.head.values.line(key) or draft.source.count(b"\n", 0, at) + 1)
        elif draft.templated and TAG.search(str(draft.head.values.get(key, ""))):
            yield hit._replace(line=draft.head.values.line(key))


def _misspelt(skill: SkillTemplate) -> Iterator[tuple[str, str, Hit]]:
    denied = skill.fields.get("disallowed-tools")
    tools = {
        "allowed-tools": skill.allowed_tools or (),
        "disallowed-tools": split_tools(map(str, denied if isinstance(denied, list) else [denied or ""])),
    }
    for key, listed in tools.items():
        for name in (tool.partition("(")[0].strip() for tool in listed):
            if meant := _near_miss(name, _TOOLS):
                message = f'Claude Code has no tool "{name}"'
                yield key, name, Hit("misspelt-tool", None, message, f'did you mean "{meant}"?')
    for key, value in skill.fields.items():
        if not isinstance(value, str) or not value or (key in FLAG_KEYS and as_flag(value) is not None):
            continue
        meant = _near_miss(value, _CHOICES.get(key) or _USUAL.get(key, ()))
        if meant or (key in _CHOICES and value not in _CHOICES[key] and not value.isdigit()):
            fix = f'did you mean "{meant}"?' if meant else f"write one of {', '.join(_CHOICES[key])}"
            yield key, value, Hit("misspelt-value", None, f'Claude Code does not know {key} "{value}"', fix)


@cache
def _near_miss(word: str, known: tuple[str, ...]) -> str | None:
    if not known or word in known:
        return None
    folded = {name.casefold(): name for name in known}
    return next((folded[it] for it in get_close_matches(word.casefold()[:100], folded, 1, 0.75)), None)
