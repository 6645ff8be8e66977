"""Applies each rule to what it is about."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from skillgen.errors import Problem, Report, fault, slashed
from skillgen.files.read import with_lf
from skillgen.limits import TEXT_BYTES
from skillgen.linting import fields, leaks, pack_rules, source_rules
from skillgen.linting.load import (
    LintInput,
    LintPath,
    as_saved,
    files_to_scan,
    invalid,
    load_faults,
    load_pack,
    load_tree,
    load_warnings,
    one_for_each_file,
    pack_request,
    remarks_on_project,
    resource_path,
    written_folders,
)
from skillgen.linting.rules import RULES, FileHit, Finding, Hit
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.run import open_run
from skillgen.sources.shapes import is_remote
from skillgen.trust.powers import powers_in_resources, powers_in_text

_FIELD_RULES = (fields.description, fields.name, fields.other_fields, fields.size)


class Linted(NamedTuple):
    """What every rule finds in the part that was asked about."""

    pack: Pack | None
    """None if it does not load."""
    findings: list[Finding]
    skills: int


def all_findings(lint_path: LintPath, variables: Mapping[str, Any]) -> Linted:
    folder, is_pack = lint_path.folder, lint_path.is_pack
    if is_pack:
        with open_run(pack_request(lint_path, variables)) as run:
            checked = load_pack(lint_path, run)
            hits = _hits(checked, lint_path, run.sources.reworded(run.report.errors), run.warnings)
    elif variables:
        raise fault(folder, None, "a folder of skills has no variables", "give a pack, or drop --var")
    else:
        checked = load_tree(lint_path, report := Report())
        hits = _hits(checked, lint_path, report.errors, report.warnings)
    hits += load_warnings(None, remarks_on_project(lint_path, variables), folder)
    found = findings(hits, is_pack)
    if not checked:
        # The pack did not load. Its faults are shown even if they lie outside the part that was asked about.
        return Linted(None, found, 0)
    # The project's own skills have been checked where they are written by hand.
    own = {draft.id for draft in checked.pack.skills} if is_pack else set()
    others = list(checked.pack.overlays)
    for output in map(LintPath, written := written_folders(lint_path)):
        tree = load_tree(output, report := Report())
        hits = _hits(tree, output, report.errors, report.warnings)
        found += (it for it in findings(hits, False) if it.skill not in own)
        others += tree.pack.skills if tree else ()
    found = [finding for finding in dict.fromkeys(found) if lint_path.covers(finding.path)]
    count = _skill_count(checked.pack.skills, others, lint_path)
    return Linted(checked.pack, _without_repeats(found) if written else found, count)


def _skill_count(skills: Iterable[Draft], others: Iterable[Draft], lint_path: LintPath) -> int:
    """`others` are overlays and written copies, of which one skill may have several."""
    ids = [draft.id for draft in skills if lint_path.covers(draft.path)]
    return len(ids) + len({draft.id for draft in others if lint_path.covers(draft.path)}.difference(ids))


def _without_repeats(found: Iterable[Finding]) -> list[Finding]:
    """Each agent's folder has a copy of a skill, and advice on it is needed once. Every error stays."""
    first: dict[object, Finding] = {}
    for it in found:
        place = it.line and (os.path.basename(it.path), it.line)
        first.setdefault(it if it.severity == "error" else (it.skill, place, it.message), it)
    return list(first.values())


def _hits(
    checked: LintInput | None, lint_path: LintPath, errors: Sequence[Problem], warnings: Sequence[Problem]
) -> list[FileHit]:
    """`errors` and `warnings` are what loading found."""
    folder = lint_path.folder
    hits = [*invalid(errors, folder), *load_warnings(checked.pack if checked else None, warnings, folder)]
    if checked:
        hits += [*gating_hits(checked), *_other_hits(checked, lint_path.is_pack)]
    if checked and checked.engines:
        # A tree of finished skills needs no Jinja.
        from skillgen.linting.branches import all_branches

        hits += all_branches(checked.pack, checked.engines)
    return hits


def findings(hits: Iterable[FileHit], is_pack: bool) -> list[Finding]:
    """In the order of their paths and lines."""
    found = (
        Finding(hit.rule, severity, _tidied(path), hit.line, hit.message, hit.fix, skill_id, hit.fingerprint)
        for path, skill_id, hit in hits
        if (severity := RULES[hit.rule].in_pack if is_pack else RULES[hit.rule].severity)
    )
    return sorted(dict.fromkeys(found), key=lambda finding: (finding.path, finding.line or 0))


def gating_hits(checked: LintInput) -> Iterator[FileHit]:
    """Applies every rule that is an error in a pack. `bundle` needs no others."""
    pack = checked.pack
    yield from load_faults(pack)
    for path, skill_id, data in files_to_scan(pack):
        yield from ((path, skill_id, hit) for hit in leaks.secrets(data))
    yield from pack_rules.logins(pack)
    yield from invalid(pack_rules.policy_faults(pack, checked.skills), pack.file_path)
    yield from _in_fields(checked)


def _other_hits(checked: LintInput, is_pack: bool) -> Iterator[FileHit]:
    pack, skills = checked.pack, checked.skills
    for path, skill_id, data in files_to_scan(pack):
        if leaks.is_text(path, data):
            hits = chain(leaks.personal_paths(data), leaks.invisible_characters(data))
            yield from ((path, skill_id, hit) for hit in hits)
    for path, skill_id, file in checked.extended:
        if leaks.is_text(path, data := file.read()):
            yield from ((path, skill_id, hit) for hit in leaks.invisible_characters(data))
    for draft in one_for_each_file(pack.skills):
        yield from ((draft.path, draft.id, hit) for hit in _in_source(draft))
    emitted = _emitted_paths(checked.all_builds) if is_pack else None
    for draft, skill in _with_their_skills(checked):
        if skill:
            yield from ((draft.path, draft.id, hit) for hit in _in_body(draft, skill, emitted))
        for name, hit in chain(
            source_rules.unrendered_files(draft, skill),
            _in_reference_pages(draft, emitted) if skill else (),
            source_rules.on_load(powers_in_resources(draft.resources)),
        ):
            yield resource_path(draft, name), draft.id, hit
    yield from _brought_in_by_rendering(checked)
    yield from pack_rules.listing(pack, skills)
    yield from pack_rules.duplicates(skills)
    yield from pack_rules.evals(pack, skills)
    yield from pack_rules.floating_refs(pack)
    yield from pack_rules.unused_variables(pack)


def _tidied(path: str) -> str:
    return path if is_remote(path) else slashed(os.path.normpath(path))


def _with_their_skills(checked: LintInput) -> Iterator[tuple[Draft, SkillTemplate | None]]:
    """Each file of a skill or an overlay, and the finished skill unless `when` or a fault has dropped it."""
    by_path, by_id = {it.path: it for it in checked.skills}, {it.id: it for it in checked.skills}
    yield from ((draft, by_path.get(draft.path)) for draft in one_for_each_file(checked.pack.skills))
    yield from ((draft, by_id.get(draft.id)) for draft in checked.pack.overlays)


def _in_fields(checked: LintInput) -> Iterator[FileHit]:
    drafts = {draft.path: draft for draft in checked.pack.skills}
    broken: dict[str, set[str]] = {}
    for target, skill in chain((("", skill) for skill in checked.skills), checked.other_builds):
        if draft := drafts.get(str(skill.path)):
            hits = [
                *(hit for rule in _FIELD_RULES for hit in rule(skill)),
                *fields.misspelt_values(skill, draft),
            ]
            known = broken.setdefault(skill.id, set())
            if target:
                # Only the first target for which a skill breaks a rule is named.
                hits = [
                    it._replace(message=f"for {target}, {it.message}") for it in hits if it.rule not in known
                ]
            known.update(hit.rule for hit in hits)
            yield from ((draft.path, skill.id, hit) for hit in hits)
    by_id = {skill.id: skill for skill in checked.skills}
    for overlay in checked.pack.overlays:
        if overlay.id in by_id:
            yield from ((overlay.path, overlay.id, hit) for hit in _set_by(overlay, by_id[overlay.id]))


def _set_by(overlay: Draft, skill: SkillTemplate) -> Iterator[Hit]:
    """What is wrong with the fields that the overlay sets."""
    yield from fields.misspelt_values(skill, overlay)
    for key, rule in (("description", fields.description), ("compatibility", fields.other_fields)):
        if key in overlay.head.values:
            line = overlay.head.values.line(key)
            yield from (hit._replace(line=line) for hit in rule(skill) if hit.rule == f"long-{key}")


def _in_source(draft: Draft) -> Iterator[Hit]:
    yield from source_rules.placeholders(draft)
    if not (draft.templated or draft.errors):
        yield from source_rules.frontmatter_traps(draft, as_saved(draft))
        for rule in (source_rules.bad_name, source_rules.tool_list, source_rules.hidden_skill):
            yield from rule(draft)


def _link_checker(draft: Draft, emitted: set[str] | None, page: str) -> Callable[[str], bool]:
    """Whether a link in a page leads somewhere. Without `emitted`, it is looked for on the disk."""

    def is_there(name: str) -> bool:
        if emitted is None:
            return os.path.exists(os.path.join(os.path.dirname(draft.path), name))
        path = posixpath.normpath(f"{draft.id}/{name}")
        # What lies outside the output folder is the user's project, of which a pack knows nothing.
        return path in emitted or path.startswith("../../")

    # An agent also starts a path at the skill's folder.
    return lambda link: is_there(posixpath.join(posixpath.dirname(page), link)) or is_there(link)


def _in_reference_pages(draft: Draft, emitted: set[str] | None) -> Iterator[tuple[str, Hit]]:
    """A link in a sample or a template is about the place where its copy will stand."""
    for name, file in draft.resources.items():
        is_copied = re.search(
            "(?i)asset|template|example|sample|fixture|(?:^|/)(?:tests?|evals|_source)/", name
        )
        if name.endswith(".md") and not is_copied and file.size <= TEXT_BYTES:
            text = file.read().decode(errors="replace")
            hits = source_rules.broken_links(with_lf(text), 1, _link_checker(draft, emitted, name))
            yield from ((name, hit) for hit in hits)


def _in_body(draft: Draft, skill: SkillTemplate, emitted: set[str] | None) -> Iterator[Hit]:
    text = draft.body
    takes_arguments = "argument-hint" in skill.fields or "arguments" in skill.fields or "$ARGUMENTS" in text
    yield from source_rules.argument_placeholders(text, draft.body_line, takes_arguments)
    yield from _on_load(text, draft.body_line, skill)
    yield from source_rules.broken_links(text, draft.body_line, _link_checker(draft, emitted, SKILL_FILE))


def _brought_in_by_rendering(checked: LintInput) -> Iterator[FileHit]:
    """Commands and attachments that no template's own text shows: they come from data, or a partial."""
    templates = {draft.path: draft for draft in checked.pack.skills if draft.templated}
    overlays = {draft.id: draft for draft in checked.pack.overlays}
    for skill in checked.all_builds:
        if (draft := templates.get(str(skill.path))) and (hits := _on_load(skill.content, 1, skill)):
            typed = draft.body + (overlays[skill.id].body if skill.id in overlays else "")
            known = {hit.rule for hit in _on_load(typed, 1, skill)}
            for hit in (it for it in hits if it.rule not in known):
                message = f"in the rendered {skill.id}, {hit.message}"
                yield draft.path, skill.id, hit._replace(line=None, message=message)


def _on_load(text: str, first_line: int, skill: SkillTemplate) -> list[Hit]:
    powers = powers_in_text(text, first_line, skill.resources, "arguments" in skill.fields)
    return [hit for _, hit in source_rules.on_load(powers)]


def _emitted_paths(skills: list[SkillTemplate]) -> set[str]:
    """The files and folders of the output folder."""
    paths = {"."}
    for path in (f"{skill.id}/{name}" for skill in skills for name in (SKILL_FILE, *skill.resources)):
        while path and path not in paths:
            paths.add(path)
            path = posixpath.dirname(path)
    return paths
