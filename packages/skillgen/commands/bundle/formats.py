"""The formats, as rows of data."""

from collections.abc import Callable

from attrs import frozen

from skillgen.commands.bundle.contents import Contents
from skillgen.commands.bundle.plugin import SKILLS, plugin
from skillgen.commands.bundle.site import site
from skillgen.commands.bundle.source import source_archive
from skillgen.commands.bundle.uploads import uploads
from skillgen.errors import Report
from skillgen.files.tree import Tree


@frozen
class Format:
    build: Callable[[Contents, Report], Tree]
    target: str | None
    """What its skills are emitted for; None where they stay sources."""
    folders: tuple[str, ...] = ()
    """The folders that it makes below the output folder."""


FORMATS = {
    "pack": Format(source_archive, None),
    "zip": Format(uploads, "strict"),
    "plugin": Format(plugin, "claude", (SKILLS, ".claude-plugin")),
    "site": Format(site, "agents", ("catalogue", ".well-known")),
}
