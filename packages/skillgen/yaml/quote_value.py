"""Quotes one broken frontmatter entry if its meaning is plain, and otherwise leaves it to be refused."""

import re

from skillgen.errors import SkillgenError
from skillgen.yaml.reader import read_yaml
from skillgen.yaml.writer import quoted

PROSE_KEYS = ("description", "when_to_use", "title", "compatibility", "argument-hint")
LIST_KEYS = ("allowed-tools", "auto-load-triggers", "preloaded-by", "disallowed-tools", "paths", "arguments")
KEY = r"([\w.-]+):(?=\s|\Z)"

_BLOCK_SCALAR = r"\s*[|>][-+0-9]*\s*(?:#.*)?"
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
# Commas count for nothing inside (parentheses), {{ Jinja }} and {globs}.
_GROUP = r"\((?:[^()]|\([^()]*+\))*+\)|\{\{[^{}]*+\}\}|\{[^{}: ]*+\}"
_ITEM = rf"""\s*+(?:({_QUOTED})\s*+|((?:{_GROUP}|[^][{{}}(),"'])++))(?:,|\Z)"""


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
