"""Keeps a pack with lint errors or a secret from being published."""

import os
from collections.abc import Iterator

from skillgen.commands.bundle.contents import Contents, published_licences
from skillgen.commands.bundle.source import local_packs, sources_of
from skillgen.commands.lint.findings import findings
from skillgen.commands.lint.leaks import secrets
from skillgen.commands.lint.load import Subject
from skillgen.commands.lint.pack_rules import logins
from skillgen.commands.lint.rules import Hit
from skillgen.commands.lint.silence import is_silenced, silenced
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.tree import Stored, Tree
from skillgen.model.pack import PACK_FILE
from skillgen.resolver.selection import Selection


class UnfitError(SkillgenError):
    """The pack has lint errors or a secret."""

    exit_code = 1


def refuse_lint_errors(subject: Subject, selection: Selection, report: Report) -> None:
    """Lints the pack as it is already loaded. `report` has the faults of rendering, which are shown too."""
    pack = subject.pack
    assert pack
    folder = pack.location.folder
    off = silenced(pack, folder, ())
    found = findings(subject, folder, True)
    errors = [it for it in found if it.severity == "error" and not is_silenced(it, off)]
    if selection.only or selection.excluded:
        drafts = (*pack.skills, *pack.overlays)
        kept = {it.id for it in drafts if selection.has(it.id) and it.path not in selection.excluded}
        # Lint does not say which skill is invalid; rendering has found the selected ones that are.
        errors = [it for it in errors if it.rule != "invalid" and (not it.skill or it.skill in kept)]
    if errors:
        places = {(it.path, it.line) for it in errors}
        others = [it for it in report.errors if (os.path.normpath(it.path or ""), it.line) not in places]
        _refuse([*(it.problem for it in errors), *others])


def refuse_secrets(contents: Contents, as_sources: bool) -> None:
    """Looks at all that would be published, extended packs and variables included, and cannot be silenced."""
    unheard = Report()
    if as_sources:
        packs = local_packs(contents.pack)
        trees = [(None, sources_of(pack, unheard)) for pack in packs]
        found = [_problem(path, hit) for pack in packs for path, _, hit in logins(pack)]
    else:
        trees = [(None, published_licences(contents, unheard))]
        found = list(_secrets_in_listings(contents))
    rendered = [(it.skill.path, it.files) for it in contents.skills]
    _refuse(found + [it for origin, tree in (*trees, *rendered) for it in _secrets_in(tree, origin)])


def _secrets_in_listings(contents: Contents) -> Iterator[Problem]:
    """In what a manifest or a catalogue shows, though no skill's file holds it."""
    pack = contents.pack
    texts = {os.path.join(pack.location.folder, PACK_FILE): [contents.description, contents.license]}
    for skill in (built.skill for built in contents.skills):
        texts[str(skill.path)] = [*skill.auto_load_triggers, *skill.preloaded_by]
    for path, words in texts.items():
        for hit in secrets("\n".join(words).encode()) if words else ():
            yield _problem(path, hit._replace(line=None))


def _secrets_in(tree: Tree, origin: str | None) -> Iterator[Problem]:
    for name, file in tree.items():
        for hit in secrets(file.read()):
            if isinstance(file.data, Stored):
                yield _problem(file.data.path, hit)
            else:
                message = f"line {hit.line} of the rendered {name}: {hit.message}"
                yield _problem(origin, hit._replace(line=None, message=message))


def _problem(path: str | None, hit: Hit) -> Problem:
    return Problem(path, hit.line, f"{hit.message} [{hit.rule}]", hit.fix)


def _refuse(problems: list[Problem]) -> None:
    if problems:
        raise UnfitError(*dict.fromkeys(problems))
