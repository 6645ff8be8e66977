"""Repairs frontmatter in which prose was typed as if YAML had no syntax."""

import re
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.yaml.error_hints import explained, is_cut_at_hash
from skillgen.yaml.quote_value import KEY, PROSE_KEYS, quote_value, with_pairs_joined
from skillgen.yaml.reader import Map, Plain, YamlSyntaxError, read_yaml


def read_repaired(text: str, path: str, first_line: int, repairs: list[tuple[int, str]]) -> tuple[str, Any]:
    """The text, with broken values quoted, and what it then reads as. Notes each repair in `repairs`."""
    try:
        values = read_yaml(text, path, first_line)
        if not (
            isinstance(values, Map)
            and any(_misread(values, key, text) for key in values if key in PROSE_KEYS)
        ):
            return text, values
    except YamlSyntaxError:
        pass
    parts, padded, line = [], [], first_line
    for part in re.split(r"(?m)^(?=[\w.-]+:(?:\s|\Z))", text):
        new = _repair_entry(part, path)
        if new != part:
            repairs.append(
                (line, f'quoted the value of "{part.partition(":")[0]}", which YAML would misread')
            )
        parts.append(new)
        padded.append(new + "\n" * (part.count("\n") - new.count("\n")))
        line += part.count("\n")
    # A repair can join lines. The padded text keeps the file's line numbers for any error that remains.
    try:
        read_yaml("".join(padded), path, first_line)
    except YamlSyntaxError as error:
        raise explained(error, text, path, first_line) from None
    text = "".join(parts)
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


def _repair_entry(part: str, path: str) -> str:
    """One top-level entry, repaired if it does not read right alone."""
    match = re.match(KEY, part)
    if not match or _reads_right(part, match[1], path):
        return part
    if (joined := with_pairs_joined(part)) != part and _reads_right(joined, match[1], path):
        return joined
    return quote_value(match[1], joined[match.end() :]) or part


def _reads_right(part: str, key: str, path: str) -> bool:
    try:
        values = read_yaml(part, path)
    except YamlSyntaxError:
        # An alias to another entry cannot be judged alone.
        return bool(re.search(r"(?m)[:-] +\*[\w-]+ *$", part))
    except SkillgenError:  # A repeated key or a broken limit: reading the whole reports it, with its line.
        return True
    return not (key in PROSE_KEYS and isinstance(values, Map) and _misread(values, key, part))
