"""`bundle`: a pack as files to publish."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skillgen.commands.bundle.checks import refuse_lint_errors, refuse_secrets
from skillgen.commands.bundle.contents import Contents, Rendered
from skillgen.commands.bundle.delivery import deliver
from skillgen.commands.bundle.formats import FORMATS, Format
from skillgen.commands.bundle.source import archive_name
from skillgen.commands.lint.load import Place, Subject, load_pack
from skillgen.emitter.describe import describe
from skillgen.emitter.emit import emit_skill
from skillgen.errors import Problem, Report, fault, suggest
from skillgen.files.walk import is_within
from skillgen.manifest.records import MANIFEST
from skillgen.model.pack import Pack
from skillgen.model.targets import Target
from skillgen.progress import Progress
from skillgen.request import Options, StrPath, make_request
from skillgen.resolver.resolve import Resolved
from skillgen.run import Loaded, load


class Bundled(NamedTuple):
    format: str
    path: str
    """The archive, for the `pack` format; else the output folder."""
    skills: int
    written: tuple[str, ...]
    """Paths inside the output folder, as are those of `deleted`."""
    deleted: tuple[str, ...]
    warnings: tuple[Problem, ...]


def bundle(
    pack: StrPath = ".",
    *,
    format: str,
    out: StrPath,
    vars: Mapping[str, Any] | None = None,
    skills: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    progress: Progress | None = None,
) -> Bundled:
    """Writes one format to `out`. If that would lose work, writes nothing and raises ConflictError."""
    if format not in FORMATS:
        raise fault(None, None, f'unknown format "{format}"', suggest(format, FORMATS))
    chosen, report = FORMATS[format], Report()
    if not chosen.target and (vars or skills or exclude):
        cause = "--var, --skill and --exclude do not apply to the pack format, which holds the whole pack"
        raise fault(None, None, cause, "change the pack itself, or let its users give these options")
    # What is published must not depend on the project that the author happens to stand in.
    options = Options(packs=pack, project=None, out=out, targets=chosen.target or ())
    options |= Options(vars=vars or {}, skills=skills, exclude=exclude)
    request = make_request(options, report)
    report.raise_errors()
    ((folder, target),) = request.folders.items()
    request = request._replace(folders=dict.fromkeys(_not_input(folder, pack, chosen), target))
    loaded = load(request, report)
    report.raise_errors()
    subject = loaded.packs[-1]
    with loaded.sources.rewording(report), tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        _check_apart(folder, subject)
        rendered, skill_count = _linted(loaded, chosen, target, report)
        contents = Contents(subject, rendered if chosen.target else [], scratch)
        refuse_secrets(contents, as_sources=not chosen.target)
        tree = chosen.build(contents, report)
        report.raise_errors()
        written, deleted = deliver(folder, _name(format, subject), tree, report, progress)
    return Bundled(
        format,
        folder if chosen.target else os.path.join(folder, archive_name(subject)),
        skill_count,
        tuple(written),
        tuple(deleted),
        tuple(dict.fromkeys(report.warnings)),
    )


def _linted(loaded: Loaded, chosen: Format, target: Target, report: Report) -> tuple[list[Rendered], int]:
    """The rendered skills, and how many a user gets. Raises on a fault or a lint error."""
    subject = loaded.packs[-1]
    if chosen.target or None not in loaded.values.values():
        resolved = list(loaded.resolve(report))
        rendered, linted = _render(resolved, target, report), Subject(subject, [it.skill for it in resolved])
    else:
        # An archive may leave a variable to its users, and lint has stand-ins for those.
        rendered, linted = [], load_pack(Place(subject.location.folder), {}, report)
    refuse_lint_errors(linted, loaded.selection, report)
    report.raise_errors()
    if not (linted.skills if chosen.target else any(it.skills for it in loaded.packs)):
        raise fault(subject.location.folder, None, "there is no skill to bundle", "add or select one")
    return rendered, len(linted.skills)


def _not_input(folder: str, pack: StrPath, chosen: Format) -> list[str]:
    """The output folder; or, with `--out .` at or above the pack, only what the format makes in it."""
    source = os.path.expanduser(pack)
    if os.path.isdir(source) and is_within(os.path.realpath(source), os.path.realpath(folder)):
        return [os.path.join(folder, name) for name in chosen.folders]
    return [folder]


def _check_apart(folder: str, pack: Pack) -> None:
    """Our manifest would hide a skill's own files in the folder from every later run."""
    if not os.path.isdir(folder) or not (names := os.listdir(folder)) or MANIFEST in names:
        return
    real = os.path.realpath(folder)
    for draft in pack.skills if is_within(real, os.path.realpath(pack.location.folder)) else ():
        if is_within(real, os.path.realpath(os.path.dirname(draft.path))):
            cause = f'this output folder holds files of the skill "{draft.id}"'
            raise fault(folder, None, cause, "write to a new folder, such as --out dist")


def _render(resolved: list[Resolved], target: Target, report: Report) -> list[Rendered]:
    rendered = []
    for skill, pack, _ in resolved:
        with report.collecting():
            description = describe(skill)
            rendered.append(
                Rendered(skill, pack, description, emit_skill(skill, description, target, report))
            )
    return rendered


def _name(format: str, pack: Pack) -> str:
    """A run replaces the bundle of the same name. Older archives stay, as users have pinned them."""
    return {"pack": archive_name(pack), "zip": f"zip of {pack.name}"}.get(format, format)
