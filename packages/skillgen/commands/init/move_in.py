"""`init --import`: skills that another installer put here become picks that follow their sources."""

import json
import os
import tempfile
from collections.abc import Iterable, Sequence

from attrs import frozen

from skillgen.commands.init.installed import Installed, Origin
from skillgen.commands.init.local_edits import EditFinder, differing_lines
from skillgen.errors import ConflictError, Problem, Report, SkillgenError, slashed
from skillgen.files.read import decode
from skillgen.files.tree import File, Tree
from skillgen.manifest.records import read_manifest
from skillgen.markdown.frontmatter import split
from skillgen.model.names import is_id
from skillgen.model.pack import CONFIG_FILE, PROJECT_PACK
from skillgen.model.powers import Ask, Grant
from skillgen.model.skill import SKILL_FILE
from skillgen.project.config import Project
from skillgen.request import Options
from skillgen.writer.apply import carry_out
from skillgen.writer.disk import Disk
from skillgen.writer.edits import create_files, look_at, plan_edits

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

    def is_named_by(self, problem: Problem) -> bool:
        """A wrong guess loses nothing: a skill that is not imported stays as it is."""
        in_quotes = any(f'"{name}"' in problem.cause for name in (self.pick, self.skill.id))
        needs_consent = f"\n    {self.skill.id}: " in problem.cause
        return in_quotes or needs_consent or f"/{self.pick}/" in slashed(problem.path or "")


def move_in(
    project: Project, skills: Sequence[Installed], yes: bool, ask: Ask | None, report: Report
) -> MovedIn:
    """A skill that cannot be taken over stays as it is, with a warning."""
    from skillgen import add, emit

    moved: list[_Ready] = []
    accepted: list[Grant] = []
    for source, group in _prepared(skills, report).items():
        while group:
            try:
                changes = add(
                    source,
                    skills=[it.pick for it in group],
                    rename={it.pick: it.skill.id for it in group if it.needs_rename},
                    yes=yes,
                    ask=ask,
                    project=project.root,
                    global_=project.is_personal,
                )
            except SkillgenError as error:
                group = _without_faulty(group, error, report)
                continue
            report.warnings += changes.warnings
            accepted += changes.accepted
            moved += group
            break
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


def _without_faulty(group: Sequence[_Ready], error: SkillgenError, report: Report) -> list[_Ready]:
    """The skills to try again. If the error names none of them, it is about their whole source."""
    faulty = [it for it in group if any(map(it.is_named_by, error.problems))]
    if not faulty:
        _leave([it.skill for it in group], error.problems, report)
        return []
    for problem in error.problems:
        if named := [it.skill for it in faulty if it.is_named_by(problem)]:
            _leave(named, [problem], report)
    return [it for it in group if it not in faulty]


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
