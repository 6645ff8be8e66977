"""Reads tar and zip archives."""

import bz2
import gzip
import io
import lzma
import math
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, Self

from skillgen.errors import fault
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES, KIB, MIB
from skillgen.model.pack import PACK_FILE
from skillgen.sources.unpack import ArchiveEntry, Kind, Listing, too_large, too_many, unpack

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, OverflowError, RuntimeError, ValueError),
)
_HEADERS_BYTES = ARCHIVE_ENTRIES * 2048
_UTF_8_FLAG = 0x800
_ONE_HEADER_BYTES = MIB
_GLOBAL_FIELDS = 100


def unpack_archive(path: str, folder: str, label: str) -> Listing:
    """The format is told by the first bytes, since a URL need not end in a suffix."""
    with open(path, "rb") as file:
        start = file.read(512)
        file.seek(0)
        try:
            if start.startswith(b"PK"):
                with zipfile.ZipFile(file) as archive:
                    if len(archive.infolist()) > ARCHIVE_ENTRIES:
                        raise too_many(label)
                    return unpack(_zip_entries(archive), folder, label)
            for magic, decompress in _DECOMPRESSORS.items():
                if start.startswith(magic):
                    return _unpack_tar(decompress(file), folder, label)
            if start[257:262] == b"ustar":
                return _unpack_tar(file, folder, label)
        except _DAMAGE as error:
            cause = f"the archive is damaged, cut short or of a kind that is not read: {error}"
            raise fault(label, None, cause, "get it again, or ask its author for a .tar.gz") from None
    if os.path.basename(path).lower().startswith(("skill.md", PACK_FILE)):
        raise fault(label, None, "this is one file, not a pack", "give the folder that holds it")
    cause = "this is a web page, not an archive" if start.lstrip()[:1] == b"<" else "this is not an archive"
    raise fault(label, None, cause, "give a .tar.gz or .zip, a folder, or a repository as git+https://...")


def _chunks(opener: Callable[[], IO[bytes] | None]) -> Iterator[bytes]:
    with opener() or io.BytesIO() as stream:
        yield from iter(partial(stream.read, MIB), b"")


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[ArchiveEntry]:
    for member in archive.infolist():
        # Windows PowerShell writes backslashes.
        name, mode = _zip_name(member).replace("\\", "/"), member.external_attr >> 16
        kind: Kind = "executable" if mode & 0o100 else "file"
        kind = "folder" if name.endswith("/") else "link" if stat.S_ISLNK(mode) else kind
        yield ArchiveEntry(name, kind, member.file_size, partial(_chunks, partial(archive.open, member)))


def _zip_name(member: zipfile.ZipInfo) -> str:
    """A name that is not flagged as UTF-8 is cp437 by the standard, though many tools write UTF-8 there."""
    if not member.flag_bits & _UTF_8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """tarfile takes a cut or damaged header for the end, which would silently drop files."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise EOFError(str(error)) from None


class _Bounded:
    """tarfile keeps an entry's extended headers in memory, however large or many they are."""

    def __init__(self, stream: IO[bytes], label: str) -> None:
        self.stream, self.label = stream, label
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
        self.allowance: float = _ONE_HEADER_BYTES
        """What may still be read before the next entry is known, in however many pieces."""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self.allowance:
            raise ValueError("a header is too large")
        self.allowance -= size
        if self.tell() > ARCHIVE_BYTES + _HEADERS_BYTES:
            raise too_large(self.label)
        return self.stream.read(size)


def _unpack_tar(stream: IO[bytes], folder: str, label: str) -> Listing:
    bounded: Any = _Bounded(stream, label)
    with stream, tarfile.TarFile(fileobj=bounded, tarinfo=_Header, encoding="utf-8") as archive:
        return unpack(_tar_entries(archive, bounded), folder, label)


def _tar_entries(archive: tarfile.TarFile, stream: _Bounded) -> Iterator[ArchiveEntry]:
    for member in archive:
        # Large headers must be rare, and global ones small: tarfile copies those into every entry.
        stream.allowance = min(stream.allowance + 16 * KIB, _ONE_HEADER_BYTES)
        if len(archive.pax_headers) > _GLOBAL_FIELDS:
            raise ValueError("a header is too large")
        member.pax_headers = {}
        if member.issym() or member.islnk():
            target = os.fsencode(member.linkname)
            yield ArchiveEntry(
                member.name, "link" if member.issym() else "hard link", len(target), [target].copy
            )
            continue
        kind: Kind = "executable" if member.mode & 0o100 else "file"
        kind = kind if member.isreg() else "folder" if member.isdir() else "device"
        yield ArchiveEntry(
            member.name, kind, member.size, partial(_chunks, partial(archive.extractfile, member))
        )
    stream.allowance = math.inf
    # A compressed stream's checksum is at its very end.
    while stream.read(MIB):
        pass
