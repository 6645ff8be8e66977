"""Names what would be read if only it stood elsewhere, so that it does not pass for a smaller pack."""

import os

from skillgen.errors import NotRead, Report
from skillgen.files.read import entries_of, exists
from skillgen.loader.discovery import find_skills, is_skill
from skillgen.loader.resources import Bounds
from skillgen.model.names import is_id
from skillgen.model.pack import PARTS, Pack
from skillgen.model.skill import SKILL_FILE

_MOVE = "a pack with a pack.yaml keeps each skill in skills/<id>/"


def check_places(pack: Pack, skills: str | None, bounds: Bounds, report: Report) -> None:
    """For a pack with a `pack.yaml`, or the project's own. `skills` is its folder of that name."""
    folder = pack.location.folder
    is_empty = not (pack.skills or pack.overlays or pack.partials or pack.offer.left_out)
    if is_empty and pack.file and not pack.file.extends:
        found = find_skills(folder, Report(), bounds.boundary, ignores=bounds.ignores)
        if stray := next((it for it in found if not it.generated), None):
            report.error(stray.folder, None, "this skill is not read", _MOVE)
    for entry in _not_ignored(folder, bounds):
        name = entry.name
        is_misspelt = name in ("skill", "overlay", "partial") and entry.is_dir()
        if is_misspelt and not exists(os.path.join(folder, f"{name}s")):
            report.error(entry.path, None, "this folder is not read", f"rename it to {name}s")
        elif name not in PARTS and (name == SKILL_FILE or is_skill(entry.path)):
            report.warnings.append(NotRead(entry.path, None, "this skill is not read", _MOVE))
    for entry in _not_ignored(skills, bounds) if skills else ():
        if entry.name.endswith((".md", ".md.jinja")) and is_id(entry.name.partition(".")[0]):
            fix = "a skill is a folder: skills/<id>/SKILL.md"
            report.warnings.append(NotRead(entry.path, None, "this file is not read", fix))


def _not_ignored(folder: str, bounds: Bounds) -> list[os.DirEntry[str]]:
    real, ignores = os.path.realpath(folder), bounds.ignores
    return [
        it for it in entries_of(folder) if not (ignores and ignores(os.path.join(real, it.name), it.is_dir()))
    ]
