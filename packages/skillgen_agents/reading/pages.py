"""Cuts a skill's text file into pages that a model can take in."""

from codecs import getincrementaldecoder

from skillgen.errors import fault, os_fault
from skillgen.files.read import with_lf
from skillgen.files.tree import File, looks_like_text

PAGE_BYTES = 16_000
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def read_page(file: File, name: str, offset: int) -> tuple[str, int | None]:
    """The text, and the next page's offset. Offsets count bytes, so that every page costs the same."""
    if offset and offset >= file.size:
        raise fault(name, None, f"offset {offset} is past the end ({file.size} bytes)", "start from offset 0")
    data = _window(file, offset)
    end = offset + len(data)
    is_last = end >= file.size or len(data) < PAGE_BYTES
    if not is_last and (whole_lines := data.rfind(b"\n", PAGE_BYTES // 2) + 1):
        data, end = data[:whole_lines], offset + whole_lines
    decoder = getincrementaldecoder("utf-8" if offset else "utf-8-sig")()
    try:
        # An offset that the model made up may fall inside a character.
        text = decoder.decode(data.lstrip(_CONTINUATION_BYTES) if offset else data, is_last)
    except UnicodeDecodeError:
        text = None
    if text is None or not looks_like_text(data):
        raise fault(name, None, f"not UTF-8 text ({file.size:,} bytes)", "open it with another tool")
    return with_lf(text), None if is_last else end - len(decoder.getstate()[0])


def _window(file: File, offset: int) -> bytes:
    try:
        with file.open() as stream:
            stream.seek(offset)
            return stream.read(PAGE_BYTES)
    except OSError as error:
        raise os_fault(error, str(file.stored_at), "read") from None
