"""`new pack` and `new skill`. Neither overwrites a file."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from skillgen.authoring import scaffold
from skillgen.errors import Problem, fault
from skillgen.model.pack import PACK_FILE, PROJECT_PACK
from skillgen.model.skill import SkillTemplate
from skillgen.project.config import nearest_pack, personal_project
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.writer.user_files import create_files, refuse_existing

if TYPE_CHECKING:
    from skillgen.request import StrPath

ELSEWHERE = "choose a new or empty folder"


def new_pack(
    folder: "StrPath",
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
    parents = [_as_parent(spec, source) for spec in ([extends] if isinstance(extends, str) else extends)]
    if repo:
        from skillgen.authoring.repository import new_repository

        return new_repository(folder, name, parents, warn)
    files = scaffold.pack_files(scaffold.pack_name(folder, name), parents)
    if os.path.lexists(os.path.join(folder, "README.md")):
        del files["README.md"]
    refuse_existing(folder, [PACK_FILE], ELSEWHERE)
    fix = f"{ELSEWHERE}, or make a pack of existing skills with `skillgen import`"
    refuse_existing(folder, sorted({name.partition("/")[0] for name in files}), fix)
    create_files(folder, files, fix)
    return [os.path.normpath(os.path.join(folder, name)) for name in files]


def new_skill(
    skill_id: str, *, pack: "StrPath | None" = None, description: str | None = None, global_: bool = False
) -> str:
    """Creates a template, and returns its path.

    It goes into `pack`, or the pack that the current folder is in, or else the project's `.skillgen/`.
    """
    from skillgen.templating.literal import literal

    SkillTemplate(id=skill_id)
    if global_ and pack is not None:
        raise fault(None, None, "--pack and --global both say where to write", "give one of them")
    if global_:
        folder = personal_project().own_pack.folder
    else:
        folder = nearest_pack() if pack is None else scaffold.source_in(typed_path(pack))
    if os.path.basename(folder) != PROJECT_PACK and not os.path.exists(os.path.join(folder, PACK_FILE)):
        raise fault(
            folder, None, f"this is not a pack: it has no {PACK_FILE}", "create one with `skillgen new pack`"
        )
    skills, name = os.path.normpath(os.path.join(folder, "skills")), f"{skill_id}/{scaffold.TEMPLATE_FILE}"
    template = scaffold.skill_template(skill_id, description and literal(description))
    refuse_existing(skills, [skill_id], fix := "choose another id")
    create_files(skills, {name: template}, fix)
    return os.path.normpath(os.path.join(skills, name))


def typed_path(path: "StrPath") -> str:
    return os.path.normpath(os.path.expanduser(path))


def _as_parent(spec: str, folder: str) -> str:
    """A path is typed from the current folder, but pack.yaml reads it from the pack's."""
    from skillgen.project.listed_packs import saved_spelling, shown
    from skillgen.sources.spec import GIVE_LOGIN, has_credentials

    if has_credentials(spec):
        raise fault(shown(spec), None, f"its login or token would be published in {PACK_FILE}", GIVE_LOGIN)
    return saved_spelling(spec, folder)
