"""A valid agent with its skills read from disk: all that a backend needs."""

import warnings
from collections.abc import Mapping

from attrs import frozen

from skillgen.errors import Problem, SkillgenError, suggest
from skillgen.files.read import check_size, decode
from skillgen.files.tree import Tree
from skillgen.limits import TEXT_BYTES
from skillgen_agents.agent.spec import AgentSpec

_LISTED_FILES = 100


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
