"""`new pack`, `new skill` and `import`: the jobs that start a pack. None overwrites a file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillgen.authoring import scaffold
from skillgen.authoring.staging import refuse_existing, staged, write_files
from skillgen.errors import Problem, Report, fault
from skillgen.loader.discovery import is_within
from skillgen.model.pack import PACK_FILE, PROJECT_PACK
from skillgen.model.skill import SkillTemplate

if TYPE_CHECKING:
    from skillgen.request import StrPath

_ELSEWHERE = "choose a new or empty folder"


class Imported(NamedTuple):
    folder: str
    name: str
    templates: tuple[str, ...]
    ready_made: tuple[str, ...]
    licences: tuple[str, ...]
    warnings: tuple[Problem, ...]


def new_pack(folder: "StrPath", *, name: str | None = None, extends: str | Iterable[str] = ()) -> list[str]:
    """Creates a pack with one example skill, and returns the paths of its files."""
    folder = _typed_path(folder)
    parents = [_as_parent(spec, folder) for spec in ([extends] if isinstance(extends, str) else extends)]
    files = scaffold.pack_files(scaffold.pack_name(folder, name), parents)
    if os.path.lexists(os.path.join(folder, "README.md")):
        del files["README.md"]
    refuse_existing(folder, [PACK_FILE], _ELSEWHERE)
    with staged(folder, f"{_ELSEWHERE}, or make a pack of existing skills with `skillgen import`") as scratch:
        write_files(scratch, files)
    return [os.path.normpath(os.path.join(folder, name)) for name in files]


def new_skill(skill_id: str, *, pack: "StrPath | None" = None, description: str | None = None) -> str:
    """Creates a template, and returns its path.

    It goes into `pack`, or the pack that the current folder is in, or else the project's `.skillgen/`.
    """
    from skillgen.authoring.templating import literal

    SkillTemplate(id=skill_id)
    folder = scaffold.nearest_pack() if pack is None else _typed_path(pack)
    if os.path.basename(folder) != PROJECT_PACK and not os.path.exists(os.path.join(folder, PACK_FILE)):
        raise fault(
            folder, None, f"this is not a pack: it has no {PACK_FILE}", "create one with `skillgen new pack`"
        )
    name = f"{skill_id}/{scaffold.TEMPLATE_FILE}"
    with staged(os.path.normpath(os.path.join(folder, "skills")), "choose another id") as scratch:
        write_files(scratch, {name: scaffold.skill_template(skill_id, description and literal(description))})
    return os.path.normpath(os.path.join(folder, "skills", name))


def import_skills(
    source: "StrPath",
    out: "StrPath",
    *,
    name: str | None = None,
    skills: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
) -> Imported:
    """Makes a pack of existing skills. A skill becomes a template if that renders the same bytes."""
    from skillgen.authoring.bundle.contents import licences
    from skillgen.authoring.importing import originals, write_skills
    from skillgen.pipeline import load
    from skillgen.request import make_request

    report, out = Report(), _typed_path(out)
    name = scaffold.pack_name(out, name)
    request = make_request({"packs": source, "project": None, "skills": skills, "exclude": exclude}, report)
    loaded = load(request._replace(folders={}), report)
    location = (pack := loaded.packs[-1]).location
    if pack.file:
        raise fault(
            location.spec, None, "this is a pack already", 'copy it, or name it under "extends" in your own'
        )
    if is_within(os.path.realpath(out), os.path.realpath(location.folder)):
        raise fault(
            out, None, "this folder lies inside the source, which is never changed", "choose one outside it"
        )
    refuse_existing(out, [PACK_FILE, "skills"], _ELSEWHERE)
    with loaded.sources.rewording(report):
        found = originals([resolved.skill for resolved in loaded.resolve(report)], report)
        notices = licences(pack, report)
        report.raise_errors()
    with staged(out, _ELSEWHERE) as scratch:
        write_files(scratch, {PACK_FILE: scaffold.pack_file(name)})
        templates = write_skills(scratch, found)
        write_files(scratch, {it: file for it, file in notices.items() if not _holds(out, it, file.read())})
    ready_made = tuple(original.skill.id for original in found if original.skill.id not in templates)
    warnings = tuple(dict.fromkeys(report.warnings))
    return Imported(out, name, tuple(sorted(templates)), ready_made, tuple(notices), warnings)


def _typed_path(path: "StrPath") -> str:
    return os.path.normpath(os.path.expanduser(path))


def _holds(folder: str, name: str, data: bytes) -> bool:
    return os.path.isfile(path := os.path.join(folder, name)) and Path(path).read_bytes() == data


def _as_parent(spec: str, folder: str) -> str:
    """A path is typed from the current folder, but pack.yaml reads it from the pack's."""
    from skillgen.project.listed_packs import saved_spelling, shown
    from skillgen.sources.spec import GIVE_LOGIN, has_credentials

    if has_credentials(spec):
        raise fault(shown(spec), None, f"its login or token would be published in {PACK_FILE}", GIVE_LOGIN)
    return saved_spelling(spec, folder, Report())
