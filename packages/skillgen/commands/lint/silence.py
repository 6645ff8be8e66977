"""Which findings the author has switched off: `RULE` everywhere, or `SKILL/RULE` in one skill."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from skillgen.commands.lint.rules import RULES, Finding
from skillgen.errors import Report, suggest
from skillgen.files.read import read_text
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.yaml.reader import Map, read_yaml

# The loader leaves out files with this prefix, so even beside a lone SKILL.md it changes no emitted byte.
LINT_FILE = ".skillgen-lint.yaml"


@frozen
class LintSettings:
    ignore: list[str] = Factory(list)


def silenced(pack: Pack | None, folder: str, flags: Sequence[str]) -> frozenset[str]:
    """From the flags, the pack's `lint:` key and the nearest lint file. Raises if one names no rule."""
    report = Report()
    names = _checked(flags, None, None, report)
    if pack and pack.file and pack.raw and pack.file.lint is not None:
        path, line = os.path.join(pack.location.folder, PACK_FILE), pack.raw.line("lint")
        names += _written(pack.file.lint, path, line, report)
    start = Path(os.path.abspath(folder))
    if file := next((it for above in (start, *start.parents) if (it := above / LINT_FILE).exists()), None):
        names += _written(read_yaml(read_text(str(file)), str(file)), str(file), 1, report)
    report.raise_errors()
    return frozenset(names)


def is_silenced(finding: Finding, names: frozenset[str]) -> bool:
    return finding.rule in names or f"{finding.skill}/{finding.rule}" in names


def _written(raw: Any, path: str, line: int | None, report: Report) -> list[str]:
    from skillgen.yaml.schema import structure

    if not isinstance(raw, Map):
        report.error(path, line, "the lint settings must be a mapping", "write ignore: [RULE, SKILL/RULE]")
        return []
    names = structure(raw, LintSettings, path).ignore
    return _checked(names, path, raw.line("ignore"), report)


def _checked(names: Sequence[str], path: str | None, line: int | None, report: Report) -> list[str]:
    for rule in (name.rpartition("/")[2] for name in names):
        if rule == "invalid":
            report.error(path, line, 'the rule "invalid" cannot be silenced', "fix what it reports")
        elif rule not in RULES:
            report.error(path, line, f'unknown lint rule "{rule}"', suggest(rule, RULES, "Rules"))
    return list(names)
