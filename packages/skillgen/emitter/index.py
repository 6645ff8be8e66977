"""The text of the index, which tells an agent which skill to read for which task."""

import re
import textwrap
from collections.abc import Iterable, Mapping

COMMANDS = {"test_command": "Test", "lint_command": "Lint", "typecheck_command": "Type check"}
"""The variables that are shown on top, with their labels."""
_SUMMARY_CHARS = 160
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?]) +(?=[A-Z])|(?<=[\u3002])")
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""With those that end a line, or turn its direction."""
_SAYS_WHEN = re.compile(r"(?:Use|Load|Read)\b.{0,20}?\b(?:when|whenever|for|before|after|if)\b")


def index_text(commands: Iterable[tuple[str, str]], descriptions: Mapping[str, str]) -> str:
    """`commands` are variables and their values; `descriptions` are by each skill's folder."""
    by_label: dict[str, dict[str, None]] = {label: {} for label in COMMANDS.values()}
    for name, command in commands:
        by_label[COMMANDS[name]][_as_code(command)] = None
    lines = [f"- {label}: {', '.join(found)}" for label, found in by_label.items() if found]
    parts = ["## Commands", "\n".join(lines)] if lines else []
    if descriptions:
        lines = [f"- {_as_text(f'{key}/SKILL.md: {summary(text)}')}" for key, text in descriptions.items()]
        parts += ["## Skills", "Before you start a task, read each skill that fits it.", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


def summary(description: str) -> str:
    """The first sentence, and the one that says when to use the skill if there is room for it."""
    first, *others = _SENTENCE_END.split(" ".join(description.split()))
    when = next(filter(_SAYS_WHEN.match, others), "")
    text = f"{first} {when}".strip()
    if len(text) > _SUMMARY_CHARS:
        text = when or first
    return text if len(text) <= _SUMMARY_CHARS else (textwrap.wrap(text, _SUMMARY_CHARS - 3)[0] + "...")


def _as_text(text: str) -> str:
    """In these files, agents take `@path` for a file to include, and `<!--` hides what follows."""
    return re.sub(r"[\\@<]", r"\\\g<0>", _visible(text))


def _visible(text: str) -> str:
    """A control character becomes its escape. A NUL would make the user's file binary."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _as_code(command: str) -> str:
    command = _visible(" ".join(command.split("\n")))
    ticks = "`" * (max(map(len, re.findall("`+", command)), default=0) + 1)
    return f"`{command}`" if len(ticks) == 1 else f"{ticks} {command} {ticks}"
