"""`show`, `explain`, `resolve` and `render`: skills as values, with nothing written."""

from collections.abc import Iterator
from typing import Unpack

from attrs import evolve, frozen

from skillgen.build import build, reported
from skillgen.emitter.emit import describe, emit_skill
from skillgen.errors import Problem, Report, SkillgenError, fault, suggest
from skillgen.files.tree import Tree
from skillgen.load import load
from skillgen.markdown.outline import label, outline
from skillgen.model.skill import ATTRIBUTES, SKILL_FILE, Credit, SkillTemplate
from skillgen.model.targets import choose_targets
from skillgen.request import Options, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.run import open_run

_KINDS = ("field", "section", "file")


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


@frozen
class Explanation:
    id: str
    pack: str
    path: str
    parts: tuple[Credit, ...]
    warnings: tuple[Problem, ...]


def show(skill_id: str, **options: Unpack[Options]) -> Shown:
    """The skill's files, rendered for the first target that its entry sends it to."""
    options["skills"] = [skill_id]
    with open_run(make_request(options), keep_files=True) as run:
        run.report.changed = {skill_id}
        folder, target = next(iter(run.folders.items()))
        # Nothing is written, so it does no harm if that folder is where a pack keeps its sources.
        inputs = run.inputs._replace(not_input=()) if target.folder == "skills" else run.inputs
        loaded = load(inputs, run.sources, run.report)
        reached = (it for it in run.folders.items() if loaded.selection.sends(skill_id, it[1]))
        folder, target = next(reached, (folder, target))
        found = list(reported(build(loaded, {folder: target}), run.report))
        run.report.raise_errors()
        if not found:
            raise _absent_skill(skill_id, loaded, target.name)
    return Shown(skill_id, target.name, found[0].files, run.warnings)


def explain(skill_id: str, **options: Unpack[Options]) -> Explanation:
    """Which pack and file each field, section and resource of a skill came from."""
    options["skills"] = [skill_id]
    with open_run(make_request(options)) as run:
        run.report.changed = {skill_id}
        loaded = run.load()
        if not (found := list(run.resolve(loaded))):
            raise _absent_skill(skill_id, loaded, " or ".join({it.name: None for it in run.folders.values()}))
    skill, pack, shown = found[0].skill, found[0].pack.name, run.sources.shown
    history = {(credit.kind, credit.name): [credit] for credit in _as_defined(skill, pack)}
    for credit in found[0].credits():
        part = credit.kind, credit.name
        kept = history.get(part, []) if credit.action in ("appended", "changed") else []
        history[part] = [*kept, credit]
    parts = [evolve(credit, path=shown(credit.path)) for credits in history.values() for credit in credits]
    parts.sort(key=lambda credit: _KINDS.index(credit.kind))
    return Explanation(skill_id, pack, shown(str(skill.path)), tuple(parts), run.warnings)


def resolve(**options: Unpack[Options]) -> list[SkillTemplate]:
    """The selected skills as records, in id order, with variables and overlays applied."""
    with open_run(make_request(options), keep_files=True) as run:
        return [resolved.skill for resolved in run.resolve(run.load())]


def render(skill: SkillTemplate, target: str = "claude") -> Tree:
    """One record's files, by their paths inside the skill's folder."""
    return emit_skill(skill, describe(skill), choose_targets([target])[0], Report())


def render_tree(**options: Unpack[Options]) -> Tree:
    """What `emit` would write for one target, as values, by their paths inside the output folder."""
    with open_run(make_request(options), keep_files=True) as run:
        if len({it.folder for it in run.folders.values()}) > 1:
            raise fault(None, None, "a tree is rendered for one target", "choose one with `targets`")
        outputs = run.build(run.load())[: len(run.folders)]
        return {path: file for output in outputs for path, file in output.tree().items()}


def _as_defined(skill: SkillTemplate, pack: str) -> Iterator[Credit]:
    """Every part of the finished skill, credited to the pack that defines the skill."""
    path, body = str(skill.path), outline(skill.content, skill.path)
    fields = [key for key, name in ATTRIBUTES.items() if getattr(skill, name) or key == "description"]
    for key in (*fields, *skill.fields):
        yield Credit("field", key, "defined", pack, path)
    if body.text.strip():
        yield Credit("section", "", "defined", pack, path)
    for trail in body.walk():
        yield Credit("section", label(trail), "defined", pack, path)
    for name, file in skill.resources.items():
        yield Credit("file", name, "defined", pack, file.stored_at or path)


def _absent_skill(skill_id: str, loaded: Loaded, targets: str) -> SkillgenError:
    """`targets` names the agents that it was resolved for."""
    for draft in (it for pack in loaded.packs for it in pack.skills if it.id == skill_id):
        if named := loaded.selection.excluded.get(draft.key):
            fix = 'to get it, take it out of "exclude"' if named.path else "leave out --exclude"
            return fault(named.path, named.line, f'"{skill_id}" is excluded', fix)
    cause = f'"{skill_id}" is not written for {targets}: its "when" is false, or it renders to nothing'
    if any(it.targets for reaches in loaded.selection.reaches.values() for it in reaches):
        cause += ', or its entry has other "targets"'
    return fault(None, None, cause, "try another --target or --var; `skillgen list` shows what is written")
