"""Loads what is to be linted, and gives its files as their author saved them."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from attrs import frozen

from skillgen.build import build, reported
from skillgen.discovery.find import find_skills
from skillgen.discovery.offer import pack_below
from skillgen.errors import (
    LeftOut,
    NotRead,
    OverLimit,
    Problem,
    Remark,
    Repaired,
    Report,
    SkillgenError,
    fault,
)
from skillgen.files.read import exists, is_within, read_bytes
from skillgen.files.tree import File
from skillgen.linting.rules import FileHit, Hit
from skillgen.loader.outputs import as_draft, read_outputs
from skillgen.loader.pack import read_pack, top_files
from skillgen.loader.resources import refuse_damaged_partial, resource_conflicts
from skillgen.model.names import is_licence, is_readme
from skillgen.model.pack import CONFIG_FILE, PACK_FILE, PARTS, TEMPLATE_SUFFIX, Draft, Location, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import DEFAULT_TARGET, TARGETS, Target
from skillgen.project.config import is_pack_folder, is_project_pack, pack_at, personal_folder
from skillgen.project.ignored_files import dropped_from_commits
from skillgen.request import Options, Request, make_request
from skillgen.resolver.resolve import Loaded, Resolver
from skillgen.run import Run, open_run
from skillgen.sources.shapes import BUILT_IN, built_in_names, is_remote, masked
from skillgen.templating.render import Engines, Renderer
from skillgen.templating.variables import Declared, converted

_RULE_OF_WARNING = {LeftOut: "left-out", NotRead: "not-read"}

_BY_TYPE = {"boolean": "false", "integer": "1", "list": "value", "string": "value", "version": "1.0"}


@frozen
class LintPath:
    """What the path on the command line stands for."""

    folder: str
    """The pack or tree to load."""
    within: str | None = None
    """The real path of the part of it that was asked about."""

    @property
    def is_project(self) -> bool:
        return is_project_pack(self.folder)

    @property
    def root(self) -> str:
        """The folder of the project, if this is one or its own pack."""
        return (os.path.dirname(self.folder) or ".") if self.is_project else self.folder

    @property
    def as_project(self) -> Options:
        """The options of a run on that project."""
        is_personal = os.path.realpath(self.root) == os.path.realpath(personal_folder())
        return {"project": self.root, "global_": is_personal}

    @property
    def is_pack(self) -> bool:
        return is_pack_folder(self.folder)

    def covers(self, file: str) -> bool:
        return not self.within or is_within(os.path.realpath(file), self.within)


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
    extended: Sequence[tuple[str, str, File]] = ()
    """Each finished file of the skills that a pack takes from others, after its path and its skill."""

    @property
    def all_builds(self) -> list[SkillTemplate]:
        return [*self.skills, *(skill for _, skill in self.other_builds)]


def find_lint_path(path: str) -> LintPath:
    """A pack, a part of a pack, or else a tree of skills."""
    if path in built_in_names() and not os.path.exists(path):
        return LintPath(os.path.join(BUILT_IN, path))
    if is_remote(path):
        raise fault(masked(path), None, "lint reads only what is on this machine", "clone or unpack it first")
    if not os.path.exists(path := os.path.normpath(os.path.expanduser(path))):
        raise fault(
            masked(path), None, "no such file or folder", "give a pack's folder, or a folder of skills"
        )
    is_folder = os.path.isdir(path)
    folder = path if is_folder else os.path.dirname(path) or "."
    if is_folder and (pack := pack_at(folder) or pack_below(folder)):
        return LintPath(os.path.normpath(pack))
    if not is_folder and os.path.basename(path) == PACK_FILE:
        return LintPath(folder)
    for above in (full := Path(os.path.abspath(path))).parents:
        if full.relative_to(above).parts[0] in PARTS and is_pack_folder(str(above)):
            return LintPath(
                str(above) if os.path.isabs(path) else os.path.relpath(above), os.path.realpath(path)
            )
    if not (is_folder or os.path.basename(path).lower().startswith("skill.md")):
        fix = "give a SKILL.md or a folder; unpack an archive first"
        raise fault(path, None, "this file is not a skill", fix)
    return LintPath(folder)


def load_tree(lint_path: LintPath, report: Report) -> LintInput:
    """Each skill alone, as a client reads it: a fault in one hides nothing in the others.

    A run would choose among the skills and repair their links, and so hide what clients meet in this folder.
    """
    name = os.path.basename(os.path.abspath(lint_path.folder))
    location = Location(lint_path.folder, lint_path.folder, name)
    if not any(find_skills(lint_path.folder, Report())) and written_folders(lint_path):
        # The personal project has all its skills in other folders.
        return LintInput(Pack(location), [])
    pack = read_pack(location, (), report)
    renderer = Renderer(pack, Engines({}))
    skills: list[SkillTemplate] = []
    for draft in pack.skills:
        with report.collecting():
            skills += filter(None, [renderer.skill(draft)])
    return LintInput(pack, skills)


def pack_request(lint_path: LintPath, variables: Mapping[str, Any]) -> Request:
    if lint_path.is_project:
        return make_request(lint_path.as_project | {"vars": variables}, not_input=())
    # A folder called "base" must not be taken for the built-in pack.
    return make_request(
        {"vars": variables, "project": None, "packs": os.path.join(".", lint_path.folder)}, ()
    )


def load_pack(lint_path: LintPath, run: Run) -> LintInput | None:
    """Emits the pack, so as to meet each fault that `emit` would. None if the pack does not load."""
    with run.report.collecting():
        loaded = run.load()
        if lint_path.is_project:
            loaded = loaded._replace(selection=loaded.selection._replace(only=None))
        else:
            loaded = with_stand_ins(loaded)
        pack = loaded.packs[-1]
        targets = {it.name: it for it in (DEFAULT_TARGET, *_named_targets(pack), *run.folders.values())}
        skills: dict[str, SkillTemplate] = {}
        other_builds, extended = [], []
        for built in reported(build(loaded, targets), run.report, must_be_settled=True):
            if skills.setdefault(built.skill.id, built.skill) is not built.skill:
                other_builds.append((built.folder, built.skill))
            elif built.pack is not pack and not lint_path.is_project:
                folder = run.sources.shown(os.path.dirname(str(built.skill.path)))
                extended += [(f"{folder}/{name}", built.skill.id, it) for name, it in built.files.items()]
        return LintInput(pack, list(skills.values()), other_builds, Resolver(loaded).engines, extended)
    return None


def _named_targets(pack: Pack) -> list[Target]:
    """The targets that the pack names in quotes, as in `target == "codex"`, and so is meant to serve."""
    text = b"".join(it for it in template_sources(pack) if b"target" in it).replace(b"'", b'"')
    return [target for name, target in TARGETS.items() if f'"{name}"'.encode() in text]


def files_to_scan(pack: Pack) -> Iterator[tuple[str, str | None, bytes]]:
    """Each file's path, the id of its skill if it has one, and its bytes."""
    # The loader repairs the links in some resources, and then keeps their saved bytes apart.
    originals = {file.stored_at: file for file in pack.offer.originals}
    seen: set[str | None] = set()
    for draft in one_for_each_file((*pack.skills, *pack.overlays)):
        if whole := draft.old_files.get(os.path.basename(draft.path)):
            yield draft.path, draft.id, whole.read()
        else:
            yield draft.path, draft.id, draft.source if draft.is_overlay else as_saved(draft)
        for name, file in draft.resources.items():
            path = resource_path(draft, name)
            if saved := file if file.stored_at else originals.get(path):
                seen.add(path)
                yield path, draft.id, saved.read()
        yield from ((it.stored_at, draft.id, it.read()) for it in draft.edit_files.values() if it.stored_at)
    yield from ((path, None, data) for path, data in pack.partials.values())
    shared = [*pack.data.files.values(), *(file for path, file in originals.items() if path not in seen)]
    if pack.file:
        yield pack.file_path, None, read_bytes(pack.file_path)
        shared += top_files(pack, lambda name: is_licence(name) or is_readme(name), Report()).values()
        shared += read_outputs(pack, Report()).values()
    yield from ((str(file.stored_at), None, file.read()) for file in shared)


def as_saved(draft: Draft) -> bytes:
    """The loader warns whenever it has repaired a file's frontmatter."""
    return read_bytes(draft.path) if draft.warnings and not draft.errors else draft.source


def resource_path(draft: Draft, name: str) -> str:
    return draft.resources[name].stored_at or os.path.join(os.path.dirname(draft.path), *name.split("/"))


def template_sources(pack: Pack) -> Iterator[bytes]:
    """Each file of the pack that may hold Jinja, once."""
    yield from (data for _, data in pack.partials.values())
    for draft in (*own_drafts(pack), as_draft(read_outputs(pack, Report()))):
        if draft.templated or draft.is_overlay:
            yield draft.source
        if draft.templated:
            yield from (it.read() for name, it in draft.resources.items() if name.endswith(TEMPLATE_SUFFIX))


def own_drafts(pack: Pack) -> list[Draft]:
    """A family's template is among them only if it has no members."""
    return one_for_each_file((*pack.family_templates, *pack.skills, *pack.overlays))


def one_for_each_file(drafts: Iterable[Draft]) -> list[Draft]:
    """The members of a family share one file, and the last of them stands for it."""
    return list({draft.path: draft for draft in drafts}.values())


def invalid(errors: Iterable[Problem], folder: str) -> Iterator[FileHit]:
    return ((it.path or folder, None, Hit("invalid", it.line, it.cause, it.fix)) for it in errors)


def load_faults(pack: Pack) -> Iterator[FileHit]:
    """Those of all its files. `emit` reports only the faults of the files that it uses."""
    report = Report()
    for draft in (*pack.skills, *pack.overlays):
        report.errors += [*draft.errors, *resource_conflicts(draft.resources)]
    for name, (path, data) in pack.partials.items():
        if not posixpath.basename(name).startswith("."):
            with report.collecting():
                refuse_damaged_partial(data, path)
    return invalid(
        chain(report.errors, pack.data.errors, *pack.data.unreadable.values()), pack.location.folder
    )


def load_warnings(pack: Pack | None, warnings: Sequence[Problem], folder: str) -> Iterator[FileHit]:
    drafts = [*pack.skills, *pack.overlays] if pack else []
    owners = dict.fromkeys(warnings) | {it: draft.id for draft in drafts for it in draft.warnings}
    for problem, skill_id in owners.items():
        path, is_fetched = problem.path or folder, is_remote(problem.path or "")
        # What a fetched pack holds is not this author's to fix.
        if (rule := _RULE_OF_WARNING.get(type(problem))) and not is_fetched:
            yield path, skill_id, Hit(rule, None, problem.cause, problem.fix)
        # In the author's own files, each repair and limit has a rule of its own.
        elif isinstance(problem, Remark) and (is_fetched or not isinstance(problem, Repaired | OverLimit)):
            yield path, skill_id, Hit("remark", problem.line, problem.cause, problem.fix)


def remarks_on_project(lint_path: LintPath, variables: Mapping[str, Any]) -> list[Problem]:
    """What `add` and `update` once said, if the folder is a project's. Its faults are for `check` to tell."""
    if not os.path.isfile(os.path.join(lint_path.root, CONFIG_FILE)):
        return []
    with suppress(SkillgenError), open_run(make_request(lint_path.as_project | {"vars": variables})) as run:
        outputs = run.build(run.load())
        run.report.warnings += dropped_from_commits(outputs)
        return [it for it in run.warnings if isinstance(it, Remark)]
    return []


def written_folders(lint_path: LintPath) -> list[str]:
    """The output folders, if the folder is a project's. Other people's skills are checked there."""
    if lint_path.is_project or (not lint_path.is_pack and exists(os.path.join(lint_path.root, CONFIG_FILE))):
        with suppress(SkillgenError):
            folders = Run(make_request(lint_path.as_project)).folders
            return [it for it in folders if os.path.isdir(it) and next(find_skills(it, Report()), None)]
    return []


def with_stand_ins(loaded: Loaded) -> Loaded:
    values = {it: _stand_in(it) if value is None else value for it, value in loaded.values.items()}
    return loaded._replace(values=values)


def _stand_in(variable: Declared) -> Any:
    return converted(variable.type, variable.choices[0] if variable.choices else _BY_TYPE[variable.type])
