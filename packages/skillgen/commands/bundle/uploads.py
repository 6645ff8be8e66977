"""The `zip` format: one claude.ai upload a skill."""

from skillgen.commands.bundle.archives import zipped
from skillgen.commands.bundle.contents import Contents, below
from skillgen.errors import Report
from skillgen.files.tree import Tree

_REPORTED_FILE_CAP = 200


def uploads(contents: Contents, report: Report) -> Tree:
    tree = {}
    for built in contents.skills:
        skill, files = built.skill, built.files
        if len(files) > _REPORTED_FILE_CAP:
            cause = f"{len(files):,} files: claude.ai is reported to refuse more than {_REPORTED_FILE_CAP}"
            report.warn(skill.path, None, cause, "merge or remove resources")
        tree[f"{skill.id}.zip"] = zipped(below(skill.id, files), contents.scratch)
    return tree
