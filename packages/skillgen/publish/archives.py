"""Trees as archives that hold no time, owner or umask, so that equal trees give equal bytes."""

import gzip
import io
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from typing import IO, BinaryIO

from skillgen.errors import os_fault
from skillgen.files.tree import File, Stored, Tree

# The earliest time that a zip can hold.
_EPOCH = (1980, 1, 1, 0, 0, 0)
_EPOCH_SECONDS = 315_532_800
_UNIX = 3


def zipped(tree: Tree, scratch: str) -> File:
    """`scratch` is a folder that must outlive the result."""
    return _archive(_write_zip, tree, scratch)


def tarred(tree: Tree, scratch: str) -> File:
    return _archive(_write_tar, tree, scratch)


def unpacked(name: str, archive: File, scratch: str) -> Tree | None:
    """The files of an archive that `zipped` or `tarred` made; None if `name` and its bytes are not of one."""

    def kept(member: IO[bytes] | None, mode: int) -> File:
        return scratch_file(scratch, partial(shutil.copyfileobj, member or io.BytesIO()), bool(mode & 0o100))

    try:
        if name.endswith(".zip"):
            with archive.open() as data, zipfile.ZipFile(data) as zip_:
                return {it.filename: kept(zip_.open(it), it.external_attr >> 16) for it in zip_.infolist()}
        if name.endswith(".tar.gz"):
            with archive.open() as data, tarfile.open(fileobj=data, mode="r|gz", encoding="utf-8") as tar:
                return {it.name: kept(tar.extractfile(it), it.mode) for it in tar}
    except (tarfile.TarError, zipfile.BadZipFile):
        return None
    except OSError as error:
        raise os_fault(error, error.filename or scratch, "unpack an archive with") from None
    return None


def _archive(write: Callable[[Tree, BinaryIO], None], tree: Tree, scratch: str) -> File:
    """In memory only if all of its files already are, so that memory does not grow with resources."""
    if all(isinstance(file.data, bytes) for file in tree.values()):
        write(tree, buffer := io.BytesIO())
        return File(buffer.getvalue())
    return scratch_file(scratch, partial(write, tree))


def _mode(file: File) -> int:
    return 0o755 if file.executable else 0o644


def _write_zip(tree: Tree, stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for path, file in sorted(tree.items()):
            member = zipfile.ZipInfo(path, _EPOCH)
            member.create_system = _UNIX
            member.external_attr = (stat.S_IFREG | _mode(file)) << 16
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as into:
                into.writelines(file.chunks())


def _write_tar(tree: Tree, stream: BinaryIO) -> None:
    with (
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive,
    ):
        for path, file in sorted(tree.items()):
            member = tarfile.TarInfo(path)
            member.size, member.mode, member.mtime = file.size, _mode(file), _EPOCH_SECONDS
            with file.open() as data:
                archive.addfile(member, data)


def scratch_file(scratch: str, write: Callable[[BinaryIO], object], executable: bool = False) -> File:
    try:
        descriptor, path = tempfile.mkstemp(dir=scratch)
        with os.fdopen(descriptor, "wb") as stream:
            write(stream)
        return File(Stored(path, os.path.getsize(path)), executable)
    except OSError as error:
        raise os_fault(error, error.filename or scratch, "build a bundle with") from None
