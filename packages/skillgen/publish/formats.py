"""The formats as rows of data, and the simplest of them: one claude.ai upload a skill."""

import posixpath
from collections.abc import Callable

from attrs import frozen

from skillgen.build import Built
from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.loader.resources import IN_PLUGIN
from skillgen.model.pack import Pack
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import TARGETS, Target
from skillgen.publish.archives import zipped
from skillgen.publish.contents import Contents, below
from skillgen.publish.evals import eval_files, evals_plugin
from skillgen.publish.pack_archive import source_archive, source_files
from skillgen.publish.plugin import SKILLS, plugin, plugin_files
from skillgen.publish.site.pages import PAGES, differs_only_in_colour, site

# Users report that claude.ai refuses more files than this, a second SKILL.md, and a plugin manifest.
_REPORTED_FILE_CAP = 200

# A client keeps an upload wherever it likes. `skill.folder` is then "../ID", which is right
# from the skill's own folder, where a skill's relative paths start.
_ANYWHERE = ".."

# Of the formats' own clients, only claude.ai refuses a long field.
_LONG_FIELDS = ("long-description", "long-compatibility")
_IN_A_PLUGIN = TARGETS["claude"]._replace(folder=IN_PLUGIN, also_for=("codex", "gemini"))


def uploads(contents: Contents, report: Report) -> Tree:
    tree = {}
    for built in contents.skills:
        skill, files = built.skill, _uploadable(built, report)
        if len(files) > _REPORTED_FILE_CAP:
            cause = f"{len(files):,} files: claude.ai is reported to refuse more than {_REPORTED_FILE_CAP}"
            report.warn(skill.path, None, cause, "merge or remove resources")
        tree[f"{skill.id}.zip"] = zipped(below(skill.id, files), contents.scratch)
    return tree


def _uploadable(built: Built, report: Report) -> Tree:
    """A plugin manifest means nothing in an upload, and can go. A nested skill may be text that it needs."""
    files = {}
    for name, file in built.files.items():
        if ".claude-plugin" in name.split("/"):
            cause = f"left out {name}: claude.ai refuses an upload that holds a plugin's manifest"
            report.warn(built.skill.path, None, cause, "to publish it as a plugin, use --format plugin")
        elif name != SKILL_FILE and posixpath.basename(name).lower() == SKILL_FILE.lower():
            cause = f"it holds {name}, and claude.ai refuses an upload with a second {SKILL_FILE}"
            fix = f"rename that file, make it a skill of its own, or pass --exclude {built.skill.id}"
            report.error(built.skill.path, None, cause, fix)
        else:
            files[name] = file
    return files


@frozen
class Format:
    name: str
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


_FORMATS = [
    Format("pack", source_archive, None, source_files, waived_rules=_LONG_FIELDS),
    Format("zip", uploads, TARGETS["strict"]._replace(folder=_ANYWHERE)),
    Format("plugin", plugin, _IN_A_PLUGIN, plugin_files, (SKILLS, ".claude-plugin"), _LONG_FIELDS),
    Format("evals", evals_plugin, _IN_A_PLUGIN, eval_files, (SKILLS, ".claude-plugin"), _LONG_FIELDS),
    Format(
        "site",
        site,
        TARGETS["agents"]._replace(survives_long_description=True, home=None),
        folders=(PAGES, ".well-known"),
        waived_rules=_LONG_FIELDS,
        is_as_good=differs_only_in_colour,
    ),
]
FORMATS = {it.name: it for it in _FORMATS}
