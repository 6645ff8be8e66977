"""Files as values."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from attrs import field, frozen

from skillgen.errors import Problem, os_fault
from skillgen.limits import MIB

IS_WINDOWS = os.name == "nt"
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Stored(NamedTuple):
    """Bytes that stay in a file until they are needed, so that memory does not grow with resources."""

    path: str
    size: int
    as_lf: bool = False
    """Whether each CRLF in the file is read as LF. `size` is then that of what is read."""
    held: bytes | None = None
    """The bytes, if they have been read. The file is then not read again."""
    measured: tuple[str, bool] | None = None
    """What `File.measure` gives, if the loader has worked that out."""
    conflict: Problem | None = None
    """The conflict markers that the loader found in it."""
    may_leave: bool = False
    """Whether the loader saw what may be a path to something outside its skill."""


@frozen
class File:
    data: bytes | Stored
    executable: bool = False
    is_bit_known: bool = field(default=False, eq=False, repr=False)
    """On Windows: whether git or an archive gave `executable`, which is otherwise a guess."""

    @property
    def size(self) -> int:
        return len(self.data) if isinstance(self.data, bytes) else self.data.size

    @property
    def stored_at(self) -> str | None:
        """The path of the file that it stands for; None if its bytes were made."""
        return self.data.path if isinstance(self.data, Stored) else None

    @property
    def in_memory(self) -> bytes | None:
        if isinstance(self.data, bytes):
            return self.data
        return self.data.held if isinstance(self.data, Stored) else None

    def chunks(self) -> Iterable[bytes]:
        data = self.data
        if isinstance(data, bytes):
            return (data,)
        if data.held is not None:
            return (data.held,)
        return _read_as_lf(data.path) if data.as_lf else _read(data.path, data.size)

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def open(self) -> BinaryIO:
        """For a reader that seeks, or that takes a piece at a time."""
        if isinstance(self.data, Stored) and not self.data.as_lf and self.data.held is None:
            return open(self.data.path, "rb")
        return io.BytesIO(self.read())

    def digest(self, exact: bool = False) -> str:
        """SHA-256. Unless `exact`, the CRLF of text counts as LF: git may check a file out either way."""
        return self.measure(exact)[0]

    def measure(self, exact: bool = False) -> tuple[str, bool]:
        """The digest, and whether any CRLF was counted as LF."""
        if not exact and isinstance(self.data, Stored) and self.data.measured:
            return self.data.measured
        total, held, is_text, has_crlf = hashlib.sha256(), b"", None, False
        for chunk in self.chunks():
            if is_text is None:
                is_text = not exact and looks_like_text(chunk)
            if is_text and (held or b"\r" in chunk):
                has_crlf |= b"\r\n" in held + chunk
                chunk = (held + chunk).replace(b"\r\n", b"\n")
                chunk, held = (chunk[:-1], b"\r") if chunk.endswith(b"\r") else (chunk, b"")
            total.update(chunk)
        total.update(held)
        return total.hexdigest(), has_crlf


Tree = dict[str, File]
"""Relative paths, with forward slashes, and their files."""


def looks_like_text(start: bytes) -> bool:
    return start.find(0, 0, MIB) < 0 and not start.startswith(b"%PDF")


def stored_file(path: str, status: os.stat_result) -> File:
    # Windows has no exec bit; Python makes one up there from the file's extension.
    return File(Stored(path, status.st_size), not IS_WINDOWS and bool(status.st_mode & 0o100))


def same_tree(one: Tree, other: Tree) -> bool:
    return one.keys() == other.keys() and all(
        file.executable == other[path].executable and file.digest() == other[path].digest()
        for path, file in one.items()
    )


def same_file(one: File | None, other: File | None) -> bool:
    return one is other or bool(one and other and same_tree({"": one}, {"": other}))


def exact_content(file: File | None) -> tuple[str, bool] | None:
    """What to compare files by where line endings count."""
    return (file.digest(exact=True), file.executable) if file else None


def _read_as_lf(path: str) -> Iterator[bytes]:
    try:
        with open(path, "rb") as file:
            while lines := file.readlines(MIB):
                yield b"".join(lines).replace(b"\r\n", b"\n")
    except OSError as error:
        raise os_fault(error, path, "read") from None


def _read(path: str, size: int) -> Iterator[bytes]:
    try:
        descriptor = os.open(path, _READ)
        try:
            while chunk := os.read(descriptor, min(size + 1, MIB)):
                yield chunk
                # Asked for one byte more than the file has, and got just the file.
                if len(chunk) == size < MIB:
                    break
        finally:
            os.close(descriptor)
    except OSError as error:
        raise os_fault(error, path, "read") from None
