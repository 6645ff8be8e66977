"""Finds YAML that parsers read differently.

Agents use other parsers than ours, and Claude Code guesses line by line when its own fails. A field that only
they see would escape consent. tests/clients/test_consent_frontmatter.py tries these rules on Claude Code.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from skillgen.errors import fault
from skillgen.yaml.reader import Map, Parser

_ODD_CHARACTERS = "\x85\u2028\u2029\ufeff\r"
# Between the words of a plain description, a line separator is white space to one parser and text to another.
_HARMLESS_LINE = rf"(?m)^description: \w(?:[^\n:#{_ODD_CHARACTERS}]|[\u2028\u2029] )*+$"
_ODD_TAB = r"(?m)^[ -]*+\t"
_ONE_LINE_ENTRY = r""" *+(?:\w[\w-]*+:|-)(?: (?:\w[^\n]*+|"[^"\\\n]*+"|'[^'\n]*+'))?\n"""
_TOP_LEVEL_BLOCK = r"\w[\w-]*+: [|>]-?\n(?:(?:  [^\n]*+)?\n)*+"
# Nearly all frontmatter is made of these, which spares it a second pass.
_SIMPLE_LINES = re.compile(f"(?:{_ONE_LINE_ENTRY}|{_TOP_LEVEL_BLOCK})*+")
_OPENS_BLOCK = (yaml.BlockMappingStartToken, yaml.BlockSequenceStartToken)
_OPENS_FLOW = (yaml.FlowMappingStartToken, yaml.FlowSequenceStartToken)
_CLOSES_FLOW = (yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)
_RARE: dict[type, str] = {
    yaml.TagToken: "a tag",
    yaml.DirectiveToken: "a directive",
    yaml.DocumentStartToken: "a document marker",
    yaml.DocumentEndToken: "a document marker",
}


def ambiguity(text: str) -> tuple[int, str] | None:
    """The first such place in valid YAML: its line, counted from 0, and what stands there."""
    has_odd_character = any(map(text.__contains__, _ODD_CHARACTERS))
    if has_odd_character and (found := re.search(f"[{_ODD_CHARACTERS}]", re.sub(_HARMLESS_LINE, "", text))):
        return found.string.count("\n", 0, found.start()), f"the character U+{ord(found[0]):04X}"
    if "\t" in text and (found := re.search(_ODD_TAB, text)):
        return text.count("\n", 0, found.start()), "a tab among the indentation"
    if _SIMPLE_LINES.fullmatch(text):
        return None
    indents, flow_depth, previous = [-1], 0, None
    tokens: Iterator[Any] = iter(Parser(text).get_token, None)
    for token in tokens:
        start = token.start_mark
        if isinstance(token, _OPENS_BLOCK):
            indents.append(start.column)
        elif isinstance(token, yaml.BlockEndToken):
            indents.pop()
        elif what := _odd(token, previous, text, indents[-1], flow_depth > 0):
            return start.line, what
        flow_depth += isinstance(token, _OPENS_FLOW) - isinstance(token, _CLOSES_FLOW)
        previous = token
    return None


def _odd(token: Any, previous: Any, text: str, indent: int, in_flow: bool) -> str | None:
    """`indent` is the column of the keys or dashes of the block that holds the token."""
    typed = text[token.start_mark.index : token.end_mark.index]
    after = text[token.end_mark.index : token.end_mark.index + 1]
    is_too_far_left = token.start_mark.column <= indent
    if type(token) in _RARE:
        return _RARE[type(token)]
    if isinstance(token, yaml.KeyToken) and typed:
        return 'a key that starts with "?"'
    if isinstance(token, yaml.AnchorToken | yaml.AliasToken):
        is_odd = isinstance(previous, yaml.KeyToken) or after not in " \n,]}"
        return "an anchor on a key, or with a mark in its name" if is_odd else None
    if isinstance(token, yaml.ScalarToken) and token.style in ("|", ">"):
        is_usual = re.match(r"[|>][-+]?[1-9]?[-+]?(?: +#[^\n]*| *)\n", typed)
        return None if is_usual and not is_too_far_left else "an unusual start of a block"
    if typed == "<<":
        return 'the merge key "<<"'
    if typed and after == "#":
        return "a comment with no space before it"
    is_value = in_flow or isinstance(token, (yaml.ScalarToken, *_OPENS_FLOW))
    starts_left = is_value and is_too_far_left and not isinstance(previous, yaml.KeyToken)
    if starts_left or any(len(margin) <= indent for margin in re.findall(r"\n( *+)(?=[^\n])", typed)):
        return "a value that goes on without indentation"
    return None


def is_merged_by_some(key: str, value: Any) -> bool:
    """Whether some parsers take the entries under this key for those of the mapping that holds it."""
    if key not in ("<<", "__proto__"):
        return False
    return (
        any(is_merged_by_some(key, it) for it in value)
        if isinstance(value, list)
        else isinstance(value, dict) and bool(value)
    )


def refuse_merging_keys(value: Any, path: str, line: int) -> None:
    """Our reader has merged each plain `<<` already, so this finds the other spellings."""
    if isinstance(value, list):
        for item in value:
            refuse_merging_keys(item, path, line)
    elif isinstance(value, Map):
        for key, item in value.items():
            if isinstance(item, str):
                continue
            if is_merged_by_some(key, item):
                cause = f'some agents read what stands under "{key}" as fields of its own, and others do not'
                raise fault(path, value.line(key) or line, cause, "write those fields out, or rename the key")
            refuse_merging_keys(item, path, line)
