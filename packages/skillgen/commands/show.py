"""`show`: one skill as an agent would get it."""

from typing import Unpack

from attrs import evolve, frozen

from skillgen.commands.absent_skill import absent_skill
from skillgen.errors import Problem, fault, suggest
from skillgen.files.tree import Tree
from skillgen.model.skill import SKILL_FILE
from skillgen.request import Options, make_request
from skillgen.run import open_run


@frozen
class Shown:
    id: str
    target: str
    files: Tree
    warnings: tuple[Problem, ...]

    def read(self, path: str = SKILL_FILE) -> bytes:
        if path not in self.files:
            raise fault(
                None, None, f'"{self.id}" has no file "{path}"', suggest(path, self.files, "Its files")
            )
        return self.files[path].read()


def show(skill_id: str, **options: Unpack[Options]) -> Shown:
    """The skill's files, rendered for the first target."""
    options["skills"] = [skill_id]
    with open_run(make_request(options), keep_files=True) as run:
        folder, target = next(iter(run.folders.items()))
        if target.folder == "skills":
            # Nothing is written, so it does no harm that this is where a pack keeps its sources.
            run = evolve(run, request=make_request(options, not_input=()))
        loaded = run.load()
        skills = evolve(run, folders={folder: target}).build(loaded)[0].skills
        if skill_id not in skills:
            raise absent_skill(skill_id, loaded, target.name)
    return Shown(skill_id, target.name, skills[skill_id].files, run.warnings)
