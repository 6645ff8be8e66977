"""The lint rules as data, and which of them an author has switched off. docs/lint.md explains each."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from attrs import Factory, frozen

from skillgen.errors import Problem, Report, suggest
from skillgen.files.read import read_text
from skillgen.model.pack import Pack
from skillgen.yaml.reader import Map, read_yaml
from skillgen.yaml.schema import structure

Severity = Literal["error", "warning", "note"]

# The loader leaves out files with this prefix, so even beside a lone SKILL.md it changes no emitted byte.
LINT_FILE = ".skillgen-lint.yaml"

PLACEHOLDERS = {
    "purpose": "say what it does, and when to load it.",
    "result": "Say what a good result is, and why it matters.",
    "steps": "Give the steps in order, with only what an agent would not do by itself.",
    "check": "End with how to check the result.",
}
"""The sentences that `new skill` writes for the author to replace."""
TRIGGER_PLACEHOLDERS = {
    "A request that needs this skill, in a user's own words.": True,
    "A request that sounds alike, but needs another skill or none.": False,
}
"""The prompts of a new trigger list, and whether each should load the skill."""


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
    "bad-eval": _WARNING,
    "floating-ref": Rule(None, "warning"),
    "tools-with-commas": Rule("note", None),
    "tool-with-space": _NOTE,
    "outside-spec": _NOTE,
    "upload": _NOTE,
    "inline-command": _NOTE,
    "attachment": _NOTE,
    "remark": _NOTE,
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


@frozen
class LintSettings:
    ignore: list[str] = Factory(list)
    allow: list[str] = Factory(list)
    """The fingerprints of values that only look like secrets. `bundle` heeds these too."""


def silenced(pack: Pack | None, folder: str, flags: Sequence[str]) -> frozenset[str]:
    """From the flags, the pack's `lint:` key and the nearest lint file. Raises if one names no rule."""
    report = Report()
    names = _checked(flags, None, None, report)
    if pack and pack.file and pack.raw and pack.file.lint is not None:
        path, line = pack.file_path, pack.raw.line("lint")
        names += _written(pack.file.lint, path, line, report)
    start = Path(os.path.abspath(folder))
    if file := next((it for above in (start, *start.parents) if (it := above / LINT_FILE).exists()), None):
        names += _written(read_yaml(read_text(str(file)), str(file)), str(file), 1, report)
    report.raise_errors()
    return frozenset(names)


def is_silenced(finding: Finding, names: frozenset[str]) -> bool:
    return not names.isdisjoint([finding.rule, f"{finding.skill}/{finding.rule}", finding.fingerprint])


def _written(raw: Any, path: str, line: int | None, report: Report) -> list[str]:
    if not isinstance(raw, Map):
        report.error(path, line, "the lint settings must be a mapping", "write ignore: [RULE, SKILL/RULE]")
        return []
    settings = structure(raw, LintSettings, path)
    # The entry is not repeated in the message, since it may be the secret itself.
    if not all(re.fullmatch("s[0-9a-f]{12}", it) for it in settings.allow):
        cause = 'an entry under "allow" is not a fingerprint'
        report.error(path, raw.line("allow"), cause, "copy the one that lint prints beside the finding")
    return _checked(settings.ignore, path, raw.line("ignore"), report) + settings.allow


def _checked(names: Sequence[str], path: str | None, line: int | None, report: Report) -> list[str]:
    for rule in (name.rpartition("/")[2] for name in names):
        if rule == "invalid":
            report.error(path, line, 'the rule "invalid" cannot be silenced', "fix what it reports")
        elif rule not in RULES:
            report.error(path, line, f'unknown lint rule "{rule}"', suggest(rule, RULES, "Rules"))
    return list(names)
