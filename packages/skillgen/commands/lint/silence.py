"""Which findings the author has switched off: `RULE` everywhere, `SKILL/RULE` in one skill, or one value."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from skillgen.commands.lint.rules import RULES, Finding
from skillgen.errors import Report, suggest
from skillgen.files.read import read_text
from skillgen.model.pack import Pack
from skillgen.yaml.reader import Map, read_yaml

# The loader leaves out files with this prefix, so even beside a lone SKILL.md it changes no emitted byte.
LINT_FILE = ".skillgen-lint.yaml"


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
    from skillgen.yaml.schema import structure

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
