"""The one tool through which a model lists, searches and loads skills, and reads their files."""

import hashlib
import posixpath
from codecs import getincrementaldecoder
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any, ClassVar

from attrs import Factory, frozen

from skillgen.errors import SkillgenError, fault, os_fault, suggest
from skillgen.files.read import with_lf
from skillgen.files.tree import File, looks_like_text
from skillgen.model.skill import SKILL_FILE
from skillgen_agents.catalog import Catalog, LoadedSkill, SkillEntry

ACTIONS = ("list", "search", "load", "read_file")
REMEMBERED = 20

ROWS_PER_PAGE = 50
_SUMMARY_CHARS = 300


Metadata = Mapping[str, Any]

PAGE_BYTES = 16_000
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


@frozen
class ToolResult:
    """`str()` of it is for the model; `metadata` is for the host, to keep beside the text."""

    text: str
    metadata: Metadata = Factory(dict)
    is_error: bool = False

    @classmethod
    def of_error(cls, error: SkillgenError) -> "ToolResult":
        return cls(f"Error: {error}", is_error=True)

    def __str__(self) -> str:
        return self.text


class SkillLoader:
    """One conversation's skills tool.

    `state` is what `.state` gave earlier in the conversation. `history` gives the earlier results that the
    model can still see in full, or their metadata; without it, every load sends the body.
    """

    description = (
        "Finds and loads skills: instructions and files for particular tasks. Before starting a task, "
        "search for a skill, then load the best match and follow it."
    )
    input_schema: ClassVar[dict[str, Any]] = {
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": list(ACTIONS), "description": "The default is list."},
            "query": {"type": "string", "description": "For search: the task, in a few words."},
            "skill_name": {"type": "string", "description": "For load and read_file."},
            "file_path": {"type": "string", "description": "For read_file: a path inside the skill."},
            "offset": {"type": "integer", "description": "For the next page of list or read_file."},
        },
    }

    def __init__(
        self,
        catalog: Catalog,
        state: Mapping[str, Any] | None = None,
        history: Callable[[], Iterable[ToolResult | Metadata | None]] | None = None,
    ) -> None:
        if not (history is None or callable(history)):
            raise TypeError("history must be a function that gives the results that the model can still see")
        self.catalog = catalog
        self._history = history or tuple
        self._loaded = _loaded_names(state or {})[-REMEMBERED:]

    @property
    def state(self) -> dict[str, list[str]]:
        """The names loaded so far, oldest first, for the host to save as JSON."""
        return {"loaded_skills": list(self._loaded)}

    def execute(
        self,
        /,
        action: object = None,
        query: object = None,
        skill_name: object = None,
        file_path: object = None,
        offset: object = None,
        method: object = None,
        **_: object,
    ) -> ToolResult:
        """Takes the arguments as the model sent them. A mistake in them comes back as text."""
        try:
            match _text(method if action is None else action).lower():
                case "" | "list":
                    return self._list(_offset(offset))
                case "search":
                    return self._search(_required("query", query))
                case "load":
                    return self._load(self.skill(skill_name))
                case "read_file":
                    path = _required("file_path", file_path)
                    return _read_file(self.skill(skill_name), path, _offset(offset))
                case unknown:
                    raise fault(None, None, f'unknown action "{unknown[:100]}"', suggest(unknown, ACTIONS))
        except SkillgenError as error:
            return ToolResult.of_error(error)

    def skill(self, skill_name: object) -> LoadedSkill:
        """The offered skill that a model means by this name."""
        name = clean_name(_required("skill_name", skill_name))
        entry = self.catalog.get(name)
        # Checked twice: the flag may have been added to the file since the catalogue was opened.
        if entry and entry.model_invocable and (skill := self.catalog.load(name)).entry.model_invocable:
            return skill
        raise self.catalog.unknown(name)

    def _list(self, offset: int) -> ToolResult:
        offered = self.catalog.offered
        page = offered[offset : offset + ROWS_PER_PAGE]
        if not page:
            return ToolResult("No more skills." if offered else "No skills are available.", {"skills": []})
        end = offset + len(page)
        rest = (
            _more(f"{len(offered) - end:,} more skills: use search, or list", end)
            if end < len(offered)
            else ""
        )
        return ToolResult(_skill_rows(page) + rest, {"skills": [entry.name for entry in page]})

    def _search(self, query: str) -> ToolResult:
        found = self.catalog.search(query)
        text = _skill_rows(found) or "No skill matches. Try other words, or the list action."
        return ToolResult(text, {"skills": [entry.name for entry in found]})

    def _load(self, skill: LoadedSkill) -> ToolResult:
        name, text = skill.entry.name, instructions(skill)
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        is_repeat = name in self._loaded and self._last_visible_digest(name) == digest
        self._loaded = [*(other for other in self._loaded if other != name), name][-REMEMBERED:]
        if is_repeat:
            text = f'The skill "{name}" is already loaded: its instructions are earlier in this conversation.'
        about = {"name": name, "path": skill.entry.path, "source": skill.entry.source}
        return ToolResult(
            text, {"skill_instructions": {**about, "content_included": not is_repeat}, "digest": digest}
        )

    def _last_visible_digest(self, name: str) -> object:
        digest = None
        for earlier in self._history():
            metadata = earlier.metadata if isinstance(earlier, ToolResult) else earlier or {}
            sent = metadata.get("skill_instructions") or {}
            if sent.get("name") == name and sent.get("content_included"):
                digest = metadata.get("digest")
        return digest


def summary(entry: SkillEntry, length: int = _SUMMARY_CHARS) -> str:
    """The description on one line, so that it cannot pass for another row."""
    line = " ".join(entry.description.split())
    return line if len(line) <= length else f"{line[: length - 3].rstrip()}..."


def _skill_rows(entries: Iterable[SkillEntry]) -> str:
    return "\n".join(f"- {entry.name}: {summary(entry)}" for entry in entries)


def _more(advice: str, offset: int) -> str:
    return f"\n[{advice} with offset={offset}]"


def instructions(skill: LoadedSkill) -> str:
    """The body, then where the skill's files are."""
    parts = [f"Skill: {skill.entry.name}", skill.body]
    if skill.files:
        names = list(skill.files)
        place = f" in {skill.entry.path}" if skill.entry.path else ""
        rows = [f"Files{place} (use the read_file action):", *(f"- {name}" for name in names[:ROWS_PER_PAGE])]
        if len(names) > ROWS_PER_PAGE:
            rows.append(f'[{len(names) - ROWS_PER_PAGE:,} more: read_file on "." or a folder lists them]')
        parts.append("\n".join(rows))
    return "\n\n".join(parts)


def prompt_listing(entries: Iterable[SkillEntry]) -> str:
    """The skills as XML for a system prompt."""
    rows = (
        f"<skill><name>{entry.name}</name>"
        f"<description>{escape(entry.description, quote=False)}</description></skill>"
        for entry in entries
    )
    return "\n".join(["<available_skills>", *rows, "</available_skills>"])


def _read_file(skill: LoadedSkill, typed: str, offset: int) -> ToolResult:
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
    text, next_offset = _read_page(file, path, offset)
    rest = _more("The file goes on: use read_file", next_offset) if next_offset else ""
    metadata = {"name": skill.entry.name, "file_path": path, "next_offset": next_offset}
    return ToolResult(text + rest or "The file is empty.", {"skill_file": metadata})


def _read_page(file: File, name: str, offset: int) -> tuple[str, int | None]:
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


def clean_name(name: str) -> str:
    """A skill's name without the Markdown, quotes or slash that models put round it."""
    return name.strip("*`'\"/ \t\n").lower()


def _loaded_names(state: object) -> list[str]:
    names = state.get("loaded_skills", []) if isinstance(state, Mapping) else None
    if not isinstance(names, list | tuple):
        fix = 'pass what `loader.state` gave, such as {"loaded_skills": ["pdf-forms"]}, or None'
        raise fault(None, None, "the saved state is not a loader's", fix)
    return list(names)


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _required(argument: str, value: object) -> str:
    if not (text := _text(value)):
        raise fault(None, None, f'"{argument}" is missing', f'call again with "{argument}"')
    return text


def _offset(value: object) -> int:
    text = _text(value).removesuffix(".0") or "0"
    if not (text.isdecimal() and len(text) < 20):
        raise fault(
            None, None, '"offset" must be a whole number, 0 or more', "use the one that a page ends with"
        )
    return int(text)
