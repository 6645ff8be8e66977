"""Plans `.skillgen/vendor/`: the files that the project reads from its pinned sources, and no others."""

import os
from collections.abc import Iterator, Mapping

from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.git import ignored_by_git
from skillgen.files.read import entries_of, is_within, read_bytes
from skillgen.files.tree import File, Tree, stored_file
from skillgen.load import load
from skillgen.loader.licences import notices_of
from skillgen.model.pack import PROJECT_PACK
from skillgen.project.config import VENDOR
from skillgen.request import Request
from skillgen.run import Run
from skillgen.sources.fetch import Fetched
from skillgen.sources.vendor import DIGEST
from skillgen.writer.disk import fingerprint
from skillgen.writer.plan import Change, Plan

_ATTRIBUTES = f"{VENDOR}/.gitattributes"
_AS_THEY_ARE = b"# Written by skillgen.\n* -text -filter -ident -working-tree-encoding linguist-generated\n"
_IGNORE_FILE = f"{PROJECT_PACK}/.gitignore"
_NOT_IGNORED = (b"!/vendor/", b"!/vendor/**")
"""Many projects ignore every folder named `vendor`, and the nearest ignore file has the last word."""


def plan_vendor(run: Run) -> Plan:
    """A file's name says what it holds, so one that differs is damaged, and is nobody's work."""
    root = run.project.root
    folder = os.path.join(root, VENDOR)
    if not is_within(os.path.realpath(folder), os.path.realpath(os.path.join(root, PROJECT_PACK))):
        raise fault(folder, None, f"a link leads this folder out of {PROJECT_PACK}/", "take the link away")
    is_on = run.project.config and run.project.config.vendor
    wanted = {f"{VENDOR}/{digest}": file for digest, file in _files_read(run)} if is_on else {}
    there = (
        [it.name for it in entries_of(folder) if DIGEST.fullmatch(it.name)] if os.path.isdir(folder) else []
    )
    files: dict[str, File | None] = dict.fromkeys(f"{VENDOR}/{name}" for name in there)
    if wanted or there:
        files |= {**wanted, **_for_git(root, bool(wanted))}
    changes = [it for name, file in sorted(files.items()) if (it := _change(root, name, file))]
    if any(change.action == "create" for change in changes) and _is_ignored(os.path.join(root, PROJECT_PACK)):
        cause = "git ignores this folder, so other clones will lack the vendored files"
        run.report.warn(os.path.join(root, PROJECT_PACK), None, cause, "`git check-ignore -v` names the rule")
    return Plan(root, changes)


def _files_read(run: Run) -> Iterator[tuple[str, File]]:
    """Each with its digest. The run may have had flags or tried other entries, so this loads anew."""
    sources, request, report = run.sources, Request(), Report()
    sources.forget_reads()
    packs = load(request.inputs(run.project, request.folders(run.project)), sources, report).packs
    notices_of(packs)  # A build reads these too.
    for key in sorted({key for pack in packs for key in sources.keys_of(pack.location)}):
        yield from _files_of(sources.remote[key])


def _files_of(fetched: Fetched) -> Iterator[tuple[str, File]]:
    """An archive or a site comes whole."""
    unpacked, commit = fetched.unpacked, fetched.commit
    paths = {unpacked.digest: unpacked.listing_path}
    for name in commit.asked & commit.held if commit else unpacked.listing:
        kind, digest = unpacked.listing[name]
        if kind != "link":
            paths[digest] = os.path.join(unpacked.root, name)
    return ((digest, File(stored_file(path, os.stat(path)).data)) for digest, path in paths.items())


def _for_git(root: str, is_needed: bool) -> Mapping[str, File | None]:
    """The ignore file may have lines of the user's too."""
    path = os.path.join(root, _IGNORE_FILE)
    lines = read_bytes(path).splitlines(keepends=True) if os.path.isfile(path) else []
    others = [line for line in lines if line.strip() not in _NOT_IGNORED]
    if not is_needed:
        return {_ATTRIBUTES: None, _IGNORE_FILE: File(b"".join(others)) if others else None}
    files: Tree = {_ATTRIBUTES: File(_AS_THEY_ARE)}
    if len(lines) - len(others) < len(_NOT_IGNORED):
        kept = (line.rstrip(b"\r\n") for line in others)
        files[_IGNORE_FILE] = File(b"\n".join([*kept, *_NOT_IGNORED, b""]))
    return files


def _change(root: str, name: str, new: File | None) -> Change | None:
    if not os.path.lexists(path := os.path.join(root, name)):
        return Change("create", name, new, None) if new else None
    if os.path.islink(path) or not os.path.isfile(path):
        raise fault(path, None, "this is not a plain file", "take it away")
    old, is_exact = stored_file(path, os.stat(path)), name not in (_ATTRIBUTES, _IGNORE_FILE)
    if new and old.digest(is_exact) == new.digest(is_exact):
        return None
    return Change("update" if new else "delete", name, new, old, fingerprint(path))


def _is_ignored(folder: str) -> bool:
    try:
        return bool(ignored_by_git([os.path.join(folder, ".gitignore")]))
    except SkillgenError:  # The files serve here, whether or not git works.
        return False
