"""Lists the files that travel with a skill, without holding their bytes."""

import os
import stat
from collections.abc import Collection
from typing import NamedTuple

from skillgen.errors import Report, fault, os_fault
from skillgen.files.read import check_size
from skillgen.files.tree import Tree, stored_file
from skillgen.files.walk import JUNK, entries_of, is_within
from skillgen.limits import FILES_IN_SKILL, RESOURCE_BYTES
from skillgen.manifest.records import MANIFEST, OWN_PREFIX, PENDING
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PROJECT_PACK
from skillgen.trust.secrets import secret_kind

# Where a project is itself one skill, its settings are not that skill's resources.
_PROJECT_FILES = (PROJECT_PACK, CONFIG_FILE, LOCK_FILE)
_DEEPEST = 100


class Bounds(NamedTuple):
    """Real paths: the folder that no link may leave, and the output folders, which are never input."""

    pack: str
    outputs: Collection[str] = ()


def checked_target(link: str, bounds: Bounds) -> str:
    """Where a symlink really leads, which must be to something of the pack's own."""
    try:
        real = os.path.realpath(link, strict=True)
    except OSError:
        raise fault(link, None, "the symlink loops or leads nowhere", "fix or remove it") from None
    if not is_within(real, bounds.pack) or ".git" in real[len(bounds.pack) :].split(os.sep):
        raise fault(link, None, "the symlink leaves the pack", "copy what it leads to into the pack")
    return real


def read_resources(folder: str, entries: list[os.DirEntry[str]], bounds: Bounds, report: Report) -> Tree:
    """The files among and below `entries`, which are those of `folder`."""
    tree: Tree = {}
    waiting = [("", entries, [os.path.realpath(folder)])]
    folders = 0
    while waiting:
        prefix, entries, trail = waiting.pop()
        for entry in entries:
            name = entry.name
            if (
                name in JUNK
                or name.startswith((OWN_PREFIX, "._"))
                or (trail[-1] == bounds.pack and name in _PROJECT_FILES)
            ):
                continue
            with report.collecting():
                is_link = entry.is_symlink()
                real = checked_target(entry.path, bounds) if is_link else os.path.join(trail[-1], name)
                status = _status(entry)
                if not stat.S_ISDIR(status.st_mode):
                    if _is_wanted(entry.path, real if is_link else None, status, report):
                        tree[prefix + name] = stored_file(entry.path, status)
                elif is_link and real == bounds.pack == trail[0] and prefix.startswith("."):
                    # A repository that is one skill, and installs itself for its own agents.
                    continue
                elif is_link and any(is_within(above, real) for above in trail):
                    raise fault(entry.path, None, "the symlink loops", "remove it")
                elif len(trail) > _DEEPEST:
                    raise fault(
                        folder, None, f"folders nest past the limit of {_DEEPEST} levels", "flatten them"
                    )
                elif real not in bounds.outputs:
                    inner = entries_of(entry.path)
                    if not any(item.name in (MANIFEST, PENDING, "pyvenv.cfg") for item in inner):
                        waiting.append((f"{prefix}{name}/", inner, [*trail, real]))
                        folders += 1
            if max(len(tree) + 1, folders) > FILES_IN_SKILL:
                cause = f"more files than the limit of {FILES_IN_SKILL:,} in one skill"
                raise fault(folder, None, cause, "move out what the skill does not need")
    return dict(sorted(tree.items()))


def _status(entry: os.DirEntry[str]) -> os.stat_result:
    try:
        return entry.stat()
    except OSError as error:
        raise os_fault(error, entry.path, "read") from None


def _is_wanted(path: str, target: str | None, status: os.stat_result, report: Report) -> bool:
    if not stat.S_ISREG(status.st_mode):
        raise fault(path, None, "not a regular file", "remove it from the skill")
    check_size(status.st_size, RESOURCE_BYTES, path)
    if kind := secret_kind(path, status.st_size) or (target and secret_kind(target, status.st_size)):
        report.warn(path, None, f"left out: it is {kind}", "keep secrets outside skills")
    return not kind
