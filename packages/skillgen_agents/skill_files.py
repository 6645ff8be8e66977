"""The `read_file` action: one page of one of a skill's files."""

import posixpath
from codecs import getincrementaldecoder

from skillgen.errors import fault, os_fault, suggest
from skillgen.files.read import with_lf
from skillgen.files.tree import File, looks_like_text
from skillgen.model.skill import SKILL_FILE
from skillgen_agents.catalog import LoadedSkill
from skillgen_agents.replies import ToolResult, more

PAGE_BYTES = 16_000
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def read_file(skill: LoadedSkill, typed: str, offset: int) -> ToolResult:
    # The path is only ever a key among the skill's vetted files, so no spelling of it can lead elsewhere.
    path = posixpath.normpath(typed.strip("`*").replace("\\", "/"))
    if skill.entry.path:
        path = path.removeprefix(skill.entry.path.replace("\\", "/") + "/")
    files = {SKILL_FILE: File(skill.body.encode(errors="replace")), **skill.files}
    inside = [name for name in files if path == "." or name.startswith(f"{path}/")]
    file = File("\n".join(inside).encode(errors="replace")) if inside else files.get(path)
    if file is None:
        cause = f'the skill "{skill.entry.name}" has no file "{typed[:200]}"'
        raise fault(None, None, cause, suggest(path, files, "Its files"))
    text, next_offset = read_page(file, path, offset)
    rest = more("The file goes on: use read_file", next_offset) if next_offset else ""
    metadata = {"name": skill.entry.name, "file_path": path, "next_offset": next_offset}
    return ToolResult(text + rest or "The file is empty.", {"skill_file": metadata})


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
