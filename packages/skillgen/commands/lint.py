"""`lint`: what would break or mislead a client."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import frozen

from skillgen.errors import Problem, Report, fault
from skillgen.files.read import is_within
from skillgen.linting.findings import findings, gating_hits, other_hits
from skillgen.linting.load import (
    LintInput,
    LintPath,
    find_lint_path,
    invalid,
    load_pack,
    load_tree,
    load_warnings,
    pack_request,
)
from skillgen.linting.rules import Finding, is_silenced, silenced
from skillgen.model.pack import Pack
from skillgen.project.config import personal_project
from skillgen.request import as_list
from skillgen.run import open_run

__all__ = ["Finding", "LintResult", "lint"]


@frozen
class LintResult:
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
    global_: bool = False,
) -> LintResult:
    """Checks a pack, a tree of skills, or a part of either.

    A tree is judged as clients would read it now; a pack, by what `emit` would make of it.
    """
    lint_path = find_lint_path(personal_project().own_pack.folder if global_ else os.fspath(path))
    if lint_path.is_pack:
        with open_run(pack_request(lint_path, vars or {})) as run:
            checked = load_pack(lint_path, run)
            found = _findings(checked, lint_path, run.sources.reworded(run.report.errors), run.warnings)
    elif vars:
        raise fault(
            lint_path.folder, None, "a folder of skills has no variables", "give a pack, or drop --var"
        )
    else:
        checked = load_tree(lint_path, report := Report())
        found = _findings(checked, lint_path, report.errors, report.warnings)
    pack = checked.pack if checked else None
    off = silenced(pack, lint_path.folder, as_list(ignore))

    def asked(file: str) -> bool:
        return not lint_path.within or is_within(os.path.realpath(file), lint_path.within)

    # A pack that did not load says nothing of the part that was asked about, which must not pass for clean.
    found = [finding for finding in found if not pack or asked(finding.path)]
    return LintResult(
        _skill_count(pack, asked) if pack else 0,
        tuple(finding for finding in found if not is_silenced(finding, off)),
        tuple(finding for finding in found if is_silenced(finding, off)),
    )


def _findings(
    checked: LintInput | None, lint_path: LintPath, errors: Sequence[Problem], warnings: Sequence[Problem]
) -> list[Finding]:
    """`errors` and `warnings` are what loading found."""
    folder, is_pack = lint_path.folder, lint_path.is_pack
    hits = [*invalid(errors, folder), *load_warnings(checked.pack if checked else None, warnings, folder)]
    if checked:
        hits += [*gating_hits(checked), *other_hits(checked, is_pack)]
    if checked and checked.engines:
        from skillgen.linting.branches import all_branches

        hits += all_branches(checked.pack, checked.engines)
    return findings(hits, is_pack)


def _skill_count(pack: Pack, asked: Callable[[str], bool]) -> int:
    """The pack's own skills, and the other packs' skills that it has overlays for."""
    own = [draft.id for draft in pack.skills if asked(draft.path)]
    return len(own) + len({draft.id for draft in pack.overlays if asked(draft.path)}.difference(own))
