"""`outdated`: each pin beside what its source holds today."""

from attrs import frozen

from skillgen.commands.packs.changes import configured
from skillgen.errors import Problem, SkillgenError
from skillgen.request import StrPath, make_request
from skillgen.run import Run, open_run
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import SourceSpec, parse_remote
from skillgen.sources.upstream import Upstream


@frozen
class PinStatus:
    source: str
    pinned: str
    newest: str
    """The commit or digest that its ref or address has now; for a commit, that of the default branch."""
    release: str | None
    """A newer release tag, which `update --latest` moves to."""
    fixed: bool
    """Whether the source itself names a commit or a digest, which `update` never moves."""
    outdated: bool


@frozen
class Outdated:
    pins: tuple[PinStatus, ...]
    errors: tuple[Problem, ...]
    """Of the sources that could not be asked, which are not among `pins`."""
    warnings: tuple[Problem, ...]


def outdated(*, project: StrPath = "", global_: bool = False) -> Outdated:
    """Asks each pinned source what it holds now. Changes nothing in the project."""
    with open_run(make_request({"project": project, "global_": global_})) as run:
        configured(run.project)
        lock = run.lock()
        sources, upstream, pins = _listed_sources(run), Upstream(), []
        for key in sorted(sources.keys() - lock.keys()):
            run.report.warn(key, None, "it has no pin yet", f"run `{run.project.command('emit')}`")
        if any("?" in key for key in lock.keys() - sources.keys()):
            # The lock hides a download's parameters, which only the pack that extends it can give.
            run.load()
            sources |= {key: fetched.source for key, fetched in run.sources.remote.items()}
        for key, locked in sorted(lock.items()):
            with run.report.collecting():
                if locked.pin.dispute:
                    raise SkillgenError(locked.pin.dispute)
                pinned = locked.pin.revision
                newest = upstream.newest(sources.get(key) or parse_remote(key), pinned)
                is_behind = newest.revision != pinned or newest.release is not None
                pins.append(
                    PinStatus(key, pinned, newest.revision, newest.release, newest.is_fixed, is_behind)
                )
    return Outdated(tuple(pins), tuple(run.report.errors), run.warnings)


def _listed_sources(run: Run) -> dict[str, SourceSpec]:
    sources = {}
    for spec, _ in run.project.listed("packs"):
        if is_remote(spec):
            with run.report.collecting():
                source = parse_remote(spec)
                sources[source.key] = source
    return sources
