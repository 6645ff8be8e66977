"""Files as values."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from attrs import field, frozen

from skillgen.errors import fault, os_fault
from skillgen.limits import MIB

IS_WINDOWS = os.name == "nt"


class Stored(NamedTuple):
    """Bytes that stay in a file until they are needed, so that memory does not grow with resources."""

    path: str
    size: int
    as_lf: bool = False
    """Whether each CRLF in the file is read as LF. `size` is then that of what is read."""


class Checked(NamedTuple):
    """Text without CR that was validated, and then left in its file. It reads as those bytes, or fails."""

    path: str
    size: int
    sha256: str

    @property
    def as_lf(self) -> bool:
        """As for `Stored`."""
        return False

    def read(self) -> bytes:
        data = b"".join(_read(self))
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise fault(self.path, None, "it changed while skillgen was running", "run the command again")
        return data


def checked(path: str, data: bytes) -> Checked:
    return Checked(path, len(data), hashlib.sha256(data).hexdigest())


@frozen
class File:
    data: bytes | Stored | Checked
    executable: bool = False
    is_bit_known: bool = field(default=False, eq=False, repr=False)
    """On Windows: whether git or an archive gave `executable`, which is otherwise a guess."""

    @property
    def size(self) -> int:
        return len(self.data) if isinstance(self.data, bytes) else self.data.size

    @property
    def stored_at(self) -> str | None:
        """The path from which its bytes come as they are now; None if they are fixed."""
        return self.data.path if isinstance(self.data, Stored) else None

    def chunks(self) -> Iterable[bytes]:
        if isinstance(self.data, bytes):
            return (self.data,)
        if isinstance(self.data, Checked):
            return (self.data.read(),)
        return _read_as_lf(self.data) if self.data.as_lf else _read(self.data)

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def digest(self, exact: bool = False) -> str:
        """SHA-256. Unless `exact`, the CRLF of text counts as LF: git may check a file out either way."""
        return self.measure(exact)[0]

    def measure(self, exact: bool = False) -> tuple[str, bool]:
        """The digest, and whether any CRLF was counted as LF."""
        if isinstance(self.data, Checked):
            return self.data.sha256, False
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


def _read_as_lf(stored: Stored) -> Iterator[bytes]:
    try:
        with open(stored.path, "rb") as file:
            while lines := file.readlines(MIB):
                yield b"".join(lines).replace(b"\r\n", b"\n")
    except OSError as error:
        raise os_fault(error, stored.path, "read") from None


def _read(stored: Stored | Checked) -> Iterator[bytes]:
    try:
        descriptor = os.open(stored.path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            while chunk := os.read(descriptor, min(stored.size + 1, MIB)):
                yield chunk
                # Asked for one byte more than the file has, and got just the file.
                if len(chunk) == stored.size < MIB:
                    break
        finally:
            os.close(descriptor)
    except OSError as error:
        raise os_fault(error, stored.path, "read") from None
