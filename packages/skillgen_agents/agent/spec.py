"""An agent as its file describes it, and the plan that a backend gets once it is found valid."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from attrs import field, frozen

from skillgen.errors import Problem, SkillgenError, suggest
from skillgen.files.read import check_size, decode
from skillgen.files.tree import Tree
from skillgen.limits import DESCRIPTION_CHARS, TEXT_BYTES
from skillgen.model.names import ID_RULE, is_id
from skillgen.yaml.reader import Items, Map

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value in the file, such as ("tools", 0, "name")."""

_LISTED_FILES = 100


class Backend(NamedTuple):
    module: str
    extra: str


BACKENDS = {
    "agent_framework": Backend("agent_framework", "agent-framework"),
    "claude": Backend("claude", "claude"),
    "google_adk": Backend("adk", "adk"),
    "strands": Backend("strands", "strands"),
}


@frozen(kw_only=True)
class FunctionTool:
    """A Python function, as `file.py:name` or `package.module:name`."""

    type: Literal["function"] = "function"
    name: str
    function: str
    description: str | None = None


def _names(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


@frozen(kw_only=True)
class SkillKeys:
    """A skill tool before it is checked, so that a file's faults can all be reported together."""

    type: Literal["skill"] = "skill"
    name: str
    description: str | None = None
    instructions: str | None = None
    path: str | None = None
    allowed_tools: list[str] = field(default=None, converter=_names)

    def faults(self) -> Iterator[tuple[str, str, str]]:
        """The key, cause and fix of each broken rule that needs neither the disk nor the other tools."""
        skill, description = f'skill "{self.name}"', (self.description or "").strip()
        if not is_id(self.name):
            yield "name", f'"{self.name}" is not a valid skill name', ID_RULE
        if self.instructions is None and self.path is None:
            yield "path", f'{skill} has neither "instructions" nor "path"', "give exactly one of them"
        elif self.instructions is not None and self.path is not None:
            yield "path", f'{skill} has both "instructions" and "path"', "give exactly one of them"
        if self.instructions is not None and not self.instructions.strip():
            yield "instructions", f"{skill} has empty instructions", "write what it should do"
        if self.path == "":
            yield "path", f"{skill} has an empty path", "give the folder that holds its SKILL.md"
        if not description and self.path is None:
            yield (
                "description",
                f"{skill} has no description",
                'add "description": the model picks tools by it',
            )
        elif len(description) > DESCRIPTION_CHARS:
            size = f"{len(description):,} characters, over the limit of {DESCRIPTION_CHARS:,}"
            yield "description", f"{skill} has a description of {size}", 'give a shorter "description" here'


@frozen(kw_only=True)
class SkillTool(SkillKeys):
    """A skill that runs as a sub-agent, given inline as `instructions` or as the folder at `path`."""

    def __attrs_post_init__(self) -> None:
        if problems := [Problem(None, None, cause, fix) for _, cause, fix in self.faults()]:
            raise SkillgenError(*problems)


Tool = FunctionTool | SkillKeys


@frozen(kw_only=True)
class Subagent:
    """A Claude sub-agent. With `skills` it has those alone; without, every skill of its parent."""

    description: str
    prompt: str
    skills: list[str] | None = None
    role: str | None = None


@frozen(kw_only=True)
class ClaudeSettings:
    setting_sources: list[str] | None = None
    working_directory: str = "."
    builtin_tools: list[str] = field(factory=list)
    subagents: dict[str, Subagent] = field(factory=dict)


@frozen(kw_only=True)
class AgentFile:
    """The keys of an agent file."""

    name: str
    backend: str
    instructions: str
    model: str | None = None
    tools: list[Tool] = field(factory=list)
    claude: ClaudeSettings | None = None


@frozen(kw_only=True)
class AgentSpec(AgentFile):
    """An agent, and where it was read from. Relative paths start at `folder`."""

    folder: str = field(factory=os.getcwd)
    file: str | None = field(default=None, eq=False)
    raw: Any = field(default=None, eq=False, repr=False)

    def locate(self, path: str) -> str:
        return os.path.abspath(os.path.join(self.folder, os.path.expanduser(path)))

    def problem(self, place: Place, cause: str, fix: str) -> Problem:
        """A problem on the line of `place`, or of the nearest value around it that the file has."""
        value, line = self.raw, None
        for step in place:
            if isinstance(value, Map) and isinstance(step, str) and step in value:
                value, line = value[step], value.line(step) or line
            elif isinstance(value, Items) and isinstance(step, int) and step < len(value):
                value, line = value[step], value.lines[step]
            else:
                break
        return Problem(self.file, line, cause, fix)


@frozen
class SkillAgent:
    """The sub-agent that a skill tool runs as. An inline skill has no `folder`."""

    name: str
    description: str
    instructions: str
    allowed_tools: tuple[str, ...]
    folder: str | None
    files: Tree

    def prompt(self, reader: str) -> str:
        """The system prompt. It holds the body, since a model may never call a loader to get it."""
        if not self.files:
            return self.instructions
        listing = "".join(f"\n- {name}" for name in list(self.files)[:_LISTED_FILES])
        more = f"\n- and {len(self.files) - _LISTED_FILES} more" if len(self.files) > _LISTED_FILES else ""
        note = f'The skill "{self.name}" is already loaded, above. Read its files with `{reader}`:'
        return f"{self.instructions}\n\n{note}{listing}{more}"

    def read(self, name: str) -> str:
        """One of the skill's files as text for the model, or why it cannot be had."""
        file = self.files.get(name.removeprefix("./"))
        if file is None:
            return f'Error: no file "{name}"; {suggest(name, self.files, "its files")}'
        try:
            check_size(file.size, TEXT_BYTES, name)
            return decode(file.read(), name)
        except SkillgenError as error:
            return f"Error: {name}: {error.problems[0].cause}"


@frozen
class ClaudeSkills:
    folders: Mapping[str, str]
    """Each skill in the loaded setting sources, by the name that Claude calls it."""
    preloads: Mapping[str, list[str]]
    """The skills that each sub-agent starts with."""
    sources: tuple[str, ...] = ()
    """The setting sources to load."""
    disabled_plugins: tuple[str, ...] = ()


@frozen
class Plan:
    spec: AgentSpec
    skills: list[SkillAgent]
    """Each after the skills that it may call."""
    claude: ClaudeSkills
    warnings: list[Problem]

    def warn(self) -> None:
        """Sends the warnings to whoever called the public function that calls this."""
        for problem in self.warnings:
            warnings.warn(str(problem), stacklevel=3)
