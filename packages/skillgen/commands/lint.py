"""`lint`: what would break or mislead a client."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import frozen

from skillgen.linting.findings import all_findings
from skillgen.linting.load import find_lint_path
from skillgen.linting.rules import Finding, is_silenced, silenced
from skillgen.project.config import personal_project
from skillgen.request import as_list


@frozen
class LintResult:
    skills: int
    findings: tuple[Finding, ...]
    silenced: tuple[Finding, ...]

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")


def lint(
    path: str | os.PathLike[str] = ".",
    *,
    ignore: str | Iterable[str] = (),
    vars: Mapping[str, Any] | None = None,
    global_: bool = False,
) -> LintResult:
    """Checks a pack, a tree of skills, or a part of either.

    A tree is judged as clients would read it now; a pack, by what `emit` would make of it.
    """
    lint_path = find_lint_path(personal_project().root if global_ else os.fspath(path))
    pack, found, skills = all_findings(lint_path, vars or {})
    off = silenced(pack, lint_path.folder, as_list(ignore))
    # The members of a family share the lines of their template.
    heard = {it.problem: it for it in reversed(found) if not is_silenced(it, off)}
    return LintResult(
        skills,
        tuple(finding for finding in found if heard.get(finding.problem) is finding),
        tuple(finding for finding in found if is_silenced(finding, off)),
    )
