"""Repairs frontmatter in which prose was typed as if YAML had no syntax, or names the mistake."""

import re
from collections.abc import Iterator
from typing import Any

from skillgen.errors import Problem, SkillgenError
from skillgen.yaml.reader import Map, Plain, YamlSyntaxError, read_yaml
from skillgen.yaml.writer import quoted

PROSE_KEYS = ("description", "when_to_use", "title", "compatibility", "argument-hint")
LIST_KEYS = ("allowed-tools", "auto-load-triggers", "preloaded-by", "disallowed-tools", "paths", "arguments")
KEY = r"([\w.-]+):(?=\s|\Z)"

_BLOCK_SCALAR = r"\s*[|>][-+0-9]*\s*(?:#.*)?"
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
# Commas count for nothing inside (parentheses), {{ Jinja }} and {globs}.
_GROUP = r"\((?:[^()]|\([^()]*+\))*+\)|\{\{[^{}]*+\}\}|\{[^{}: ]*+\}"
_ITEM = rf"""\s*+(?:({_QUOTED})\s*+|((?:{_GROUP}|[^][{{}}(),"'])++))(?:,|\Z)"""

_HASH = re.compile(r"[ \t]+#\S")
_WRAPPED_HASH = re.compile(r"(?:[ \t]*+\n)++( ++)#[^\s#]")
_PASTED = [
    (
        r"(?m)^ *(?:- +)?(?:[\w.-]+:|-)?\u00a0",
        "a no-break space (U+00A0) stands where YAML needs a space",
        "retype it",
    ),
    (r"(?m)^[a-z][\w-]*:[^\s/]", "there is no space after the colon", "add one"),
    (
        r"(?m)^ *\{%",
        "Jinja can fill in a field's value, but cannot add or drop a field",
        'move it into a value, or set "layout: verbatim" in pack.yaml',
    ),
    (r"(?m)^```", "a Markdown code fence is not YAML", "remove the ``` lines"),
]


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


def with_pairs_joined(text: str) -> str:
    """JSON spells an emoji as two `\\u` escapes, which YAML refuses."""
    return re.sub(
        r"(?i)\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})",
        lambda pair: bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be"),
        text,
    )


def quote_value(key: str, rest: str) -> str | None:
    """`rest` is all that follows the key's colon, up to the next key."""
    first, *others = rest.split("\n")
    if key not in PROSE_KEYS and not first.strip():
        return "\n".join([f"{key}:{first}", *_quote_lines(others, key in LIST_KEYS)])
    lines = [first, *(line for line in others if not line.startswith("#"))]
    # Anything at the margin, or a key under a field that is not prose, may be a mistyped field.
    stray = r"\S|\s+(?:name|[a-z]+(?:-[a-z]+)+):\s" if key in PROSE_KEYS else rf"\S|\s+{KEY}"
    if re.fullmatch(_BLOCK_SCALAR, first) or any(re.match(stray, line) for line in lines[1:]):
        return None
    words = " ".join(filter(None, map(_without_comment, lines)))
    value = quoted(words) if key in PROSE_KEYS else _quoted_or_list(words, key in LIST_KEYS)
    return value and f"{key}: {value}\n" + "".join(f"{line}\n" for line in others if line.startswith("#"))


def _quoted_or_list(words: str, is_list: bool) -> str | None:
    """What was meant as a list or a mapping never becomes a string."""
    is_bracketed = words.startswith("[") and words.endswith("]")
    if is_bracketed or words[:1] in "\"'":
        items = _items(words[1:-1] if is_bracketed else words)
        if items and (is_bracketed or len(items) > 1):
            return f"[{', '.join(items)}]"
    if not re.match(r"""\[|\{(?!\{|[^{}: ]*\}\S)|["']""", words):
        return quoted(words)
    # Such as `[file] [flags]` and `"Fast" mode`: closed, and then more words.
    is_prose = re.match(rf"(?:\[[^][{{}},]*\]|{_QUOTED}) *[^,\s]", words) and words.count("[") == words.count(
        "]"
    )
    return quoted(words) if is_prose and not is_list else None


def _items(text: str) -> list[str] | None:
    items, position, text = [], 0, text.rstrip()
    while position < len(text):
        if not (item := re.compile(_ITEM).match(text, position)):
            return None
        items.append(item[1] or quoted(item[2].strip()))
        position = item.end()
    return items


def _quote_lines(lines: list[str], is_list: bool) -> list[str]:
    """The one-line values of a nested block. Lines that go on with a value, as in a `|` block, stay."""
    result, value_depth = [], None
    for line in lines:
        depth = len(line) - len(line.lstrip(" "))
        found = re.fullmatch(r"( *- +)(\S.*)" if is_list else rf"( *(?:- +)?(?:{KEY} *)?)(.*)", line)
        if found and line.strip() and (value_depth is None or depth <= value_depth):
            lead, value = found[1], found[found.lastindex or 1]
            is_value = lead.strip() and _without_comment(f" {value}")
            value_depth = (len(lead) - len(lead.lstrip(" -")) if ":" in lead else depth) if is_value else None
            if is_value and not _reads(f"k: {value}\n"):
                line = lead + (_quoted_or_list(_without_comment(value), False) or value)
        result.append(line)
    return result


def _reads(text: str) -> bool:
    try:
        read_yaml(text, "")
    except SkillgenError:
        return bool(re.fullmatch(r"k: \*[\w-]+\s*", text))
    return True


def _without_comment(line: str) -> str:
    return re.split(r"\s#(?:\s|\Z)", line, maxsplit=1)[0].strip()


def explained(error: SkillgenError, text: str, path: str, first_line: int = 1) -> SkillgenError:
    """The error, led by any pasted character in `text` that is likely to be its real cause."""
    found = [(re.search(pattern, text), cause, fix) for pattern, cause, fix in _PASTED]
    hints = [
        Problem(path, first_line + text.count("\n", 0, at.start()), cause, fix)
        for at, cause, fix in found
        if at
    ]
    return SkillgenError(*hints, *error.problems)


def is_cut_at_hash(values: Map, key: str, text: str) -> bool:
    """Whether YAML took the `#12` of `key: Fixes #12` for a comment, on that line or on a wrapped one."""
    value, (_, start, end) = values[key], values.spans[key]
    if not isinstance(value, Plain):
        return False
    if _HASH.match(text, end):
        return True
    # Below any other key, an indented `#word` is more likely an entry that was commented out.
    if values.flow or not (key in PROSE_KEYS or " " in value):
        return False
    key_column = start - text.rfind("\n", 0, start) - 1
    # A line that was dropped stands just below the value's last line, or just below a key with no text.
    after_key = text.find(":", start) + 1
    wrapped = _WRAPPED_HASH.match(text, end) or (key in PROSE_KEYS and _WRAPPED_HASH.match(text, after_key))
    return bool(wrapped and len(wrapped[1]) > key_column)


def prose_cut_at_hash(values: Any, text: str, path: str) -> Iterator[Problem]:
    """After a value of one word, `#x` is taken for a comment. In prose it could be text, so it is refused."""
    for mapping in containers_in(values, Map):
        yield from values_cut_at_hash(mapping, text, path)


def containers_in(values: Any, kinds: Any) -> Iterator[Any]:
    """Those of these kinds, in the order of the text. Each comes once, however many aliases repeat it."""
    seen, waiting = set(), [values]
    while waiting:
        if isinstance(value := waiting.pop(), kinds) and id(value) not in seen:
            seen.add(id(value))
            yield value
            waiting += reversed(value.values() if isinstance(value, Map) else value)


def values_cut_at_hash(values: Map, text: str, path: str) -> Iterator[Problem]:
    """Those directly in this mapping."""
    for key in values.spans:
        if is_cut_at_hash(values, key, text) and not _is_word_and_comment(values, key, text):
            fix = 'quote the whole value to keep it, or put a space after the "#" to make it a comment'
            yield Problem(path, values.line(key), f'"#" cuts the value of "{key}" short', fix)


def _is_word_and_comment(values: Map, key: str, text: str) -> bool:
    return bool(values[key] and " " not in values[key] and _HASH.match(text, values.spans[key][2]))
