"""The one tool through which a model lists, searches and loads skills, and reads their files."""

import hashlib
import posixpath
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from attrs import Factory, frozen

from skillgen.errors import SkillgenError, fault, suggest
from skillgen.model.skill import SKILL_FILE
from skillgen.model.tree import File
from skillgen_agents.catalog import Catalog, LoadedSkill
from skillgen_agents.reading.pages import read_page
from skillgen_agents.replies import ROWS_PER_PAGE, instructions, more, skill_rows

ACTIONS = ("list", "search", "load", "read_file")
REMEMBERED = 20

Metadata = Mapping[str, Any]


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

    `state` is what `.state` gave earlier in the conversation. `history` gives the metadata of the earlier
    results that the model can still see in full; without it, every load sends the body.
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
        history: Callable[[], Iterable[Metadata]] = tuple,
    ) -> None:
        self.catalog = catalog
        self._history = history
        self._loaded: list[str] = list((state or {}).get("loaded_skills", ()))[-REMEMBERED:]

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
            more(f"{len(offered) - end:,} more skills: use search, or list", end)
            if end < len(offered)
            else ""
        )
        return ToolResult(skill_rows(page) + rest, {"skills": [entry.name for entry in page]})

    def _search(self, query: str) -> ToolResult:
        found = self.catalog.search(query)
        text = skill_rows(found) or "No skill matches. Try other words, or the list action."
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
        for metadata in self._history():
            sent = metadata.get("skill_instructions") or {}
            if sent.get("name") == name and sent.get("content_included"):
                digest = metadata.get("digest")
        return digest


def clean_name(name: str) -> str:
    """A skill's name without the Markdown, quotes or slash that models put round it."""
    return name.strip("*`'\"/ \t\n").lower()


def _read_file(skill: LoadedSkill, typed: str, offset: int) -> ToolResult:
    # The path is only ever a key among the skill's vetted files, so no spelling of it can lead elsewhere.
    path = posixpath.normpath(typed.strip("`").replace("\\", "/"))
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
