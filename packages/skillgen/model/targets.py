"""The agents that skillgen writes for, as rows of data."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from attrs import evolve, frozen

from skillgen.errors import Problem, SkillgenError, suggest
from skillgen.limits import DESCRIPTION_CHARS
from skillgen.model.agent_folders import AGENT_FOLDERS, OTHER_NAMES

SHARED_FOLDER = ".agents/skills"
LIMITING_FIELDS = {
    "disable-model-invocation": True,
    "user-invocable": False,
    "disallowed-tools": None,
    "paths": None,
    "hooks": None,
    "agent": None,
}
"""The fields that limit a skill. For a flag, the value that does so; None where any value does."""


@frozen
class Target:
    name: str
    folder: str
    """As the agent sees it: below the project or, in a run with --global, from `~`."""
    home: str | None
    """The folder for --global, which may start with `${VARIABLE:-DEFAULT}`; None where it is not known."""
    layout: Literal["v4", "spec"] = "spec"
    description_limit: int = DESCRIPTION_CHARS
    survives_long_description: bool = True
    spec_fields_only: bool = False
    also_reads: str | None = None
    """Another target whose folder serves this agent too."""
    markers: tuple[str, ...] = ()
    """Files or folders that show that a project uses this agent."""
    instructions: str = "AGENTS.md"
    """The file of a project that this agent reads at the start of a session."""
    honours: tuple[str, ...] = ()
    """Those of LIMITING_FIELDS that the agent is known to obey."""
    is_tested: bool = False
    """Whether the tests run the real agent against its folder."""
    also_for: tuple[str, ...] = ()
    """In a run, the other chosen agents that read this folder."""

    @property
    def written_for(self) -> str:
        """What a template sees as `target`."""
        return "agents" if self.also_for else self.name


_MANUAL = ("disable-model-invocation",)
_MARKERS = {"cline": ".clinerules", "factory": ".factory", "kilo": ".kilocode", "pi": ".pi"}


def _plain_targets() -> Iterator[Target]:
    """An agent's own hidden folder shows that it is in use. Of those that share one, the first is meant."""
    taken = {".agents"}
    for name, (folder, home) in AGENT_FOLDERS.items():
        marker = _MARKERS.get(name) or folder.rpartition("/")[0]
        yield Target(
            name, folder, home, markers=(marker,) if marker[:1] == "." and marker not in taken else ()
        )
        taken.add(marker)


TARGETS = {
    target.name: target
    for target in [
        Target(
            "claude",
            ".claude/skills",
            "${CLAUDE_CONFIG_DIR:-~/.claude}/skills",
            layout="v4",
            markers=(".claude", "CLAUDE.md"),
            instructions="CLAUDE.md",
            honours=tuple(LIMITING_FIELDS),
            is_tested=True,
        ),
        # Any reader of the spec, the agent SDKs too, two of which refuse a long description.
        Target(
            "agents",
            SHARED_FOLDER,
            "~/.agents/skills",
            survives_long_description=False,
            markers=(".agents", "AGENTS.md"),
            is_tested=True,
        ),
        Target(
            "codex", SHARED_FOLDER, "~/.agents/skills", markers=(".codex",), honours=_MANUAL, is_tested=True
        ),
        Target(
            "gemini",
            SHARED_FOLDER,
            "${GEMINI_CLI_HOME:-~}/.agents/skills",
            markers=(".gemini", "GEMINI.md"),
            instructions="GEMINI.md",
            is_tested=True,
        ),
        Target(
            "opencode",
            SHARED_FOLDER,
            "~/.agents/skills",
            also_reads="claude",
            markers=(".opencode", "opencode.json", "opencode.jsonc"),
            is_tested=True,
        ),
        Target(
            "copilot",
            SHARED_FOLDER,
            "~/.copilot/skills",
            markers=(".github/copilot-instructions.md",),
            honours=(*_MANUAL, "user-invocable"),
        ),
        Target(
            "cursor", SHARED_FOLDER, "~/.cursor/skills", markers=(".cursor", ".cursorrules"), honours=_MANUAL
        ),
        # The Agent Skills spec, and claude.ai's upload rules.
        Target("strict", "skills", None, survives_long_description=False, spec_fields_only=True),
        *_plain_targets(),
    ]
}
DEFAULT_TARGET = TARGETS["claude"]


def choose_targets(
    names: Iterable[str], path: str | None = None, line: int | None = None, folders: Mapping[str, str] = {}
) -> list[Target]:
    """The named targets, without those that another's folder already serves.

    `folders` gives some of them, by name, a folder of their own.
    """
    typed = (part.strip() for name in names for part in name.split(","))
    chosen = dict.fromkeys(OTHER_NAMES.get(name, name) for name in typed)
    folders = {OTHER_NAMES.get(name, name): folder for name, folder in folders.items()}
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
            target = evolve(target, folder=folder, home=posixpath.join("~", folder.removeprefix("~/")))
        targets.append(target)
    return targets or [DEFAULT_TARGET]
