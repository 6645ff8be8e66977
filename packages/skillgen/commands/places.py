"""Keeps the project's record of its own output folders and index files."""

from skillgen.commands.index import USUAL_FILES, covers_the_project
from skillgen.model.targets import TARGETS
from skillgen.project.config import Project
from skillgen.project.folders import INDEX, PLACES_FILE, Place, dump_places, read_places
from skillgen.run import Run
from skillgen.writer.plan import Plan
from skillgen.writer.user_files import look_at, plan_edits


def remember_places(run: Run) -> Plan:
    """A dropped place is forgotten only by a run that prunes it."""
    project = run.project
    places = {Place(INDEX, name) for name, _ in project.listed("index") if name not in USUAL_FILES}
    if any(not isinstance(entry, str) for entry, _ in project.listed("targets")):
        places |= {
            Place(it.name, it.folder) for it in project.targets() if it.folder != TARGETS[it.name].folder
        }
    return plan_places(project, places if covers_the_project(run) else places | read_places(project))


def plan_places(project: Project, places: set[Place]) -> Plan:
    seen = look_at(project.root, [PLACES_FILE])
    files = {} if places == read_places(project) else {PLACES_FILE: dump_places(places)}
    return plan_edits(project.root, files, seen)
