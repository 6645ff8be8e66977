"""`init --import`: skills that another installer put here become picks that follow their sources."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from attrs import frozen

from skillgen.errors import ConflictError, Problem, Report, SkillgenError
from skillgen.files.read import decode
from skillgen.files.tree import Tree
from skillgen.manifest import read_manifest
from skillgen.markdown.frontmatter import split
from skillgen.model.names import is_id
from skillgen.model.output import Ask, Grant
from skillgen.model.skill import SKILL_FILE
from skillgen.move_in.installed import Installed, Origin
from skillgen.move_in.local_edits import edit_files
from skillgen.move_in.versions import VersionFinder
from skillgen.project.config import Project
from skillgen.request import Request
from skillgen.run import open_run
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote
from skillgen.trust.consent import obtain_consent
from skillgen.writer.apply import carry_out
from skillgen.writer.user_files import create_files, look_at, plan_edits, refuse_existing

_MOVE_AWAY = "move it away, and run again"

Command = Callable[..., Any]
"""`skillgen.add` or `skillgen.emit`, bound to the project."""


@frozen
class MovedIn:
    ids: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    """Those whose edits are now stored in the project's pack."""
    accepted: tuple[Grant, ...] = ()
    backup: str | None = None
    """Where the other installer's files were saved."""


@frozen
class _Ready:
    skill: Installed
    origin: Origin
    installed: Tree
    """As its source had it, when it was installed."""
    edits: Tree
    """The user's edits, as files of the project's pack."""

    @property
    def pick(self) -> str:
        return self.origin.folder or self.skill.id

    @property
    def needs_rename(self) -> bool:
        """Whether the installer gave it another id than we would, as it does for `name: My Skill`."""
        page = split(decode(self.installed[SKILL_FILE].read(), SKILL_FILE), SKILL_FILE)
        name = page.head.values.get("name")
        our_id = name if isinstance(name, str) and is_id(name) else os.path.basename(self.pick)
        return self.skill.id != our_id


class _Adder:
    """Lists skills in `skillgen.yaml`. A skill that cannot be added does not hold back the others."""

    def __init__(self, add: Command, ask: Ask | None, report: Report) -> None:
        self.add, self.ask, self.report = add, ask, report
        self.moved: list[_Ready] = []
        self.accepted: list[Grant] = []

    def add_all_that_work(self, group: Sequence[_Ready]) -> None:
        """The skills have one source. Those at fault are found by trying each half of them in turn."""
        failures = [(group, self._add(group))]
        while failures:
            group, problems = failures.pop(0)
            halves = (group[: len(group) // 2], group[len(group) // 2 :]) if problems and group[1:] else ()
            tried = [(half, self._add(half)) for half in halves]
            # What stops both halves alike is no fault of one skill.
            if tried and any(found != problems for _, found in tried):
                failures += tried
            else:
                _leave([it.skill for it in group], problems, self.report)

    def _add(self, group: Sequence[_Ready]) -> tuple[Problem, ...]:
        """Adds all of them but those whose powers are refused, or else none, and then returns why."""
        asked: list[Grant] = []

        def ask(grants: Sequence[Grant]) -> bool:
            asked.extend(grants)
            obtain_consent(grants, False, self.ask)
            return True

        try:
            changes = self.add(
                group[0].origin.source,
                skills=[it.pick for it in group],
                rename={it.pick: it.skill.id for it in group if it.needs_rename},
                ask=ask,
            )
        except SkillgenError as error:
            if not asked:
                return error.problems
            refused = [it for it in group if any(grant.skill == it.skill.id for grant in asked)] or group
            _leave([it.skill for it in refused], error.problems, self.report)
            if others := [it for it in group if it not in refused]:
                self.add_all_that_work(others)
        else:
            self.report.warnings += changes.warnings
            self.accepted += changes.accepted
            self.moved += group
        return ()


def move_in(
    project: Project,
    skills: Sequence[Installed],
    add: Command,
    emit: Command,
    ask: Ask | None,
    report: Report,
) -> MovedIn:
    """A skill that cannot be taken over stays as it is, with a warning."""
    adder, pack = _Adder(add, ask, report), project.own_pack.folder
    listed = project.config.packs if project.config else []
    for source, group in _prepared(skills, project, report).items():
        if rival := _at_another_ref(source, [*listed, *(it.origin.source for it in adder.moved)]):
            cause = f"it is from {source}, and the project has {rival}"
            fix = "a project follows one ref of a source: install it from that one, and run again"
            _leave([it.skill for it in group], [Problem(group[0].skill.paths[0], None, cause, fix)], report)
        else:
            adder.add_all_that_work(group)
    if not (moved := adder.moved):
        return MovedIn()
    edits = {name: file for it in moved for name, file in it.edits.items()}
    if new := {name: file for name, file in edits.items() if not look_at(pack, [name])}:
        create_files(pack, new, _MOVE_AWAY)
    ids, backup = _replace_copies(moved, emit, report)
    edited = tuple(it.skill.id for it in moved if it.edits and it.skill.id in ids)
    return MovedIn(ids, edited, tuple(adder.accepted), backup)


def _at_another_ref(source: str, others: Iterable[str]) -> str | None:
    """One of `others` that is the same source. To add this one would move a pin, theirs or its own."""
    if not is_remote(source):
        return None
    own = parse_remote(source)
    parsed = map(parse_remote, filter(is_remote, others))
    return next((it.spec for it in parsed if it.identity == own.identity and it.ref != own.ref), None)


def _replace_copies(
    moved: Sequence[_Ready], emit: Command, report: Report
) -> tuple[tuple[str, ...], str | None]:
    """The ids that are written, and the backup. One whose edit conflicts with its source keeps its files."""
    ids = sorted(it.skill.id for it in moved if not (it.edits and _conflicts(it.skill, emit, report)))
    backup = None
    if ids:
        result = emit(force=True, skills=ids)
        report.warnings += result.warnings
        backup = result.backup
    for it in moved:
        _remove_dropped_files(it)
    return tuple(ids), backup


def _conflicts(skill: Installed, emit: Command, report: Report) -> bool:
    try:
        emit(force=True, skills=skill.id, dry_run=True)
    except ConflictError as error:
        fix = f"your edit is stored: move {' and '.join(skill.paths)} away, then settle the conflict"
        report.warnings += error.problems
        report.warn(skill.paths[0], None, f"{skill.id} is listed, but not written yet", fix)
        return True
    return False


def _prepared(skills: Sequence[Installed], project: Project, report: Report) -> dict[str, list[_Ready]]:
    """By source."""
    ready: dict[str, list[_Ready]] = {}
    request, pack = Request(project.root, project.is_personal), project.own_pack.folder
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch, open_run(request) as run:
        finder = VersionFinder(scratch, run.sources)
        for skill in skills:
            if origin := skill.origin:
                try:
                    if is_remote(origin.source):
                        run.sources.admit(parse_remote(origin.source))
                    versions = finder.versions(skill, origin)
                    edits = edit_files(skill, origin, versions, pack, report)
                    _refuse_other_edits(pack, edits)
                    ready.setdefault(origin.source, []).append(_Ready(skill, origin, versions.base, edits))
                except SkillgenError as error:
                    _leave([skill], run.sources.reworded(error.problems), report)
    return ready


def _refuse_other_edits(pack: str, edits: Tree) -> None:
    """The same edits are there already if an earlier import stopped."""
    stored = look_at(pack, edits)
    others = [name for name, digest in stored.items() if digest != edits[name].digest()]
    refuse_existing(pack, others, _MOVE_AWAY)


def _leave(skills: Sequence[Installed], problems: Iterable[Problem], report: Report) -> None:
    names = ", ".join(skill.id for skill in skills)
    report.warnings += (it._replace(cause=f"{names} not imported: {it.cause}") for it in problems)


def _remove_dropped_files(moved: _Ready) -> None:
    """Unedited files of the installed version that the source no longer has."""
    for path in moved.skill.paths:
        if record := read_manifest(os.path.dirname(path)).get(moved.skill.id):
            seen = look_at(path, moved.installed.keys() - record.files.keys())
            dropped = [name for name, digest in seen.items() if digest == moved.installed[name].digest()]
            carry_out([plan_edits(path, dict.fromkeys(dropped), seen)])
