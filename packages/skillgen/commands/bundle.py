"""`bundle`: a pack as files to publish."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve

from skillgen.errors import fault, suggest
from skillgen.model.output import Progress
from skillgen.model.targets import Target, choose_targets
from skillgen.publish.bundle import Bundled, make_bundle
from skillgen.publish.formats import FORMATS
from skillgen.request import Options, StrPath, typed_path


def bundle(
    pack: StrPath = ".",
    *,
    format: str,
    out: StrPath,
    vars: Mapping[str, Any] | None = None,
    skills: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    target: str | None = None,
    check: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Bundled:
    """Writes one format to `out`. If that would lose work, writes nothing and raises ConflictError.

    With `check` it only compares. With `force` it replaces such work, after saving a copy.
    """
    if format not in FORMATS:
        raise fault(None, None, f'unknown format "{format}"', suggest(format, FORMATS))
    chosen = FORMATS[format]
    if chosen.holds_sources and (vars or skills or exclude):
        cause = "--var, --skill and --exclude do not apply to the pack format, which holds the whole pack"
        raise fault(None, None, cause, "change the pack itself, or let its users give these options")
    if check and force:
        raise fault(None, None, "--check writes nothing, so --force has no meaning", "give one of them")
    if target:
        chosen = evolve(chosen, target=_for_one_agent(format, target))
    options = Options(packs=pack, vars=vars or {}, skills=skills, exclude=exclude)
    return make_bundle(options, chosen, typed_path(out), check, force, progress)


def _for_one_agent(format: str, name: str) -> Target:
    """The plugin's files stay as they are, but templates see this agent as their `target`."""
    if format != "plugin" or not (usual := FORMATS[format].target):
        raise fault(None, None, "--target applies only to the plugin format", "drop it")
    first, *others = choose_targets([name])
    if others:
        raise fault(None, None, "--target takes one agent", "drop it for a plugin that serves them all")
    return usual._replace(name=first.name, also_for=())
