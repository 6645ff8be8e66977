"""`new pack`, `new skill` and `import`. None of them overwrites a file."""

import os
from collections.abc import Callable, Iterable, Sequence

from skillgen.authoring.importing import Imported, import_pack
from skillgen.authoring.scaffold import as_parent, create_pack, create_skill
from skillgen.errors import Problem, fault
from skillgen.model.skill import SkillTemplate
from skillgen.project.config import nearest_pack, pack_at, personal_project
from skillgen.request import Options, StrPath, as_list, typed_path
from skillgen.sources.shapes import SOURCE_FOLDER


def new_pack(
    folder: StrPath,
    *,
    name: str | None = None,
    extends: str | Iterable[str] = (),
    repo: bool = False,
    warn: Callable[[Sequence[Problem]], None] = lambda warnings: None,
) -> list[str]:
    """Creates a pack with one example skill, and returns the paths of its files.

    With `repo` the folder becomes a repository to publish from, with the pack in `.pack/`. `warn` then
    gets the warnings of its first build.
    """
    folder = typed_path(folder)
    source = os.path.join(folder, SOURCE_FOLDER) if repo else folder
    parents = [as_parent(spec, source) for spec in as_list(extends)]
    if not repo:
        return create_pack(folder, name, parents)
    # This builds a bundle, whose modules are slow to import.
    from skillgen.authoring.repository import create_repository

    return create_repository(folder, name, parents, warn)


def new_skill(
    skill_id: str, *, pack: StrPath | None = None, description: str | None = None, global_: bool = False
) -> str:
    """Creates a template, and returns its path.

    It goes into `pack`, or the pack that the current folder is in, or else the project's `.skillgen/`.
    """
    return start_skill(skill_id, pack, description, global_)[0]


def start_skill(skill_id: str, pack: StrPath | None, description: str | None, global_: bool) -> list[str]:
    """As `new_skill`, but returns every new path."""
    SkillTemplate(id=skill_id)  # Raises for an invalid id.
    if global_ and pack is not None:
        raise fault(None, None, "--pack and --global both say where to write", "give one of them")
    if global_:
        folder = personal_project().own_pack.folder
    elif pack is None:
        folder = nearest_pack()
    else:
        folder = pack_at(typed_path(pack)) or typed_path(pack)
    return create_skill(folder, skill_id, description)


def import_skills(
    source: StrPath,
    out: StrPath,
    *,
    name: str | None = None,
    skills: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    templates: bool = False,
) -> Imported:
    """Makes a pack of existing skills. A skill becomes a template if that renders the same bytes.

    With `templates` the pack is verbatim, so that any skill does.
    """
    options = Options(packs=source, skills=skills, exclude=exclude)
    return import_pack(options, typed_path(out), name, templates)
