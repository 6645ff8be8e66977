"""Keeps a pack with lint errors or a secret from being published."""

from collections.abc import Iterable, Iterator

from skillgen.authoring.bundle.contents import LICENCE, Contents, papers
from skillgen.authoring.bundle.source import local_packs, sources_of
from skillgen.authoring.lint.leaks import secrets
from skillgen.authoring.lint.rules import Finding
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.model.pack import Pack
from skillgen.model.tree import Stored, Tree
from skillgen.resolver.selection import Selection


class UnfitError(SkillgenError):
    """The pack has lint errors or a secret."""

    exit_code = 1


def refuse_lint_errors(errors: Iterable[Finding], pack: Pack, selection: Selection) -> None:
    """A fault in a skill that is not bundled blocks nothing."""
    if selection.only or selection.excluded:
        drafts = (*pack.skills, *pack.overlays)
        kept = {
            draft.id for draft in drafts if selection.has(draft.id) and draft.path not in selection.excluded
        }
        # Lint does not say which skill is invalid; rendering will find the selected ones that are.
        errors = [it for it in errors if it.rule != "invalid" and (not it.skill or it.skill in kept)]
    _refuse([finding.problem for finding in errors])


def refuse_secrets(contents: Contents, as_sources: bool) -> None:
    """Looks at what would be published. Lint sees neither extended packs nor what variables put in."""
    unheard = Report()
    if as_sources:
        trees = [(None, sources_of(pack, unheard)) for pack in local_packs(contents.pack)]
    else:
        trees = [(None, papers(contents.pack, LICENCE, unheard))]
    rendered = [(it.skill.path, it.files) for it in contents.skills]
    _refuse([problem for origin, tree in (*trees, *rendered) for problem in _secrets_in(tree, origin)])


def _secrets_in(tree: Tree, origin: str | None) -> Iterator[Problem]:
    for name, file in tree.items():
        for _, line, message, fix in secrets(file.read()):
            if isinstance(file.data, Stored):
                yield Problem(file.data.path, line, f"{message} [secret]", fix)
            else:
                yield Problem(origin, None, f"line {line} of the rendered {name}: {message} [secret]", fix)


def _refuse(problems: list[Problem]) -> None:
    if problems:
        raise UnfitError(*dict.fromkeys(problems))
