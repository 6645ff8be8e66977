"""The rules for a skill's fields and size, as they are once it is resolved."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from skillgen.emitter.emit import body_tokens, describe
from skillgen.limits import COMPATIBILITY_CHARS, DESCRIPTION_CHARS
from skillgen.linting.rules import Hit
from skillgen.markdown.text import on_one_line
from skillgen.model.names import RESERVED_SKILL
from skillgen.model.pack import TAG, Draft
from skillgen.model.skill import CLAUDE_KEYS, FLAG_KEYS, LAYOUT_KEYS, SPEC_KEYS, SkillTemplate, split_tools
from skillgen.yaml.reader import as_flag

_KNOWN_KEYS = (*LAYOUT_KEYS, *SPEC_KEYS, *CLAUDE_KEYS)
_BODY_LINES = 500
_BODY_TOKENS = 5000
_REFUSED = "ADK and Agent Framework refuse the skill"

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


def description(skill: SkillTemplate) -> Iterator[Hit]:
    line, text = skill.line("description"), describe(skill)
    if not skill.description:
        message = "it has no description, so an agent cannot tell when to load it"
        yield Hit("no-description", line, message, "add one that says what it does, and when to use it")
    if (length := len(on_one_line(text))) > DESCRIPTION_CHARS:
        message = f"the description has {length:,} characters, over {DESCRIPTION_CHARS:,}: {_REFUSED}"
        yield Hit("long-description", line, message, "move the detail into the body")
    if "<" in text or ">" in text:
        yield Hit("upload", line, 'claude.ai refuses "<" and ">" in a description', "reword it to upload it")


def name(skill: SkillTemplate) -> Iterator[Hit]:
    if skill.id == RESERVED_SKILL:
        yield Hit(
            "reserved-name", skill.line("name"), f'Claude Code reserves "{skill.id}"', "rename the skill"
        )
    if "claude" in skill.id or "anthropic" in skill.id:
        message = 'claude.ai refuses a name that holds "claude" or "anthropic"'
        yield Hit("upload", skill.line("name"), message, "rename the skill to upload it")


def other_fields(skill: SkillTemplate) -> Iterator[Hit]:
    for key, value in skill.fields.items():
        line = skill.line(key)
        if key in SPEC_KEYS and not isinstance(value, dict if key == "metadata" else str):
            kind = "a mapping" if key == "metadata" else "text"
            yield Hit(
                "wrong-type", line, f'ADK refuses the skill unless "{key}" is {kind}', f"make it {kind}"
            )
        elif key == "compatibility" and len(str(value)) > COMPATIBILITY_CHARS:
            message = f'"compatibility" is over {COMPATIBILITY_CHARS} characters: {_REFUSED}'
            yield Hit("long-compatibility", line, message, "shorten it")
        elif key == "metadata" and not all(isinstance(item, str) for item in value.values()):
            message = 'the spec wants "metadata" to map text to text'
            yield Hit("outside-spec", line, message, "give each key one piece of text")
        elif key not in _KNOWN_KEYS and (meant := _misspelling_of(key)):
            yield Hit("misspelt-field", line, f'clients ignore the field "{key}"', f'did you mean "{meant}"?')
        elif key not in _KNOWN_KEYS:
            message = f'the field "{key}" is not in the spec, whose validator refuses it'
            yield Hit("outside-spec", line, message, 'move it under "metadata:"')
    if any(" " in tool for tool in skill.allowed_tools or ()):
        message = "Strands splits a tool at a space inside its parentheses"
        yield Hit("tool-with-space", skill.line("allowed-tools"), message, "no spelling suits every client")


def size(skill: SkillTemplate) -> Iterator[Hit]:
    lines, tokens = skill.content.count("\n"), body_tokens(skill)
    if lines > _BODY_LINES or tokens > _BODY_TOKENS:
        message = (
            f"the body has {lines:,} lines and about {tokens:,} tokens; "
            f"the spec advises under {_BODY_LINES} and {_BODY_TOKENS:,}"
        )
        yield Hit("long-body", 1, message, "move detail into files beside it, and link to them")


@cache
def _misspelling_of(key: str) -> str | None:
    """Stricter than a suggestion in an error, since most unknown keys are meant."""
    return next(iter(get_close_matches(key.lower()[:200], _KNOWN_KEYS, 1, 0.85)), None)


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
