"""Lists the files that travel with a skill."""

import errno
import os
import stat
from collections.abc import Callable, Collection
from typing import NamedTuple

from skillgen.errors import Report, fault, os_fault
from skillgen.files.read import JUNK, check_size, entries_of, is_within
from skillgen.files.secrets import is_editor_file, secret_by_name, secret_kind
from skillgen.files.tree import File, Tree, stored_file
from skillgen.limits import FILES_IN_SKILL, RESOURCE_BYTES
from skillgen.manifest import MANIFEST, OWN_PREFIX, PENDING
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PROJECT_PACK

# Where a project is itself one skill, its settings are not that skill's resources.
_PROJECT_FILES = (PROJECT_PACK, CONFIG_FILE, LOCK_FILE)
_DEEPEST = 100


class Bounds(NamedTuple):
    """What may be read, in real paths."""

    pack: str
    outputs: Collection[str] = ()
    """Folders that are never input."""
    source: str = ""
    """The whole repository or archive, where the pack is only a part of it."""
    ignores: Callable[[str, bool], bool] | None = None
    """Whether a path, which is a folder's or not, is to be left out without a word."""
    restore: Callable[[File], File] | None = None
    """On Windows: gives a file the exec bit and the line endings that it has elsewhere."""

    @property
    def boundary(self) -> str:
        """The folder that no link may leave."""
        return self.source or self.pack


def checked_target(link: str, bounds: Bounds) -> str:
    """Where a symlink really leads, which must be inside the pack's source."""
    try:
        real = os.path.realpath(link, strict=True)
    except OSError:
        raise fault(link, None, "the symlink loops or leads nowhere", "fix or remove it") from None
    if not is_within(real, bounds.boundary) or ".git" in real[len(bounds.boundary) :].split(os.sep):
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
            if _is_left_out(entry, trail[-1], bounds):
                continue
            is_link = entry.is_symlink()
            if is_link and is_dead(entry.path):
                report.leave_out(entry.path, "the symlink leads nowhere", "fix or remove it")
                continue
            with report.collecting():
                real = checked_target(entry.path, bounds) if is_link else f"{trail[-1]}{os.sep}{name}"
                status = _status(entry)
                if is_link and bounds.ignores and bounds.ignores(real, stat.S_ISDIR(status.st_mode)):
                    continue
                if not stat.S_ISDIR(status.st_mode):
                    file = _file_at(entry.path, status, bounds)
                    if kind := secret_kind(entry.path, file) or (is_link and secret_kind(real, file)):
                        report.leave_out(entry.path, f"it is {kind}", "keep secrets outside skills")
                    else:
                        tree[prefix + name] = file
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


def _is_left_out(entry: os.DirEntry[str], folder: str, bounds: Bounds) -> bool:
    """`folder` is the real path of the one that holds the entry."""
    name = entry.name
    if name in JUNK or name.startswith((OWN_PREFIX, "._")):
        return True
    if folder in (bounds.pack, bounds.boundary) and name in _PROJECT_FILES:
        return True
    is_folder = entry.is_dir(follow_symlinks=False)
    if not is_folder and is_editor_file(name) and not secret_by_name(name):
        return True
    return bool(bounds.ignores and bounds.ignores(os.path.join(folder, name), is_folder))


def is_dead(link: str) -> bool:
    """Whether it leads to nothing. One that loops does not count."""
    try:
        os.stat(link)
    except OSError as error:
        return error.errno in (errno.ENOENT, errno.ENOTDIR)
    return False


def _status(entry: os.DirEntry[str]) -> os.stat_result:
    try:
        return entry.stat()
    except OSError as error:
        raise os_fault(error, entry.path, "read") from None


def _file_at(path: str, status: os.stat_result, bounds: Bounds) -> File:
    if not stat.S_ISREG(status.st_mode):
        raise fault(path, None, "not a regular file", "remove it from the skill")
    check_size(status.st_size, RESOURCE_BYTES, path)
    file = stored_file(path, status)
    return bounds.restore(file) if bounds.restore else file
