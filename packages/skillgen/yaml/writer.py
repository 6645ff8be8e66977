"""Spells values as YAML that every client reads back the same, and never wraps a line."""

import json
import re
from collections.abc import Mapping
from typing import Any

from yaml.resolver import Resolver

from skillgen.errors import fault
from skillgen.yaml.reader import Plain

_INDICATORS = "-?:,[]{}#&*!|>'\"%@` "
_SIGNED = r"-[\w.]"
_NEWER_NUMBER = re.compile(r"[-+]?(?:0o[0-7]+|\.?[0-9][0-9_.]*(?:[eE][-+]?[0-9]+)?)")
# Claude Code ends the frontmatter at any "---", even inside quotes.
_ESCAPED = "-(?=--)|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f]"


def quoted(text: str) -> str:
    """One double-quoted line."""
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise fault(None, None, f"{text[:200]!a} is not UTF-8 text", "retype it, or rename what it names")
    return re.sub(_ESCAPED, _escape, json.dumps(text, ensure_ascii=False))


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"


def reads_as_text(text: str) -> bool:
    """Whether the bare word is a string in YAML 1.1 and 1.2 alike, unlike `no` or `1e3`."""
    rules = Resolver.yaml_implicit_resolvers.get(text[:1], ())
    if not rules:
        return True
    if _NEWER_NUMBER.fullmatch(text) and text.count(".") < 2:
        return False
    return not any(pattern.match(text) for _, pattern in rules)


def fits_block(text: str) -> bool:
    """Whether the text can stand in a `|` block."""
    return not (text[:1].isspace() or re.search(_ESCAPED, text) or re.search(_UNPRINTABLE, text))


def scalar(value: object) -> str:
    """Bare where that reads back the same, else quoted."""
    if not isinstance(value, str):
        return json.dumps(value) if value is None or isinstance(value, int | float) else quoted(str(value))
    if not value:
        return "null" if isinstance(value, Plain) else '""'
    bare = (
        (value[0] not in _INDICATORS or re.match(_SIGNED, value))
        and value[-1] not in " :"
        and value.isprintable()
        and not any(trap in value for trap in (": ", " #", "---"))
        and (isinstance(value, Plain) or reads_as_text(value))
    )
    return value if bare else quoted(value)


def as_meant(value: Any) -> Any:
    """A form in which two values are equal if agents read them the same.

    We read `3.10` and `"3.10"` as the same text, but to an agent the first is a number.
    """
    if isinstance(value, Mapping):
        return {key: as_meant(item) for key, item in value.items()}
    return list(map(as_meant, value)) if isinstance(value, list | tuple) else scalar(value)


def entry(key: str, value: Any) -> str:
    """`key: value`, on as many lines as the value needs, with no final newline."""
    # YAML finds the colon of an ordinary key only within 1,024 characters.
    label = scalar(key)
    label = f"{label}:" if len(label) < 1000 else f"? {label}\n:"
    inline = _inline(value)
    return f"{label} {inline}" if inline else f"{label}\n  {_indented(_block(value))}"


def _inline(value: Any) -> str | None:
    if isinstance(value, Mapping):
        return None if value else "{}"
    if not isinstance(value, list | tuple):
        return scalar(value)
    # `argument-hint: [file]` is a list only by accident, so its brackets are kept.
    if not value or (getattr(value, "flow", False) and all(isinstance(item, str) for item in value)):
        spelled = (quoted(item) if re.search(r"[][{},:?]", item) else scalar(item) for item in value)
        return f"[{', '.join(spelled)}]"
    return None


def _block(value: Any) -> str:
    if isinstance(value, Mapping):
        return "\n".join(entry(key, item) for key, item in value.items())
    return "\n".join(f"- {_inline(item) or _indented(_block(item))}" for item in value)


def _indented(text: str) -> str:
    return text.replace("\n", "\n  ")
