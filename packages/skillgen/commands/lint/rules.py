"""The lint rules as data, and what a rule reports. docs/lint.md explains each one."""

from typing import Literal, NamedTuple

from attrs import frozen

from skillgen.errors import Problem

Severity = Literal["error", "warning", "note"]


class Rule(NamedTuple):
    severity: Severity | None
    in_pack: Severity | None
    """In a pack no client sees the file as typed, so what `emit` repairs counts for less, or not at all."""


_ERROR, _WARNING, _NOTE = Rule("error", "error"), Rule("warning", "warning"), Rule("note", "note")
_REPAIRED = Rule("error", "warning")

RULES = {
    "invalid": _ERROR,
    "secret": _ERROR,
    "long-description": _ERROR,
    "long-compatibility": _ERROR,
    "reserved-name": _ERROR,
    "file-name": _REPAIRED,
    "byte-order-mark": _REPAIRED,
    "text-before-frontmatter": _REPAIRED,
    "unquoted-value": _REPAIRED,
    "ambiguous-frontmatter": _REPAIRED,
    "dashes-in-frontmatter": _REPAIRED,
    "bad-name": _REPAIRED,
    "name-not-folder": _REPAIRED,
    "no-description": _REPAIRED,
    "wrong-type": _REPAIRED,
    "tools-as-list": Rule("error", None),
    "hidden-skill": Rule("error", None),
    "duplicate-id": _WARNING,
    "misspelt-field": _WARNING,
    "similar-descriptions": _WARNING,
    "listing-budget": _WARNING,
    "long-body": _WARNING,
    "broken-link": _WARNING,
    "argument-placeholder": _WARNING,
    "personal-path": _WARNING,
    "invisible-character": _WARNING,
    "unused-variable": _WARNING,
    "left-out": _WARNING,
    "not-read": _WARNING,
    "placeholder": _WARNING,
    "unrendered-template": Rule(None, "warning"),
    "comment-in-code": Rule(None, "warning"),
    "misspelt-tool": _WARNING,
    "misspelt-value": _WARNING,
    "unknown-target": Rule(None, "warning"),
    "floating-ref": Rule(None, "warning"),
    "tools-with-commas": Rule("note", None),
    "tool-with-space": _NOTE,
    "outside-spec": _NOTE,
    "upload": _NOTE,
    "inline-command": _NOTE,
    "attachment": _NOTE,
}


class Hit(NamedTuple):
    """What a rule found in the file that it was given."""

    rule: str
    line: int | None
    message: str
    fix: str
    fingerprint: str | None = None

    def as_problem(self, path: str | None) -> Problem:
        return Problem(path, self.line, f"{self.message} [{self.rule}]", self.fix)


FileHit = tuple[str, str | None, Hit]
"""The path of a file, the id of the skill that it belongs to, and a hit in it."""


@frozen
class Finding:
    rule: str
    severity: Severity
    path: str
    line: int | None
    message: str
    fix: str
    skill: str | None = None
    fingerprint: str | None = None
    """Of a likely secret: the name by which the author can allow that one value."""

    @property
    def problem(self) -> Problem:
        return Hit(self.rule, self.line, self.message, self.fix).as_problem(self.path)
