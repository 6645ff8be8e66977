"""Mends frontmatter in which prose was typed as if YAML had no syntax."""

import re
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.text.slips import explained, is_cut_at_hash
from skillgen.text.yaml_reader import Map, Plain, YamlSyntaxError, read_yaml
from skillgen.text.yaml_writer import quoted

_PROSE_KEYS = ("description", "when_to_use", "title", "compatibility", "argument-hint")
_KEY = r"([\w.-]+):(?=\s|\Z)"


def read_repaired(text: str, path: str, first_line: int, repairs: list[tuple[int, str]]) -> tuple[str, Any]:
    """The text, with broken values quoted, and what it then reads as. Notes each repair in `repairs`."""
    try:
        values = read_yaml(text, path, first_line)
        if not (
            isinstance(values, Map)
            and any(_misread(values, key, text) for key in values if key in _PROSE_KEYS)
        ):
            return text, values
    except YamlSyntaxError:
        pass
    mended, lined_up, line = [], [], first_line
    for part in re.split(r"(?m)^(?=[\w.-]+:(?:\s|\Z))", text):
        new = _mend(part, path)
        if new != part:
            repairs.append(
                (line, f'quoted the value of "{part.partition(":")[0]}", which YAML would misread')
            )
        mended.append(new)
        lined_up.append(new + "\n" * (part.count("\n") - new.count("\n")))
        line += part.count("\n")
    # Read first with the file's own line numbers, for the sake of any fault that remains.
    try:
        read_yaml("".join(lined_up), path, first_line)
    except YamlSyntaxError as error:
        raise explained(error, text, path, first_line) from None
    text = "".join(mended)
    return text, read_yaml(text, path, first_line)


def _misread(values: Map, key: str, text: str) -> bool:
    """Whether valid YAML gives a prose field something other than the words that were typed."""
    if key not in values.spans or values.flow:
        return False
    value, (_, start, end) = values[key], values.spans[key]
    if isinstance(value, Plain):
        starts_with_anchor = values.aliased and key == "description" and _is_anchor(text, start, end)
        return starts_with_anchor or is_cut_at_hash(values, key, text)
    if key != "description" or isinstance(value, str):
        return False
    # An overlay's {add: ...} is a mistake to report, not prose.
    return not (isinstance(value, Map) and value.keys() & {"add", "remove"})


def _is_anchor(text: str, start: int, end: int) -> bool:
    anchor = re.match(r"description:\s+&(\S+)", text[start:end])
    return bool(anchor and f"*{anchor[1]}" not in text)


def _mend(part: str, path: str) -> str:
    """One top-level entry, quoted if it does not read right alone."""
    match = re.match(_KEY, part)
    if not match:
        return part
    key, rest = match[1], part[match.end() :]
    if _reads_right(part, key, path):
        return part
    first, *others = rest.split("\n")
    if key not in _PROSE_KEYS and not first.strip():
        return re.sub(rf"(?m)^( +(?:- +)?){_KEY}(.+)", lambda line: _mend_nested(line, path), part)
    lines = [first, *(line for line in others if not line.startswith("#"))]
    is_block = re.fullmatch(r"\s*[|>][-+0-9]*\s*", first)
    # Anything at the margin, or a key under a field that is not prose, may be a mistyped field.
    stray = rf"\S|\s+{_KEY}" if key not in _PROSE_KEYS else r"\S|\s+(?:name|[a-z]+(?:-[a-z]+)+):\s"
    is_open_list = key not in _PROSE_KEYS and rest.count("[") + rest.count("{") > rest.count(
        "]"
    ) + rest.count("}")
    if is_block or is_open_list or any(re.match(stray, line) for line in lines[1:]):
        return part
    words = " ".join(filter(None, map(_without_comment, lines)))
    comments = "".join(f"{line}\n" for line in others if line.startswith("#"))
    return f"{key}: {quoted(words)}\n{comments}"


def _mend_nested(line: re.Match[str], path: str) -> str:
    indent, key, rest = line.groups()
    if rest.lstrip()[:1] in "\"'[{" or _reads_right(f"{key}:{rest}\n", "", path):
        return line[0]
    return f"{indent}{key}: {quoted(_without_comment(rest))}"


def _reads_right(part: str, key: str, path: str) -> bool:
    try:
        values = read_yaml(part, path)
    except YamlSyntaxError:
        # An alias to another entry cannot be judged alone.
        return bool(re.search(r"(?m)(?:[:-]) +\*[\w-]+ *$", part))
    except SkillgenError:  # A repeated key or a broken limit: reading the whole reports it, with its line.
        return True
    return not (key in _PROSE_KEYS and isinstance(values, Map) and _misread(values, key, part))


def _without_comment(line: str) -> str:
    return re.split(r"\s#(?:\s|\Z)", line, maxsplit=1)[0].strip()
