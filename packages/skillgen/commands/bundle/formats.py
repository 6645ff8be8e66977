"""The formats, as rows of data."""

from collections.abc import Callable

from attrs import evolve, frozen

from skillgen.commands.bundle.contents import Contents
from skillgen.commands.bundle.plugin import SKILLS, plugin, plugin_files
from skillgen.commands.bundle.site import differs_only_in_colour, site
from skillgen.commands.bundle.source import source_archive, source_files
from skillgen.commands.bundle.uploads import uploads
from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.model.pack import Pack
from skillgen.model.targets import TARGETS, Target


@frozen
class Format:
    build: Callable[[Contents, Report], Tree]
    target: Target | None
    """What its skills are emitted for; None where they stay sources."""
    own_files: Callable[[Pack, Report], Tree] | None = None
    """Finds the files of the pack that it publishes as they are, which become `Contents.files`."""
    folders: tuple[str, ...] = ()
    """The folders that it makes below the output folder."""
    waived_rules: tuple[str, ...] = ()
    """Lint errors that none of its clients minds."""
    is_as_good: Callable[[str, File, File], bool] = lambda path, old, new: False
    """Whether a file that an earlier build wrote may stay, though its bytes are not the new one's."""

    @property
    def holds_sources(self) -> bool:
        return self.target is None


# A client keeps an upload or a plugin wherever it likes. `skill.folder` is then "../ID", which is right
# from the skill's own folder, where a skill's relative paths start.
_ANYWHERE = ".."

# Of the formats' own clients, only claude.ai refuses a long field.
_LONG_FIELDS = ("long-description", "long-compatibility")

FORMATS = {
    "pack": Format(source_archive, None, source_files, waived_rules=_LONG_FIELDS),
    "zip": Format(uploads, evolve(TARGETS["strict"], folder=_ANYWHERE)),
    "plugin": Format(
        plugin,
        evolve(TARGETS["claude"], folder=_ANYWHERE, also_for=("codex", "gemini")),
        plugin_files,
        (SKILLS, ".claude-plugin"),
        _LONG_FIELDS,
    ),
    "site": Format(
        site,
        evolve(TARGETS["agents"], survives_long_description=True),
        folders=("catalogue", ".well-known"),
        waived_rules=_LONG_FIELDS,
        is_as_good=differs_only_in_colour,
    ),
}
