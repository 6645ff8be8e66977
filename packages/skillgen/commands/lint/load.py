"""Loads what is to be linted: a pack through the pipeline, or a tree of skills one file at a time."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from skillgen.commands.lint.source_files import template_sources
from skillgen.commands.stand_ins import with_stand_ins
from skillgen.errors import Report, fault
from skillgen.loader.pack import read_pack
from skillgen.loader.repository import pack_below
from skillgen.model.pack import PACK_FILE, PARTS, PROJECT_PACK, Location, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import DEFAULT_TARGET, TARGETS, Target
from skillgen.request import Request, make_request
from skillgen.resolver.resolve import Resolver
from skillgen.run import Run
from skillgen.sources.locate import BUILT_IN, built_in_names
from skillgen.sources.shapes import is_remote, masked
from skillgen.templating.render import Engines, Renderer


@frozen
class LintPath:
    """What the path on the command line stands for."""

    folder: str
    """The pack or tree to load."""
    within: str | None = None
    """The real path of the part of it that was asked about."""

    @property
    def is_project(self) -> bool:
        return os.path.basename(os.path.abspath(self.folder)) == PROJECT_PACK

    @property
    def is_pack(self) -> bool:
        return self.is_project or os.path.exists(os.path.join(self.folder, PACK_FILE))


@frozen
class LintInput:
    """What the rules are applied to."""

    pack: Pack
    skills: list[SkillTemplate]
    """All that a user of the pack gets, the skills of the packs that it extends included."""
    other_builds: Sequence[tuple[str, SkillTemplate]] = ()
    """Each skill again for each further target, by that target's name, if its templates read `target`."""
    engines: Engines | None = None
    """The packs' Jinja, if the branches that no render took are to be checked too."""

    @property
    def all_builds(self) -> list[SkillTemplate]:
        return [*self.skills, *(skill for _, skill in self.other_builds)]


def find_lint_path(path: str) -> LintPath:
    if path in built_in_names() and not os.path.exists(path):
        return LintPath(os.path.join(BUILT_IN, path))
    if is_remote(path):
        raise fault(masked(path), None, "lint reads only what is on this machine", "clone or unpack it first")
    if not os.path.exists(path := os.path.normpath(os.path.expanduser(path))):
        raise fault(
            masked(path), None, "no such file or folder", "give a pack's folder, or a folder of skills"
        )
    given = LintPath(path if os.path.isdir(path) else os.path.dirname(path) or ".")
    if given.is_pack and (given.folder == path or os.path.basename(path) == PACK_FILE):
        return given
    own = os.path.normpath(os.path.join(path, PROJECT_PACK))
    if os.path.isdir(own):
        return LintPath(own)
    if given.folder == path and (below := pack_below(path)):
        return LintPath(os.path.normpath(below))
    for above in (full := Path(os.path.abspath(path))).parents:
        if full.relative_to(above).parts[0] in PARTS:
            lint_path = LintPath(
                str(above) if os.path.isabs(path) else os.path.relpath(above), os.path.realpath(path)
            )
            if lint_path.is_pack:
                return lint_path
    if given.folder != path and not os.path.basename(path).lower().startswith("skill.md"):
        raise fault(
            path, None, "this file is not a skill", "give a SKILL.md or a folder; unpack an archive first"
        )
    return given


def load_tree(lint_path: LintPath, report: Report) -> LintInput:
    """Each skill alone, as a client reads it: a fault in one hides nothing in the others.

    A run would choose among the skills and repair their links, and so hide what clients meet in this folder.
    """
    name = os.path.basename(os.path.abspath(lint_path.folder))
    pack = read_pack(Location(lint_path.folder, lint_path.folder, name), (), report)
    renderer = Renderer(pack, Engines({}))
    skills: list[SkillTemplate] = []
    for draft in pack.skills:
        with report.collecting():
            skills += filter(None, [renderer.skill(draft)])
    return LintInput(pack, skills)


def pack_request(lint_path: LintPath, variables: Mapping[str, Any]) -> Request:
    if lint_path.is_project:
        return make_request({"vars": variables, "project": os.path.dirname(lint_path.folder)}, not_input=())
    # A folder called "base" must not be taken for the built-in pack.
    return make_request(
        {"vars": variables, "project": None, "packs": os.path.join(".", lint_path.folder)}, ()
    )


def load_pack(lint_path: LintPath, run: Run) -> LintInput | None:
    """Emits the pack, so as to meet each fault that `emit` would. None if the pack does not load."""
    with run.report.collecting():
        loaded = run.load()
        if lint_path.is_project:
            loaded = evolve(loaded, selection=evolve(loaded.selection, only=None))
        else:
            loaded = with_stand_ins(loaded)
        pack = loaded.packs[-1]
        targets = {it.name: it for it in (DEFAULT_TARGET, *_named_targets(pack), *run.folders.values())}
        skills: dict[str, SkillTemplate] = {}
        other_builds = []
        for built in evolve(run, folders=targets).skills(loaded):
            if skills.setdefault(built.skill.id, built.skill) is not built.skill:
                other_builds.append((built.folder, built.skill))
        return LintInput(pack, list(skills.values()), other_builds, Resolver(loaded).engines)
    return None


def _named_targets(pack: Pack) -> list[Target]:
    """The targets that the pack names in quotes, as in `target == "codex"`, and so is meant to serve."""
    text = b"".join(it for it in template_sources(pack) if b"target" in it).replace(b"'", b'"')
    return [target for name, target in TARGETS.items() if f'"{name}"'.encode() in text]
