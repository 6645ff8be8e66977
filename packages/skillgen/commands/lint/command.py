"""`lint`: what would break or mislead a client."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skillgen.commands.lint.findings import findings
from skillgen.commands.lint.load import find_place, load_pack, load_tree
from skillgen.commands.lint.rules import Finding
from skillgen.commands.lint.silence import is_silenced, silenced
from skillgen.errors import Report, fault
from skillgen.files.walk import is_within

__all__ = ["Finding", "LintResult", "lint"]


class LintResult(NamedTuple):
    skills: int
    findings: tuple[Finding, ...]
    silenced: tuple[Finding, ...]

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def secrets(self) -> tuple[Finding, ...]:
        """Every likely secret, silenced or not."""
        return tuple(finding for finding in (*self.findings, *self.silenced) if finding.rule == "secret")


def lint(
    path: str | os.PathLike[str] = ".",
    *,
    ignore: str | Iterable[str] = (),
    vars: Mapping[str, Any] | None = None,
) -> LintResult:
    """Checks a pack, a tree of skills, or a part of either.

    A tree is judged as clients would read it now; a pack, by what `emit` would make of it.
    """
    report, place = Report(), find_place(os.fspath(path))
    is_pack = place.is_pack
    if vars and not is_pack:
        raise fault(place.folder, None, "a folder of skills has no variables", "give a pack, or drop --var")
    subject = load_pack(place, dict(vars or {}), report) if is_pack else load_tree(place, report)
    off = silenced(subject.pack, place.folder, [ignore] if isinstance(ignore, str) else list(ignore))

    def asked(file: str) -> bool:
        return not place.within or is_within(os.path.realpath(file), place.within)

    found = findings(subject, place.folder, is_pack, report)
    # A pack that did not load says nothing of the part that was asked about, which must not pass for clean.
    found = [finding for finding in found if not subject.pack or asked(finding.path)]
    return LintResult(
        sum(asked(draft.path) for draft in subject.pack.skills) if subject.pack else 0,
        tuple(finding for finding in found if not is_silenced(finding, off)),
        tuple(finding for finding in found if is_silenced(finding, off)),
    )
