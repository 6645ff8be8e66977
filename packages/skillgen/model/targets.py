"""The agents that skillgen writes for, as rows of data."""

import posixpath
from collections.abc import Iterable, Mapping
from typing import Literal

from attrs import evolve, frozen

from skillgen.errors import Problem, SkillgenError, suggest
from skillgen.limits import DESCRIPTION_CHARS

_RAN = "seen by running the client"
_READ = "read in docs and other installers"


@frozen
class Target:
    name: str
    folder: str
    """As the agent sees it: below the project or, in a run with --global, from `~`."""
    home: str | None
    """Below the user's home, for --global; None where it is not known."""
    facts: str
    """How the folders are known to be right."""
    layout: Literal["v4", "spec"] = "spec"
    description_limit: int = DESCRIPTION_CHARS
    survives_long_description: bool = False
    spec_fields_only: bool = False
    also_reads: str | None = None
    """Another target whose folder serves this agent too."""
    markers: tuple[str, ...] = ()
    """Files or folders that show that a project uses this agent."""
    home_variable: str | None = None
    """An environment variable that moves the first folder of `home`."""
    also_for: tuple[str, ...] = ()
    """In a run, the other chosen agents that read this folder."""

    @property
    def written_for(self) -> str:
        """What a template sees as `target`."""
        return "agents" if self.also_for else self.name


SHARED_FOLDER = ".agents/skills"


def _shared(name: str, home: str | None, facts: str, *markers: str) -> Target:
    return Target(name, SHARED_FOLDER, home, facts, markers=markers)


def _own(name: str, home: str | None = None) -> Target:
    return Target(name, f".{name}/skills", home, _READ, markers=(f".{name}",))


TARGETS = {
    target.name: target
    for target in [
        Target(
            "claude",
            ".claude/skills",
            ".claude/skills",
            _RAN,
            "v4",
            survives_long_description=True,
            markers=(".claude", "CLAUDE.md"),
            home_variable="CLAUDE_CONFIG_DIR",
        ),
        _shared("agents", SHARED_FOLDER, _RAN, ".agents", "AGENTS.md"),
        _shared("codex", SHARED_FOLDER, _RAN, ".codex"),
        _shared("gemini", SHARED_FOLDER, _RAN, ".gemini", "GEMINI.md"),
        evolve(
            _shared("opencode", SHARED_FOLDER, _RAN, ".opencode", "opencode.json", "opencode.jsonc"),
            also_reads="claude",
        ),
        _shared("copilot", ".copilot/skills", _READ, ".github/copilot-instructions.md"),
        _shared("cursor", ".cursor/skills", _READ, ".cursor", ".cursorrules"),
        _shared("amp", ".config/agents/skills", _READ),
        _shared("cline", None, _READ, ".clinerules"),
        _shared("factory", None, _READ, ".factory"),
        _shared("antigravity", None, _READ),
        _own("windsurf", ".codeium/windsurf/skills"),
        _own("goose", ".config/goose/skills"),
        _own("kiro"),
        _own("roo"),
        _own("junie"),
        _own("qwen"),
        Target(
            "strict",
            "skills",
            None,
            "the Agent Skills spec, and claude.ai's upload rules",
            spec_fields_only=True,
        ),
    ]
}
DEFAULT_TARGET = TARGETS["claude"]


def choose_targets(
    names: Iterable[str], path: str | None = None, line: int | None = None, folders: Mapping[str, str] = {}
) -> list[Target]:
    """The named targets, without those that another's folder already serves.

    `folders` gives some of them, by name, a folder of their own.
    """
    chosen = dict.fromkeys(part.strip() for name in names for part in name.split(","))
    if unknown := [name for name in chosen if name not in TARGETS]:
        raise SkillgenError(
            *(Problem(path, line, f'unknown target "{n}"', suggest(n, TARGETS)) for n in unknown)
        )
    served = {
        name: host
        for name in chosen
        if (host := TARGETS[name].also_reads) in chosen and name not in folders and host not in folders
    }
    targets = []
    for name in (name for name in chosen if name not in served):
        target = evolve(TARGETS[name], also_for=tuple(other for other in served if served[other] == name))
        if name in folders:
            folder = posixpath.normpath(folders[name].replace("\\", "/"))
            target = evolve(target, folder=folder, home=folder.removeprefix("~/"), home_variable=None)
        targets.append(target)
    return targets or [DEFAULT_TARGET]
