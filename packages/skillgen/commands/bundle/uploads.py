"""The `zip` format: one claude.ai upload a skill."""

import posixpath

from skillgen.commands.bundle.archives import zipped
from skillgen.commands.bundle.contents import Contents, below
from skillgen.errors import Report
from skillgen.files.tree import Tree
from skillgen.model.skill import SKILL_FILE
from skillgen.run import Built

# Users report that claude.ai refuses more files than this, a second SKILL.md, and a plugin manifest.
_REPORTED_FILE_CAP = 200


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
