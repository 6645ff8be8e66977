"""Keeps the index of skills in the files that `index` in `skillgen.yaml` names."""

import os
from collections.abc import Sequence

from skillgen.emitter.index import COMMANDS, index_text
from skillgen.errors import fault
from skillgen.files.read import is_within, read_bytes
from skillgen.model.output import Output
from skillgen.model.targets import SHARED_FOLDER, target_named
from skillgen.project.config import Project
from skillgen.project.folders import INDEX, USUAL_INDEX_FILES, read_places
from skillgen.templating.variables import Values
from skillgen.writer.block import START, plan_block
from skillgen.writer.plan import Plan


def plan_index_files(project: Project, values: Values, outputs: Sequence[Output]) -> list[Plan]:
    plans = []
    for path, name in _listed_files(project).items():
        commands = [(it.name, str(value)) for it, value in values.items() if it.name in COMMANDS and value]
        descriptions = {
            f"{output.target.path}/{key}": skill.description
            for output in _outputs_for(name, outputs)
            for key, skill in output.skills.items()
            if skill.listing_chars
        }
        plans.append(plan_block(_shown(path, project), index_text(commands, descriptions)))
    return plans + plan_removal(project, keep_listed=True)


def plan_removal(project: Project, keep_listed: bool = False) -> list[Plan]:
    """Takes the index out of the listed files, those listed before, and the agents' usual ones."""
    listed = _listed_files(project)
    found = set() if keep_listed else set(listed)
    for name in (*USUAL_INDEX_FILES, *(place.path for place in read_places(project) if place.kind == INDEX)):
        path = _real_path(name, project)
        is_ours = path not in listed and (
            project.is_personal or is_within(path, os.path.realpath(project.root))
        )
        if is_ours and os.path.isfile(path) and START in read_bytes(path):
            found.add(path)
    return [plan_block(_shown(path, project), None) for path in sorted(found)]


def _listed_files(project: Project) -> dict[str, str]:
    """Each file's name by its real path, so that a link and its target count once."""
    found: dict[str, str] = {}
    for name, line in project.listed("index"):
        path = _real_path(name, project)
        root = os.path.realpath(project.root)
        is_inside = is_within(path, root) and not is_within(path, os.path.join(root, ".git"))
        if not (project.is_personal or is_inside):
            raise fault(project.config_path, line, f'"{name}" leads out of the project', "name a file in it")
        if not path.lower().endswith((".md", ".mdc", "rules")):
            fix = "name the file that your agent reads first, such as AGENTS.md"
            raise fault(project.config_path, line, f'"{name}" is not a Markdown file', fix)
        # Where git cannot make links, a link is checked out as a file that holds its target's name.
        if not (os.path.isfile(path) and read_bytes(path).decode(errors="replace") in USUAL_INDEX_FILES):
            found.setdefault(path, name.replace("\\", "/"))
    return found


def _real_path(name: str, project: Project) -> str:
    return os.path.realpath(os.path.join(project.root, os.path.expanduser(name.replace("\\", "/"))))


def _shown(real_path: str, project: Project) -> str:
    if project.is_personal:
        return real_path
    return os.path.join(project.root, os.path.relpath(real_path, os.path.realpath(project.root)))


def _outputs_for(name: str, outputs: Sequence[Output]) -> list[Output]:
    """The folder of the agent that reads this file, or else the one that most agents read, at every depth."""

    def rank(output: Output) -> tuple[bool, bool]:
        readers = (target_named(it) for it in (output.target.name, *output.target.also_for))
        is_its_file = any(os.path.basename(name) == os.path.basename(it.instructions) for it in readers)
        return is_its_file, output.target.folder.endswith(SHARED_FOLDER)

    # A folder that only some entries' targets add lacks the other skills.
    usual = [it for it in outputs if it.target.is_usual]
    folder = max(usual, key=rank).target.folder
    return [it for it in outputs if it.target.folder == folder]
