"""An agent as its file describes it."""

import os
from typing import Any, NamedTuple

from attrs import field, frozen

from skillgen.errors import Problem
from skillgen.text.yaml_reader import Items, Map


class Backend(NamedTuple):
    module: str
    extra: str


BACKENDS = {
    "agent_framework": Backend("agent_framework", "agent-framework"),
    "claude": Backend("claude", "claude"),
    "google_adk": Backend("adk", "adk"),
    "strands": Backend("strands", "strands"),
}

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value in the file, such as ("tools", 0, "name")."""


@frozen(kw_only=True)
class FunctionTool:
    """A Python function, as `file.py:name` or `package.module:name`."""

    name: str
    function: str
    description: str | None = None


@frozen(kw_only=True)
class SkillTool:
    """A skill that runs as a sub-agent, given inline as `instructions` or as the folder at `path`."""

    name: str
    description: str | None = None
    instructions: str | None = None
    path: str | None = None
    allowed_tools: list[str] = field(factory=list)


Tool = FunctionTool | SkillTool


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
