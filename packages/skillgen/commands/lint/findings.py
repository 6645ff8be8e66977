"""Applies each rule to what it is about."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain

from skillgen.commands.bundle.contents import LICENCE, README, licence_files
from skillgen.commands.lint import authoring_rules, body, fields, leaks, pack_rules, source_rules
from skillgen.commands.lint.branches import all_branches
from skillgen.commands.lint.field_values import misspelt_values
from skillgen.commands.lint.load import Subject
from skillgen.commands.lint.pack_rules import Placed
from skillgen.commands.lint.rules import RULES, Finding, Hit
from skillgen.errors import Problem, Report
from skillgen.files.read import read_bytes
from skillgen.files.tree import Stored, looks_like_text
from skillgen.loader.damage import refuse_damaged_partial, resource_conflicts
from skillgen.model.pack import PACK_FILE, Draft, Pack
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.sources.shapes import is_remote
from skillgen.trust.powers import powers_in_resources, powers_in_text

_FIELD_RULES = (fields.description, fields.name, fields.other_fields, fields.size)


def findings(
    subject: Subject,
    folder: str,
    is_pack: bool,
    errors: Sequence[Problem] = (),
    warnings: Sequence[Problem] = (),
) -> list[Finding]:
    """In the order of their paths and lines. `errors` and `warnings` are what loading found."""
    placed = _from_loading(subject.pack, folder, errors, warnings)
    if subject.pack:
        placed = chain(
            placed, _from_rules(subject.pack, subject, is_pack), _from_other_builds(subject.pack, subject)
        )
    if subject.pack and subject.engines:
        placed = chain(placed, all_branches(subject.pack, subject.engines))
    found = (
        Finding(hit.rule, severity, _tidied(path), hit.line, hit.message, hit.fix, skill_id, hit.fingerprint)
        for path, skill_id, hit in placed
        if (severity := RULES[hit.rule].in_pack if is_pack else RULES[hit.rule].severity)
    )
    return sorted(dict.fromkeys(found), key=lambda finding: (finding.path, finding.line or 0))


def _tidied(path: str) -> str:
    return path if is_remote(path) else os.path.normpath(path).replace(os.sep, "/")


def _from_loading(
    pack: Pack | None, folder: str, errors: Sequence[Problem], warnings: Sequence[Problem]
) -> Iterator[Placed]:
    drafts = [*pack.skills, *pack.overlays] if pack else []
    # A skill that `when` drops is never rendered, but its faults are the pack's all the same.
    for problem in chain(errors, *(draft.errors for draft in drafts), _damaged_files(pack) if pack else ()):
        yield problem.path or folder, None, Hit("invalid", problem.line, problem.cause, problem.fix)
    owners = dict.fromkeys(warnings) | {it: draft.id for draft in drafts for it in draft.warnings}
    for problem, skill_id in owners.items():
        # What a fetched pack holds is not this author's to fix.
        if is_remote(problem.path or ""):
            continue
        if problem.cause.startswith("left out"):
            yield problem.path or folder, skill_id, Hit("left-out", None, problem.cause, problem.fix)
        elif problem.cause.endswith("is not read"):
            yield problem.path or folder, skill_id, Hit("not-read", None, problem.cause, problem.fix)


def _damaged_files(pack: Pack) -> list[Problem]:
    """Among all its resources, partials and data files. `emit` looks only at those that it uses."""
    report = Report()
    for draft in (*pack.skills, *pack.overlays):
        report.errors += resource_conflicts(draft.resources)
    for name, (path, data) in pack.partials.items():
        if not posixpath.basename(name).startswith("."):
            with report.collecting():
                refuse_damaged_partial(data, path)
    return [*report.errors, *pack.data.errors, *chain.from_iterable(pack.data.unreadable.values())]


def _from_rules(pack: Pack, subject: Subject, is_pack: bool) -> Iterator[Placed]:
    skills = subject.skills
    by_path, by_id = {skill.path: skill for skill in skills}, {skill.id: skill for skill in skills}
    own = {draft.path: draft for draft in pack.skills}
    emitted = _emitted_paths([*skills, *(it for _, it in subject.other_builds)]) if is_pack else None
    for is_overlay, drafts in ((False, pack.skills), (True, pack.overlays)):
        # The members of a family share one source, which is checked once.
        for draft in {draft.path: draft for draft in drafts}.values():
            skill = by_id.get(draft.id) if is_overlay else by_path.get(draft.path)
            hits = _overlay_hits(draft, skill) if is_overlay else _skill_hits(draft, skill)
            for hit in chain(hits, _body_hits(draft, skill, emitted)):
                yield draft.path, draft.id, hit
            yield from ((path, draft.id, hit) for path, hit in authoring_rules.unrendered_files(draft))
            for path, hit in body.on_load(powers_in_resources(draft.resources)):
                yield str(draft.resources[path].stored_at), draft.id, hit
            for file in draft.resources.values():
                assert isinstance(file.data, Stored)
                yield from ((file.data.path, draft.id, hit) for hit in _leaks(file.read()))
    for path, data in chain(pack.partials.values(), _loose_files(pack)):
        yield from ((path, None, hit) for hit in _leaks(data))
    for file in pack.data.files.values():
        yield from ((str(file.stored_at), None, hit) for hit in _leaks(file.read()))
    for skill in skills:
        if by_path[skill.path] is not skill and skill.path in own:
            yield from ((skill.path, skill.id, hit) for hit in _field_hits(skill, own[skill.path]))
    yield from pack_rules.listing(pack, skills, own)
    yield from pack_rules.duplicates(skills)
    yield from pack_rules.logins(pack)
    yield from pack_rules.floating_refs(pack)
    yield from pack_rules.unused_variables(pack)


def _from_other_builds(pack: Pack, subject: Subject) -> Iterator[Placed]:
    """The rules that a skill's fields break only for a further target. The first such target is named."""
    drafts = {draft.path: draft for draft in pack.skills}
    usual = {skill.id: skill for skill in subject.skills}
    broken: dict[str, set[str]] = {}
    for target, skill in subject.other_builds:
        if draft := drafts.get(str(skill.path)):
            if skill.id not in broken:
                broken[skill.id] = {hit.rule for hit in _field_hits(usual[skill.id], draft)}
            hits = [hit for hit in _field_hits(skill, draft) if hit.rule not in broken[skill.id]]
            broken[skill.id].update(hit.rule for hit in hits)
            for hit in hits:
                yield draft.path, skill.id, hit._replace(message=f"for {target}, {hit.message}")


def _field_hits(skill: SkillTemplate, draft: Draft) -> Iterator[Hit]:
    yield from chain.from_iterable(rule(skill) for rule in _FIELD_RULES)
    yield from misspelt_values(skill, draft)


def _skill_hits(draft: Draft, skill: SkillTemplate | None) -> Iterator[Hit]:
    # The loader warns whenever what it holds is not the file's own bytes.
    data = read_bytes(draft.path) if draft.warnings and not draft.errors else draft.source
    yield from _leaks(data)
    yield from authoring_rules.placeholders(draft)
    if not (draft.templated or draft.errors):
        yield from source_rules.spelling(draft, data)
        for rule in (source_rules.naming, source_rules.tools, source_rules.placing):
            yield from rule(draft)
    if skill:
        yield from chain.from_iterable(rule(skill) for rule in _FIELD_RULES)


def _overlay_hits(draft: Draft, skill: SkillTemplate | None) -> Iterator[Hit]:
    """What is wrong with the fields that the overlay sets."""
    yield from _leaks(draft.source)
    for key, rule in (("description", fields.description), ("compatibility", fields.other_fields)):
        if skill and key in draft.head.values:
            line = draft.head.values.line(key)
            yield from (hit._replace(line=line) for hit in rule(skill) if hit.rule == f"long-{key}")


def _body_hits(draft: Draft, skill: SkillTemplate | None, emitted: set[str] | None) -> Iterator[Hit]:
    if not skill:
        return

    def exists(link: str) -> bool:
        if emitted is None:
            return os.path.exists(os.path.join(os.path.dirname(draft.path), link))
        path = posixpath.normpath(f"{draft.id}/{link}")
        # What lies outside the output folder is the user's project, of which a pack knows nothing.
        return path in emitted or path.startswith("../../")

    yield from misspelt_values(skill, draft)
    text = draft.body
    takes_arguments = "argument-hint" in skill.fields or "arguments" in skill.fields or "$ARGUMENTS" in text
    yield from body.placeholders(text, draft.body_line, takes_arguments)
    powers = powers_in_text(text, draft.body_line, skill.resources, "arguments" in skill.fields)
    yield from (hit for _, hit in body.on_load(powers))
    yield from body.broken_links(text, draft.body_line, exists)


def _emitted_paths(skills: list[SkillTemplate]) -> set[str]:
    """The files and folders of the output folder."""
    paths = {"."}
    for path in (f"{skill.id}/{name}" for skill in skills for name in (SKILL_FILE, *skill.resources)):
        while path and path not in paths:
            paths.add(path)
            path = posixpath.dirname(path)
    return paths


def _loose_files(pack: Pack) -> Iterator[tuple[str, bytes]]:
    """pack.yaml, and the README and licence beside it, which are published too."""
    if pack.file:
        for name, file in licence_files(pack, f"{LICENCE}|{README}", Report()).items():
            yield os.path.join(pack.location.folder, name), file.read()
        yield (path := os.path.join(pack.location.folder, PACK_FILE)), read_bytes(path)


def _leaks(data: bytes) -> Iterator[Hit]:
    yield from leaks.secrets(data)
    if looks_like_text(data):
        yield from leaks.personal_paths(data)
        yield from leaks.invisible_characters(data)
