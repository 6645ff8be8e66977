"""`init --import`: skills that another installer put here become picks that follow their sources."""

import json
import os
import tempfile
from collections.abc import Iterable, Sequence

from attrs import frozen

from skillgen.errors import ConflictError, Problem, Report, SkillgenError
from skillgen.files.read import decode
from skillgen.files.tree import File, Tree
from skillgen.manifest import read_manifest
from skillgen.markdown.frontmatter import split
from skillgen.model.names import is_id
from skillgen.model.output import Ask, Grant
from skillgen.model.pack import CONFIG_FILE, PROJECT_PACK
from skillgen.model.skill import SKILL_FILE
from skillgen.move_in.installed import Installed, Origin
from skillgen.move_in.local_edits import EditFinder, differing_lines
from skillgen.project.config import Project
from skillgen.request import Options
from skillgen.trust.consent import obtain_consent
from skillgen.writer.apply import carry_out
from skillgen.writer.disk import Disk
from skillgen.writer.user_files import create_files, look_at, plan_edits

_MOVE_AWAY = "move it away, and run again"


@frozen
class MovedIn:
    ids: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    """Those whose edits are now overlays."""
    accepted: tuple[Grant, ...] = ()
    backup: str | None = None
    """Where the other installer's files were saved."""


@frozen
class _Ready:
    skill: Installed
    origin: Origin
    installed: Tree
    """As the other installer wrote it."""
    overlay: Tree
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

    def __init__(self, project: Project, yes: bool, ask: Ask | None, report: Report) -> None:
        self.project, self.yes, self.ask, self.report = project, yes, ask, report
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
        from skillgen import add

        asked: list[Grant] = []

        def ask(grants: Sequence[Grant]) -> bool:
            asked.extend(grants)
            obtain_consent(grants, False, self.ask)
            return True

        try:
            changes = add(
                group[0].origin.source,
                skills=[it.pick for it in group],
                rename={it.pick: it.skill.id for it in group if it.needs_rename},
                yes=self.yes,
                ask=ask,
                project=self.project.root,
                global_=self.project.is_personal,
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
    project: Project, skills: Sequence[Installed], yes: bool, ask: Ask | None, report: Report
) -> MovedIn:
    """A skill that cannot be taken over stays as it is, with a warning."""
    from skillgen import emit

    adder = _Adder(project, yes, ask, report)
    for group in _prepared(skills, report).values():
        adder.add_all_that_work(group)
    moved, accepted = adder.moved, adder.accepted
    if not moved:
        return MovedIn()
    if overlays := {name: file for it in moved for name, file in it.overlay.items()}:
        create_files(project.own_pack.folder, overlays, _MOVE_AWAY)
    ids, backup = tuple(sorted(it.skill.id for it in moved)), None
    try:
        result = emit(force=True, **Options(skills=ids, project=project.root, global_=project.is_personal))
        report.warnings += result.warnings
        backup = result.backup
    except ConflictError as error:
        report.warnings += error.problems
    for it in moved:
        _remove_dropped_files(it)
    return MovedIn(ids, tuple(it.skill.id for it in moved if it.overlay), tuple(accepted), backup)


def _prepared(skills: Sequence[Installed], report: Report) -> dict[str, list[_Ready]]:
    """By source."""
    ready: dict[str, list[_Ready]] = {}
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        finder = EditFinder(scratch, report)
        for skill in skills:
            if origin := skill.origin:
                try:
                    installed, mine = finder.versions(skill, origin)
                    overlay = (
                        _as_overlay(skill.id, installed, mine) if differing_lines(installed, mine) else {}
                    )
                    ready.setdefault(origin.source, []).append(_Ready(skill, origin, installed, overlay))
                except SkillgenError as error:
                    _leave([skill], error.problems, report)
    return ready


def _leave(skills: Sequence[Installed], problems: Iterable[Problem], report: Report) -> None:
    names = ", ".join(skill.id for skill in skills)
    report.warnings += (it._replace(cause=f"{names} not imported: {it.cause}") for it in problems)


def _as_overlay(skill_id: str, installed: Tree, mine: Tree) -> Tree:
    """Repeats the edit in a scratch project whose pack is the installed version, and adopts it there."""
    from skillgen import adopt, emit

    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        project = os.path.join(scratch, "project")
        files = {f"pack/{skill_id}/{name}": file for name, file in installed.items()}
        files[f"project/{CONFIG_FILE}"] = File(json.dumps({"packs": ["../pack"]}).encode())
        create_files(scratch, files, _MOVE_AWAY, is_copy=True)
        folder = os.path.join(emit(project=project).folders[0].folder, skill_id)
        edits = {
            name: mine.get(name) for name in {*installed, *mine} if installed.get(name) != mine.get(name)
        }
        carry_out([plan_edits(folder, edits, look_at(folder, edits))])
        adopt(skill_id, project=project)
        found = Disk(os.path.join(project, PROJECT_PACK)).tree()
        return {name: File(it.read(), it.executable) for name, it in found.items()}


def _remove_dropped_files(moved: _Ready) -> None:
    """Unedited files of the installed version that the source no longer has."""
    for path in moved.skill.paths:
        if record := read_manifest(os.path.dirname(path)).get(moved.skill.id):
            seen = look_at(path, moved.installed.keys() - record.files.keys())
            dropped = [name for name, digest in seen.items() if digest == moved.installed[name].digest()]
            carry_out([plan_edits(path, dict.fromkeys(dropped), seen)])
