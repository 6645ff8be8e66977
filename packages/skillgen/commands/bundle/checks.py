"""Keeps a pack with lint errors or a secret from being published."""

import json
import os
from collections.abc import Iterator

from skillgen.commands.bundle.contents import Contents
from skillgen.commands.bundle.source import local_packs
from skillgen.commands.bundle.withheld import is_authored
from skillgen.commands.lint.findings import findings, gating_hits
from skillgen.commands.lint.leaks import invisible_characters, secrets
from skillgen.commands.lint.load import LintInput
from skillgen.commands.lint.pack_rules import logins
from skillgen.commands.lint.rules import Hit
from skillgen.commands.lint.silence import is_silenced
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.tree import File, looks_like_text
from skillgen.resolver.selection import Selection
from skillgen.trust.ignored import ignored_by_git


class UnfitError(SkillgenError):
    """The pack has lint errors or a secret."""

    exit_code = 1


def refuse_lint_errors(
    lint_input: LintInput, selection: Selection, off: frozenset[str], report: Report
) -> None:
    """Lints the pack as it is already loaded. `report` has the faults of rendering, which are shown too."""
    pack = lint_input.pack
    found = findings(gating_hits(lint_input), is_pack=True)
    errors = [it for it in found if it.severity == "error" and not is_silenced(it, off)]
    if selection.only or selection.excluded:
        drafts = (*pack.skills, *pack.overlays)
        kept = {it.id for it in drafts if selection.has(it.id) and it.key not in selection.excluded}
        # Lint does not say which skill is invalid; rendering has found the selected ones that are.
        errors = [it for it in errors if it.rule != "invalid" and (not it.skill or it.skill in kept)]
    if is_authored(pack):
        # Lint reads the README and the licence by itself, even those that are withheld.
        ignored = ignored_by_git(it.path for it in errors)
        errors = [it for it in errors if it.path not in ignored]
    if errors:
        places = {(os.path.normpath(it.path), it.line) for it in errors}
        others = [it for it in report.errors if (os.path.normpath(it.path or ""), it.line) not in places]
        _refuse([*(it.problem for it in errors), *others])


def check_leaks(contents: Contents, as_sources: bool, off: frozenset[str], report: Report) -> None:
    """Refuses secrets, and warns of invisible characters, in all that would be published.

    That includes extended packs and variables. Of what `off` silences, only a fingerprint allows a secret.
    """
    packs = local_packs(contents.pack) if as_sources else []
    found = [hit.as_problem(path) for pack in packs for path, _, hit in logins(pack)]
    for origin, name, file, skill_id in _published(contents, as_sources):
        data = file.read()
        found += [_placed(hit, origin, name, file) for hit in secrets(data, off)]
        for hit in invisible_characters(data) if looks_like_text(data) else ():
            if off.isdisjoint([hit.rule, f"{skill_id}/{hit.rule}"]):
                report.warnings.append(_placed(hit, origin, name, file))
    _refuse(found)


def _published(contents: Contents, as_sources: bool) -> Iterator[tuple[str | None, str, File, str | None]]:
    """Each file, with what it is made from, its name, and its skill."""
    pack = contents.pack
    owners = {
        path: draft.id
        for member in (*pack.ancestors, pack)
        for draft in (*member.skills, *member.overlays)
        for path in (draft.path, *(file.stored_at for file in draft.resources.values()))
    }
    pack_file = pack.file_path
    for name, file in (contents.licences | contents.files).items():
        yield pack_file, name, file, owners.get(file.stored_at)
    if not as_sources:
        yield pack_file, "", File(json.dumps(contents.about.given(), ensure_ascii=False).encode()), None
    for built in contents.skills:
        skill = built.skill
        yield from ((skill.path, name, file, skill.id) for name, file in built.files.items())
        # A manifest or a catalogue shows these, though no file of the skill holds them.
        listed = "\n".join([*skill.auto_load_triggers, *skill.preloaded_by])
        yield skill.path, "", File(listed.encode()), skill.id


def _placed(hit: Hit, origin: str | None, name: str, file: File) -> Problem:
    if file.stored_at:
        return hit.as_problem(file.stored_at)
    place = f"line {hit.line} of the rendered {name}: " if name else ""
    return hit._replace(line=None, message=place + hit.message).as_problem(origin)


def _refuse(problems: list[Problem]) -> None:
    if problems:
        raise UnfitError(*dict.fromkeys(problems))
