"""A repository or an archive as a folder: from the cache if that matches the pin, else fetched."""

import os
import re
from collections.abc import Collection
from contextlib import ExitStack, closing

from attrs import evolve, frozen

from skillgen.errors import Problem, Report, SkillgenError, fault, first_few, os_fault, suggest
from skillgen.files.source import DISK
from skillgen.model.entry import PackEntry
from skillgen.model.names import make_id
from skillgen.model.pack import CONFIG_FILE, Location
from skillgen.sources.cache import (
    Unpacked,
    copy_of,
    discard_folder,
    entry_for,
    make_entry,
    scratch_folder,
    verified,
)
from skillgen.sources.commit import Commit
from skillgen.sources.shapes import is_remote, masked
from skillgen.sources.spec import COMMIT, SourceSpec, parse_remote
from skillgen.sources.traffic import traffic
from skillgen.sources.unpack import Listing, archive_digest, path_inside, refuse_escaping_links
from skillgen.sources.vendor import restore


@frozen
class Pin:
    revision: str
    """A commit, or the SHA-256 of an archive or of a site's index."""
    files: str
    """A digest of what that unpacks to, against which the cache is checked with no network.

    Empty where another tool, such as Renovate, has moved the commit in the lock."""
    dispute: Problem | None = None
    """Set if the other side of a merge has another pin. Then neither is used until the user chooses."""


@frozen
class Fetched:
    source: SourceSpec
    pin: Pin
    unpacked: Unpacked
    scratch: str | None = None
    """A folder to delete when the run ends."""
    commit: Commit | None = None
    """For a repository, of which not all files are on disk."""
    replaces_damaged: bool = False
    """Whether the cache had a copy that did not match the pin."""
    is_vendored: bool = False
    """Whether it is a project's copy. No cache takes one, as only that project's lock vouches for it."""
    by: str = ""
    """The pack whose lock decides its pin, if one does. It is known once all packs are loaded."""
    warnings: tuple[Problem, ...] = ()
    """Of the download. They are said in the source's turn, whenever it arrived."""

    @property
    def is_new(self) -> bool:
        """Whether the cache is still to get it."""
        is_scratch = self.scratch is not None and self.unpacked.entry.startswith(self.scratch + os.sep)
        return is_scratch and not self.is_vendored

    @property
    def cache_entry(self) -> str:
        return entry_for(self.source.identity, self.pin.revision, self.commit is not None)


def is_cached(source: SourceSpec, pin: Pin | None) -> bool:
    """A quick look: `fetch` checks what is there."""
    revision = pin.revision if pin else source.sha256 or source.ref
    return any(os.path.isdir(entry_for(source.identity, revision, is_part)) for is_part in (True, False))


def fetch(
    source: SourceSpec,
    pin: Pin | None,
    report: Report,
    earlier: Collection[Fetched] = (),
    taken: PackEntry | None = None,
    vendor: str = "",
) -> Fetched:
    """Makes no entry in the cache. `report` gets the warnings of files that are read later.

    The rest only saves downloads: `earlier` is what the run has read of this source at other pins, `taken`
    says which files are likely to be wanted, and the folder `vendor` has the project's copies.
    """
    if pin and source.sha256 not in ("", pin.revision):
        pin = None
    if pin and pin.dispute:
        raise SkillgenError(pin.dispute)
    if pin and not pin.files:
        return evolve(fetch(evolve(source, ref=pin.revision), None, report, earlier, taken), source=source)
    revision = pin.revision if pin else source.sha256
    if source.kind == "file":
        revision = _checked_digest(source.address, source, revision)
    elif COMMIT.fullmatch(source.ref) and not pin:
        revision = source.ref
    if revision and (cached := _from_cache(source, revision, pin, report)):
        if cached.commit:
            cached.commit.vendor = vendor
        return cached
    scratch = scratch_folder()
    entries = [entry_for(source.identity, revision, is_partial) for is_partial in (True, False)]
    damaged = [it for it in entries if os.path.exists(os.path.join(it, "tree")) and not verified(it, None)]
    try:
        if pin and (restored := restore(vendor, pin.files, source, scratch)):
            unpacked, is_partial = restored
            commit = Commit(source, revision, unpacked, report) if is_partial else None
            fetched = Fetched(
                source, Pin(revision, unpacked.digest), unpacked, scratch, commit, is_vendored=True
            )
            damaged = []
        elif source.kind == "git":
            fetched = _from_repository(source, pin, earlier, taken, scratch, report)
        else:
            with traffic().showing(source.key):
                fetched = _from_archive(source, revision, earlier, scratch)
        if pin and fetched.pin.files != pin.files:
            fix = "restore skillgen.lock from git, or run `skillgen update` to pin it again"
            raise fault(source.key, None, "its files do not have the digest that skillgen.lock gives", fix)
    except BaseException as error:
        discard_folder(scratch)
        if isinstance(error, OSError):
            raise os_fault(error, source.key, "unpack") from None
        if damaged and isinstance(error, SkillgenError):
            note = fault(source.key, None, "the cached copy does not match the pin, so it is not used")
            raise SkillgenError(*note.problems, *error.problems) from None
        raise
    if fetched.scratch != scratch:
        discard_folder(scratch)
        return evolve(fetched, source=source)
    if fetched.commit:
        fetched.commit.vendor = vendor
    return evolve(fetched, replaces_damaged=fetched.cache_entry in damaged)


def _from_cache(source: SourceSpec, revision: str, pin: Pin | None, report: Report) -> Fetched | None:
    digest = pin.files if pin else None
    if source.kind == "git" and (part := verified(entry_for(source.identity, revision, True), digest)):
        part = _writable(part)
        return Fetched(source, Pin(revision, part.digest), part, None, Commit(source, revision, part, report))
    if (pin or source.kind != "git") and (whole := verified(entry_for(source.identity, revision), digest)):
        return Fetched(source, Pin(revision, whole.digest), whole)
    return None


def _from_repository(
    source: SourceSpec,
    pin: Pin | None,
    earlier: Collection[Fetched],
    taken: PackEntry | None,
    scratch: str,
    report: Report,
) -> Fetched:
    """A repository may link to anything; the loader refuses such a link where a skill uses it."""
    from skillgen.sources.objects import Objects, listing_for, unpack_whole

    with ExitStack() as unless_kept:
        objects = unless_kept.enter_context(closing(Objects(source, pin.revision if pin else "")))
        for old in earlier:
            if old.commit and old.pin.revision == objects.id and not pin:
                return old
            if old.commit:
                objects.copies |= old.unpacked.files_by_blob(frozenset(old.commit.held))
        # The cache may have this commit too. It is still unpacked anew, and so gives its warnings.
        if cached := verified(entry_for(source.identity, objects.id, True), None):
            objects.copies |= cached.files_by_blob(cached.held)
        entries, name = objects.entries(), evolve(source, subdirectory="").name
        os.mkdir(empty := os.path.join(scratch, "empty"))
        listing = listing_for(entries, objects, taken)
        part = make_entry(os.path.join(scratch, "part"), empty, name, listing, True)
        if pin and pin.files != part.digest:
            # A lock may instead hold the digest of every file's bytes, which only the whole commit can prove.
            listing = unpack_whole(entries, objects, folder := os.path.join(scratch, "unpacked"))
            whole = make_entry(os.path.join(scratch, "entry"), folder, name, listing)
            return Fetched(source, Pin(objects.id, whole.digest), whole, scratch)
        unless_kept.pop_all()
    return Fetched(
        source, Pin(objects.id, part.digest), part, scratch, Commit(source, objects.id, part, report, objects)
    )


def _writable(part: Unpacked) -> Unpacked:
    """More files may be needed, and a cache that cannot be written must only cost time."""
    return part if os.access(part.entry, os.W_OK) else copy_of(part)


def _from_archive(source: SourceSpec, revision: str, earlier: Collection[Fetched], scratch: str) -> Fetched:
    from skillgen.sources.archive import unpack_archive

    folder, name = os.path.join(scratch, "unpacked"), evolve(source, subdirectory="").name
    path, is_site, report = source.address, False, Report()
    if source.kind == "download":
        from skillgen.sources.site import download_archive_or_index, unpack_site

        is_site = download_archive_or_index(source, path := os.path.join(scratch, "download"))
        revision = _checked_digest(path, source, revision)
    if unmoved := next((it for it in earlier if it.pin.revision == revision), None):
        return unmoved
    if is_site:
        listing = unpack_site(source, path, folder, report)
    elif top := _only_folder(listing := unpack_archive(path, folder, source.key)):
        listing = {path.partition("/")[2]: item for path, item in listing.items()}
        folder, name = os.path.join(folder, top), top
    refuse_escaping_links(listing, folder, source.key)
    unpacked = make_entry(os.path.join(scratch, "entry"), folder, name, listing)
    return Fetched(source, Pin(revision, unpacked.digest), unpacked, scratch, warnings=tuple(report.warnings))


def _only_folder(listing: Listing) -> str | None:
    tops = {path.partition("/")[0] for path in listing}
    return tops.pop() if len(tops) == 1 and tops.isdisjoint(listing) else None


def _checked_digest(path: str, source: SourceSpec, expected: str) -> str:
    try:
        found = archive_digest(path)
    except OSError as error:
        raise os_fault(error, source.key, "read") from None
    if expected not in ("", found):
        accept = "correct the #sha256= of the source" if source.sha256 else "run `skillgen update`"
        cause = f"its sha256 digest is {found}, not the pinned {expected}"
        raise fault(source.key, None, cause, f"it has changed; if you trust the new one, {accept}")
    return found


def location_in(fetched: Fetched, source: SourceSpec) -> Location:
    root, wanted, files = fetched.unpacked.root, source.subdirectory, fetched.commit or DISK
    # An archive's only top folder may be given or left out.
    for path in (wanted, f"{wanted}/".removeprefix(f"{os.path.basename(root)}/").rstrip("/")):
        inner = path_inside(root, path, files)
        if (
            inner is not None
            and files.kind(folder := os.path.normpath(os.path.join(root, inner))) == "folder"
        ):
            if fetched.commit:
                fetched.commit.open(inner)
            identity = _identity(source.identity, inner)
            return Location(folder, source.spec, source.name, identity=identity, root=root, source=files)
    raise _no_such_folder(fetched, source)


def _no_such_folder(fetched: Fetched, source: SourceSpec) -> SkillgenError:
    wanted = source.subdirectory
    folders = {name[: slash.start()] for name in fetched.unpacked.listing for slash in re.finditer("/", name)}
    near = sorted(folder for folder in folders if folder.count("/") == wanted.count("/"))
    cause = f'it has no folder "{wanted}" at {fetched.pin.revision[:12]}'
    name = wanted.rpartition("/")[2]
    # What is in a hidden folder, such as .claude/skills, is more likely a copy.
    moved = sorted((it for it in folders if it.rpartition("/")[2] == name), key=lambda it: (it[0] == ".", it))
    if not moved:
        return fault(source.key, None, cause, suggest(wanted, near, "Folders"))
    fix = f"write #subdirectory={moved[0]} in the source"
    fix += f"; if it is listed already, do that in {CONFIG_FILE}, then run `skillgen update`"
    return fault(source.key, None, f"{cause}, but it has {first_few(moved)}", fix)


def confined(path: str, spec: str, parent: Location) -> Location | None:
    """The pack at `path`, which a fetched pack extends; None if that is inside its source, but no folder."""
    if (found := path_inside(parent.root, path, parent.source)) is None:
        raise _leaves(masked(spec))
    if parent.source.kind(folder := os.path.normpath(os.path.join(parent.root, found))) != "folder":
        return None
    parent.source.read_ahead([folder])
    whole = parent.spec.partition("#")[0]
    return parent._replace(
        folder=folder,
        spec=f"{whole}#subdirectory={found}" if found else whole,
        name=make_id(os.path.basename(folder)) or "pack",
        identity=_identity(parent.identity.rpartition("#")[0], found),
    )


def check_reach(source: SourceSpec, parent: Location | None) -> None:
    """A `git+file:` or loopback address is a local path by another name."""
    if not (source.on_this_machine and parent and is_remote(parent.spec)):
        return
    above = parse_remote(parent.spec.partition("#")[0])
    if not above.on_this_machine or (_is_path(source) and not _is_path(above)):
        raise _leaves(source.key)


def _is_path(source: SourceSpec) -> bool:
    return source.address.startswith("file:")


def _identity(of_source: str, inner: str) -> str:
    return f"{of_source}#{inner.replace('#', '%23')}"


def _leaves(spec: str) -> SkillgenError:
    cause = f'a fetched pack cannot extend "{spec}", which is on this machine and outside its own source'
    return fault(None, None, cause, "ask its author to extend a built-in pack, a URL or a folder beside it")
