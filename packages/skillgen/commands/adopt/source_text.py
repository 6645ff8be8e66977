"""Changes the text of the user's own overlay or template, leaving its comments and Jinja as typed."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from skillgen.commands.adopt.merge import lines_of, merge
from skillgen.errors import ConflictError, Problem
from skillgen.model.pack import TAG
from skillgen.templating.literal import literal

_RAW_TEXT = re.compile(r"\{% raw %\}.*?\{% endraw %\}")
_OPENS = re.compile(r"\{%[-+]?\s*(?:if|for|raw|macro|call|filter|with|block)\b")
_CLOSES = re.compile(r"\{%[-+]?\s*end")


class TemplateLineError(ConflictError):
    """The edit would change a line that holds Jinja, which only the user can do safely."""


def escaped(value: Any) -> Any:
    """A value that Jinja renders as it stands."""
    if isinstance(value, str):
        return value if (text := literal(value)) == value else text
    if isinstance(value, Mapping):
        return {key: escaped(item) for key, item in value.items()}
    has_tag = isinstance(value, list | tuple) and any(escaped(item) != item for item in value)
    return [escaped(item) for item in value] if has_tag else value


def apply_to_template(source: str, rendered: str, wanted: str) -> str:
    """The template `source`, changed as `rendered` was changed into `wanted`.

    Where the change meets Jinja, the result loses it. Call `check_jinja_kept` before saving.
    """
    before, after = _stretches(escaped(rendered)), _stretches(escaped(wanted))
    typed = _stretches(source)
    # A merge takes moved lines for new ones, so each section gets its Jinja back by itself first.
    for key in before.keys() & after.keys() & typed.keys():
        if len(_OPENS.findall(typed[key])) == len(_CLOSES.findall(typed[key])):
            after[key], before[key] = _stretch(before[key], after[key], typed[key]), typed[key]
    merged = _merged("".join(before.values()), "".join(after.values()), source)
    return _with_moved_lines(merged, escaped(rendered), source)


def check_jinja_kept(path: str, source: str, changed: str, unrendered: Iterable[str]) -> None:
    """Raises unless `changed` still has each line of `source` that holds a tag or is not in its output."""
    lines = [line.strip() for line in source.split("\n")]
    protected = Counter(line for line in lines if TAG.search(_RAW_TEXT.sub("", line))) | Counter(unrendered)
    lost = protected - Counter(line.strip() for line in changed.split("\n"))
    # A line that only disappears with the statement around it is not the one to name.
    numbers = sorted(
        (not re.sub(r"\{%.*?%\}", "", line) or not TAG.search(line), number)
        for number, line in enumerate(lines, 1)
        if line in lost
    )
    if numbers:
        cause = "the edit would change this line, which holds or depends on Jinja"
        fix = "make the edit in this file, then run `skillgen emit --force`, which saves the edited copy"
        raise TemplateLineError(Problem(path, numbers[0][1], cause, fix))


def unrendered_lines(source: str, rendered: str) -> Iterable[str]:
    """The lines of a template that are not in its output, such as those of a branch that was not taken."""
    typed, shown = (
        Counter(filter(None, map(str.strip, it.split("\n")))) for it in (source, escaped(rendered))
    )
    return (line for line in (typed - shown).elements() if not _RAW_TEXT.search(line))


def _stretch(rendered: str, wanted: str, source: str) -> str:
    """Statements leave blank lines behind, so an append is placed without looking at those."""
    rendered, wanted = rendered.lstrip("\n"), wanted.lstrip("\n")
    if rendered == wanted:
        return source
    if not (old := rendered.rstrip()):
        return source + wanted
    if wanted.startswith(f"{old}\n"):
        return source.rstrip() + wanted[len(old) :]
    return _merged(rendered, wanted, source)


def _with_moved_lines(text: str, rendered: str, source: str) -> str:
    """Gives its variables back to a line that came to stand under another heading."""
    lines, outputs, typed_lines = lines_of(text), lines_of(rendered), lines_of(source)
    for typed in typed_lines:
        words = re.split(r"\{\{.*?\}\}", typed)
        if len(words) > 1 and "{%" not in typed and typed not in lines and "".join(words).strip():
            found = [line for line in outputs if line.startswith(words[0]) and line.endswith(words[-1])]
            found = [line for line in found if line not in typed_lines]
            if len(found) == 1 and lines.count(found[0]) == 1:
                lines[lines.index(found[0])] = typed
    return "".join(lines)


def _stretches(text: str) -> dict[tuple[str, int], str]:
    """The text, cut at what looks like a heading. A wrong cut only makes the alignment worse."""
    found, seen = {}, Counter[str]()
    for stretch in re.split(r"(?m)^(?=#+ )", text):
        heading = stretch.partition("\n")[0].lstrip("#") if stretch.startswith("#") else ""
        seen[heading] += 1
        found[heading, seen[heading]] = stretch
    return found


def _merged(rendered: str, wanted: str, source: str) -> str:
    return "".join(merge(lines_of(rendered), lines_of(wanted), lines_of(source), _settled) or ())


def _settled(rendered: list[str], wanted: list[str], source: list[str]) -> list[str]:
    """Lines that Jinja made and the user changed. They keep their source if the user only added to them."""
    old = [line.split() for line in rendered if line.strip()]
    filled = [index for index, line in enumerate(wanted) if line.strip()][: len(old)]
    if [wanted[index].split() for index in filled] != old:
        return wanted
    added = wanted[filled[-1] + 1 :] if filled else wanted
    return source + added if "".join(added).strip() else source
