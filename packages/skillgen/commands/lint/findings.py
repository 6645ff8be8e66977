"""Applies each rule to what it is about."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain

from skillgen.commands.bundle.licences import LICENCE, README, top_files
from skillgen.commands.lint import authoring_rules, body, fields, leaks, pack_rules, source_rules
from skillgen.commands.lint.branches import all_branches
from skillgen.commands.lint.field_values import misspelt_values
from skillgen.commands.lint.load import LintInput
from skillgen.commands.lint.load_faults import load_faults
from skillgen.commands.lint.rules import RULES, FileHit, Finding, Hit
from skillgen.errors import Problem, Report
from skillgen.files.read import read_bytes
from skillgen.files.tree import Stored, looks_like_text
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.sources.shapes import is_remote
from skillgen.trust.powers import powers_in_resources, powers_in_text

_FIELD_RULES = (fields.description, fields.name, fields.other_fields, fields.size)


def findings(
    lint_input: LintInput,
    folder: str,
    is_pack: bool,
    errors: Sequence[Problem] = (),
    warnings: Sequence[Problem] = (),
) -> list[Finding]:
    """In the order of their paths and lines. `errors` and `warnings` are what loading found."""
    hits = load_faults(lint_input.pack, folder, errors, warnings)
    if lint_input.pack:
        hits = chain(hits, _from_rules(lint_input.pack, lint_input, is_pack))
    if lint_input.pack and lint_input.engines:
        hits = chain(hits, all_branches(lint_input.pack, lint_input.engines))
    found = (
        Finding(hit.rule, severity, _tidied(path), hit.line, hit.message, hit.fix, skill_id, hit.fingerprint)
        for path, skill_id, hit in hits
        if (severity := RULES[hit.rule].in_pack if is_pack else RULES[hit.rule].severity)
    )
    return sorted(dict.fromkeys(found), key=lambda finding: (finding.path, finding.line or 0))


def _tidied(path: str) -> str:
    return path if is_remote(path) else os.path.normpath(path).replace(os.sep, "/")


def _from_rules(pack: Pack, lint_input: LintInput, is_pack: bool) -> Iterator[FileHit]:
    skills = lint_input.skills
    by_path, by_id = {skill.path: skill for skill in skills}, {skill.id: skill for skill in skills}
    own = {draft.path: draft for draft in pack.skills}
    emitted = _emitted_paths([*skills, *(it for _, it in lint_input.other_builds)]) if is_pack else None
    for is_overlay, drafts in ((False, pack.skills), (True, pack.overlays)):
        # The members of a family share one source, which is checked once.
        for draft in {draft.path: draft for draft in drafts}.values():
            skill = by_id.get(draft.id) if is_overlay else by_path.get(draft.path)
            hits = _overlay_hits(draft, skill) if is_overlay else _skill_hits(draft, skill)
            for hit in chain(hits, _body_hits(draft, skill, emitted)):
                yield draft.path, draft.id, hit
            yield from ((path, draft.id, hit) for path, hit in authoring_rules.unrendered_files(draft, skill))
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
    yield from _from_other_builds(pack, lint_input)
    yield from _brought_in_by_rendering(pack, lint_input)
    yield from pack_rules.listing(pack, skills, own)
    yield from pack_rules.duplicates(skills)
    yield from pack_rules.logins(pack)
    yield from pack_rules.floating_refs(pack)
    yield from pack_rules.unused_variables(pack)


def _from_other_builds(pack: Pack, lint_input: LintInput) -> Iterator[FileHit]:
    """The rules that a skill's fields break only for a further target. The first such target is named."""
    drafts = {draft.path: draft for draft in pack.skills}
    usual = {skill.id: skill for skill in lint_input.skills}
    broken: dict[str, set[str]] = {}
    for target, skill in lint_input.other_builds:
        if draft := drafts.get(str(skill.path)):
            if skill.id not in broken:
                broken[skill.id] = {hit.rule for hit in _field_hits(usual[skill.id], draft)}
            hits = [hit for hit in _field_hits(skill, draft) if hit.rule not in broken[skill.id]]
            broken[skill.id].update(hit.rule for hit in hits)
            for hit in hits:
                yield draft.path, skill.id, hit._replace(message=f"for {target}, {hit.message}")


def _brought_in_by_rendering(pack: Pack, lint_input: LintInput) -> Iterator[FileHit]:
    """Commands and attachments that no template's own text shows: they come from data, or a partial."""
    templates = {draft.path: draft for draft in pack.skills if draft.templated}
    overlays = {draft.id: draft for draft in pack.overlays}
    for skill in (*lint_input.skills, *(it for _, it in lint_input.other_builds)):
        if (draft := templates.get(str(skill.path))) and (hits := _on_load(skill.content, 1, skill)):
            typed = draft.body + (overlays[skill.id].body if skill.id in overlays else "")
            known = {hit.rule for hit in _on_load(typed, 1, skill)}
            for hit in (it for it in hits if it.rule not in known):
                message = f"in the rendered {skill.id}, {hit.message}"
                yield draft.path, skill.id, hit._replace(line=None, message=message)


def _on_load(text: str, first_line: int, skill: SkillTemplate) -> list[Hit]:
    powers = powers_in_text(text, first_line, skill.resources, "arguments" in skill.fields)
    return [hit for _, hit in body.on_load(powers)]


def _field_hits(skill: SkillTemplate, draft: Draft) -> Iterator[Hit]:
    yield from chain.from_iterable(rule(skill) for rule in _FIELD_RULES)
    yield from misspelt_values(skill, draft)


def _skill_hits(draft: Draft, skill: SkillTemplate | None) -> Iterator[Hit]:
    # The loader warns whenever what it holds is not the file's own bytes.
    data = read_bytes(draft.path) if draft.warnings and not draft.errors else draft.source
    yield from _leaks(data)
    yield from authoring_rules.placeholders(draft)
    if not (draft.templated or draft.errors):
        yield from source_rules.frontmatter_traps(draft, data)
        for rule in (source_rules.bad_name, source_rules.tool_list, source_rules.hidden_skill):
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
    yield from body.argument_placeholders(text, draft.body_line, takes_arguments)
    yield from _on_load(text, draft.body_line, skill)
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
        for name, file in top_files(pack, f"{LICENCE}|{README}", Report()).items():
            yield os.path.join(pack.location.folder, name), file.read()
        yield (path := pack.file_path), read_bytes(path)


def _leaks(data: bytes) -> Iterator[Hit]:
    yield from leaks.secrets(data)
    if looks_like_text(data):
        yield from leaks.personal_paths(data)
        yield from leaks.invisible_characters(data)
