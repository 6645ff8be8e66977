"""Lists and checks the files that travel with a skill."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import Problem, Report, fault
from skillgen.files.read import JUNK, is_within
from skillgen.files.secrets import is_editor_file, secret_by_name, secret_kind
from skillgen.files.source import DISK, Entry, Source
from skillgen.files.tree import File, Stored, Tree, looks_like_text
from skillgen.limits import FILES_IN_SKILL, PATH_DEPTH, TEXT_BYTES
from skillgen.manifest import MANIFEST, OWN_PREFIX, PENDING
from skillgen.markdown.conflict_markers import conflict_problem, refuse_conflict
from skillgen.model.names import TEST_FOLDERS
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PROJECT_PACK

# Where a project is itself one skill, its settings are not that skill's resources.
_PROJECT_FILES = (PROJECT_PACK, CONFIG_FILE, LOCK_FILE)
_PATCHES = (".diff", ".patch")

PLUGIN_ROOT = "CLAUDE_PLUGIN_ROOT"
SKILL_DIR = "${CLAUDE_SKILL_DIR}"
IN_PLUGIN = f"${{{PLUGIN_ROOT}}}/skills"
"""The folder of a plugin's skills, as Claude Code sees it."""
SCRIPTS = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".sh", ".bash", ".zsh", ".rb", ".ps1")
_PLUGIN_ROOT = PLUGIN_ROOT.encode()
# "../" or "](/". Looking for the slash first is several times quicker.
_OUTWARD = re.compile(rb"/(?:(?<=\.\./)|(?<=\]\(/))")


class Bounds(NamedTuple):
    """What may be read, in real paths."""

    pack: str
    outputs: Collection[str] = ()
    """Folders that are never input."""
    root: str = ""
    """The whole repository or archive, where the pack is only a part of it."""
    source: Source = DISK
    ignores: Callable[[str, bool], bool] | None = None
    """Whether a path, which is a folder's or not, is to be left out without a word."""
    restore: Callable[[File], File] | None = None
    """On Windows: gives a file the exec bit and the line endings that it has elsewhere."""

    @property
    def boundary(self) -> str:
        """The folder that no link may leave."""
        return self.root or self.pack


def checked_target(link: str, bounds: Bounds) -> str:
    """Where a symlink really leads, which must be inside the pack's source."""
    if bounds.source.kind(link) in ("nothing", "loop"):
        raise fault(link, None, "the symlink loops or leads nowhere", "fix or remove it")
    real = bounds.source.real(link)
    if not is_within(real, bounds.boundary) or ".git" in real[len(bounds.boundary) :].split(os.sep):
        raise fault(link, None, "the symlink leaves the pack", "copy what it leads to into the pack")
    return real


def read_resources(folder: str, entries: Sequence[Entry], bounds: Bounds, report: Report) -> Tree:
    """The files among and below `entries`, which are those of `folder`.

    Each is read once here, for all that later stages need to know of it. Few keep their bytes.
    """
    listed = _listed(folder, entries, bounds, report)
    files, tree = bounds.source.read([it.path for it in listed], report), {}
    for name, path, target in listed:
        if path not in files:
            continue
        with report.collecting():
            file = bounds.restore(files[path]) if bounds.restore else files[path]
            whole = file if secret_by_name(path) else held(file)
            if kind := secret_kind(path, whole) or (target and secret_kind(target, whole)):
                report.leave_out(path, f"it is {kind}", "keep secrets outside skills")
            else:
                tree[name] = _with_findings(file, whole, name, bool(target), folder)
    return dict(sorted(tree.items()))


def read_folder(folder: str, bounds: Bounds, report: Report) -> Tree:
    return read_resources(folder, bounds.source.entries(folder), bounds, report)


def held(file: File) -> File:
    """With its bytes, unless it is too large to be read as text."""
    if not isinstance(file.data, Stored) or file.data.held is not None or file.size > TEXT_BYTES:
        return file
    return File(file.data._replace(held=file.read()), file.executable, file.is_bit_known)


def measured(file: File) -> File:
    """With its digest, so that it can be compared without being read."""
    if not isinstance(file.data, Stored) or file.data.held is not None:
        return file
    return evolve(file, data=file.data._replace(measured=file.measure()))


def _with_findings(file: File, whole: File, name: str, is_link: bool, folder: str) -> File:
    """`whole` is the same file, as `held` gives it."""
    assert isinstance(file.data, Stored)
    path = file.data.path
    conflict = conflict_problem(whole.read(), path) if _may_have_markers(whole) else None
    leaves = is_page_or_script(name, file) and may_leave(whole.read(), is_link)
    if is_page(name) and whole.in_memory and may_name_a_skill(whole.in_memory, folder):
        # The emitter may have to write its paths anew.
        file = whole
    if not (conflict or leaves):
        return file
    assert isinstance(file.data, Stored)
    return evolve(file, data=file.data._replace(conflict=conflict, may_leave=leaves))


class _Listed(NamedTuple):
    name: str
    """From the folder that is read, with forward slashes."""
    path: str
    target: str
    """For a symlink, the real path of its file."""


def _listed(folder: str, entries: Sequence[Entry], bounds: Bounds, report: Report) -> list[_Listed]:
    """Asks only the source's listing."""
    source, listed = bounds.source, list[_Listed]()
    waiting = [("", entries, [source.real(folder)])]
    folders = 0
    while waiting:
        prefix, entries, trail = waiting.pop()
        for entry in entries:
            name = entry.name
            if _is_left_out(entry, trail[-1], bounds):
                continue
            is_link = entry.is_symlink()
            if is_link and source.kind(entry.path) == "nothing":
                report.leave_out(entry.path, "the symlink leads nowhere", "fix or remove it")
                continue
            with report.collecting():
                real = checked_target(entry.path, bounds) if is_link else f"{trail[-1]}{os.sep}{name}"
                is_folder = source.kind(real) == "folder" if is_link else entry.is_dir()
                if is_link and bounds.ignores and bounds.ignores(real, is_folder):
                    continue
                if not is_folder:
                    listed.append(_Listed(prefix + name, entry.path, real if is_link else ""))
                elif is_link and real == bounds.pack == trail[0] and prefix.startswith("."):
                    # A repository that is one skill, and installs itself for its own agents.
                    continue
                elif is_link and any(is_within(above, real) for above in trail):
                    raise fault(entry.path, None, "the symlink loops", "remove it")
                elif len(trail) > PATH_DEPTH:
                    cause = f"folders nest past the limit of {PATH_DEPTH} levels"
                    raise fault(folder, None, cause, "flatten them")
                elif real not in bounds.outputs:
                    inner = source.entries(entry.path)
                    if not any(item.name in (MANIFEST, PENDING, "pyvenv.cfg") for item in inner):
                        waiting.append((f"{prefix}{name}/", inner, [*trail, real]))
                        folders += 1
            if max(len(listed) + 1, folders) > FILES_IN_SKILL:
                cause = f"more files than the limit of {FILES_IN_SKILL:,} in one skill"
                raise fault(folder, None, cause, "move out what the skill does not need")
    return listed


def _is_left_out(entry: Entry, folder: str, bounds: Bounds) -> bool:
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


def is_blank(data: bytes) -> bool:
    """After a power cut, a file can have no bytes, or the right number of NUL bytes."""
    return not data.removeprefix(b"\xef\xbb\xbf").lstrip(b" \t\r\n\0")


def refuse_damaged(data: bytes, path: str, if_meant: str = "delete it") -> None:
    """For a file that must say something. `if_meant` is the advice for one who emptied it on purpose."""
    if is_blank(data):
        fix = f"restore it from git or your editor; if that is what you meant, {if_meant}"
        raise fault(path, 1, "the file is empty", fix)
    refuse_conflict(data, path)


def refuse_damaged_partial(data: bytes, path: str) -> None:
    refuse_damaged(data, path, "write a comment in it: {# empty #}")


def resource_conflicts(resources: Mapping[str, File]) -> list[Problem]:
    """The conflict markers that `read_resources` found. Test data and patches may have them."""
    problems: list[Problem] = []
    for name, file in resources.items():
        if not (isinstance(file.data, Stored) and file.data.conflict):
            continue
        is_exempt = name.endswith(_PATCHES) or not TEST_FOLDERS.isdisjoint(name.split("/")[:-1])
        if not is_exempt:
            problems.append(file.data.conflict)
    return problems


def _may_have_markers(file: File) -> bool:
    """Reads a chunk at a time, so that a large file is held whole only if it looks conflicted."""
    tail = None
    for chunk in file.chunks():
        if tail is None and not looks_like_text(chunk):
            return False
        if b"<<<<<<<" in (tail or b"") + chunk:
            return True
        tail = chunk[-6:]
    return False


def is_page_or_script(name: str, file: File) -> bool:
    """Whether it is a page or a script, in which references are looked for."""
    return name.endswith((".md", *SCRIPTS)) and file.size <= TEXT_BYTES


def is_page(name: str) -> bool:
    """Whether an agent works from it. A README or a changelog is for people, and a test's files are data."""
    if not name.endswith(".md"):
        return False
    *folders, last = name.lower().split("/")
    return not last.startswith(("readme.", "changelog.")) and TEST_FOLDERS.isdisjoint(folders)


def may_name_a_skill(data: bytes, folder: str) -> bool:
    """Whether a page of the skill in `folder` may have a path through a skill's folder or variable."""
    if _has_variable(data, b"SKILL_DIR"):
        return True
    marks = {"skills", *folder.rsplit(os.sep, 2)[-2:]}
    return b"/" in data and any(os.fsencode(f"{it}/") in data for it in marks)


def _has_variable(data: bytes, name: bytes) -> bool:
    """Looking for one character first is many times quicker."""
    return b"$" in data and name in data


def may_leave(data: bytes, is_link: bool) -> bool:
    """Whether a text may refer to something outside its skill. Behind a symlink, any link does."""
    if (b"/" in data and _OUTWARD.search(data)) or _has_variable(data, _PLUGIN_ROOT):
        return True
    return is_link and b"](" in data
