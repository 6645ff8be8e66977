"""The rules for a skill's fields and size, as they are once it is resolved."""

from collections.abc import Iterator
from functools import cache

from skillgen.commands.bundle.plugin_names import RESERVED_SKILL
from skillgen.commands.lint.rules import Hit
from skillgen.emitter.describe import body_tokens, describe, on_one_line
from skillgen.limits import COMPATIBILITY_CHARS, DESCRIPTION_CHARS
from skillgen.model.fields import CLAUDE_KEYS, SPEC_KEYS
from skillgen.model.skill import LAYOUT_KEYS, SkillTemplate

_KNOWN_KEYS = (*LAYOUT_KEYS, *SPEC_KEYS, *CLAUDE_KEYS)
_BODY_LINES = 500
_BODY_TOKENS = 5000
_REFUSED = "ADK and Agent Framework refuse the skill"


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
    from difflib import get_close_matches

    return next(iter(get_close_matches(key.lower()[:200], _KNOWN_KEYS, 1, 0.85)), None)
