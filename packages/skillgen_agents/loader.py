"""The one tool through which a model lists, searches and loads skills, and reads their files."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from skillgen.errors import SkillgenError, fault, suggest
from skillgen_agents.catalog import Catalog, LoadedSkill
from skillgen_agents.replies import ROWS_PER_PAGE, Metadata, ToolResult, instructions, more, skill_rows
from skillgen_agents.skill_files import read_file

ACTIONS = ("list", "search", "load", "read_file")
REMEMBERED = 20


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
                    return read_file(self.skill(skill_name), path, _offset(offset))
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
        for earlier in self._history():
            metadata = earlier.metadata if isinstance(earlier, ToolResult) else earlier or {}
            sent = metadata.get("skill_instructions") or {}
            if sent.get("name") == name and sent.get("content_included"):
                digest = metadata.get("digest")
        return digest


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
