"""The agents that skillgen writes for, as rows of data.

The folders are those that `npx skills` 1.7.4 and `gh skill` 2.102 write; where the two differ, the first.
An agent's own manual overrules both.
`${NAME:-DEFAULT}` stands for an environment variable, as in a shell.
"""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from skillgen.errors import Problem, SkillgenError, suggest
from skillgen.limits import DESCRIPTION_CHARS
from skillgen.model.entry import USUAL_REACH, Reach
from skillgen.model.names import is_id

AGENT_FOLDERS: dict[str, tuple[str, str | None]] = {
    "adal": (".adal/skills", "~/.adal/skills"),
    "aider-desk": (".aider-desk/skills", "~/.aider-desk/skills"),
    "amp": (".agents/skills", "${XDG_CONFIG_HOME:-~/.config}/agents/skills"),
    "antigravity": (".agents/skills", "~/.gemini/config/skills"),
    "antigravity-cli": (".agents/skills", "~/.gemini/antigravity-cli/skills"),
    "antigravity2.0": (".agents/skills", "~/.gemini/config/skills"),
    "astrbot": ("data/skills", "~/.astrbot/data/skills"),
    "augment": (".augment/skills", "~/.augment/skills"),
    "autohand-code": (".autohand/skills", "${AUTOHAND_HOME:-~/.autohand}/skills"),
    "bob": (".bob/skills", "~/.bob/skills"),
    "cline": (".agents/skills", "~/.agents/skills"),
    "codearts-agent": (".codeartsdoer/skills", "~/.codeartsdoer/skills"),
    "codebuddy": (".codebuddy/skills", "~/.codebuddy/skills"),
    "codemaker": (".codemaker/skills", "~/.codemaker/skills"),
    "codestudio": (".codestudio/skills", "~/.codestudio/skills"),
    "command-code": (".commandcode/skills", "~/.commandcode/skills"),
    "continue": (".continue/skills", "~/.continue/skills"),
    "cortex": (".cortex/skills", "~/.snowflake/cortex/skills"),
    "crush": (".crush/skills", "~/.config/crush/skills"),
    "deepagents": (".agents/skills", "~/.deepagents/agent/skills"),
    "devin": (".devin/skills", "${XDG_CONFIG_HOME:-~/.config}/devin/skills"),
    "dexto": (".agents/skills", "~/.agents/skills"),
    "eve": ("agent/skills", None),
    "factory": (".agents/skills", "~/.factory/skills"),
    "firebender": (".agents/skills", "~/.firebender/skills"),
    "forgecode": (".forge/skills", "~/.forge/skills"),
    "fx": (".agents/skills", "~/.agents/skills"),
    "goose": (".goose/skills", "${XDG_CONFIG_HOME:-~/.config}/goose/skills"),
    "grok": (".grok/skills", "${GROK_HOME:-~/.grok}/skills"),
    "hermes-agent": (".hermes/skills", "${HERMES_HOME:-~/.hermes}/skills"),
    "iflow-cli": (".iflow/skills", "~/.iflow/skills"),
    "inference-sh": (".inferencesh/skills", "~/.inferencesh/skills"),
    "jazz": (".jazz/skills", "~/.jazz/skills"),
    "junie": (".junie/skills", "~/.junie/skills"),
    "kilo": (".agents/skills", "~/.kilo/skills"),
    "kimchi": (".kimchi/skills", "~/.config/kimchi/harness/skills"),
    "kimi-cli": (".agents/skills", "~/.config/agents/skills"),
    "kimi-code-cli": (".agents/skills", "~/.agents/skills"),
    "kiro": (".kiro/skills", "~/.kiro/skills"),
    "kode": (".kode/skills", "~/.kode/skills"),
    "lingma": (".lingma/skills", "~/.lingma/skills"),
    "loaf": (".agents/skills", "~/.agents/skills"),
    "mcpjam": (".mcpjam/skills", "~/.mcpjam/skills"),
    "minimax-code": (".minimax/skills", "~/.minimax/skills"),
    "mistral-vibe": (".vibe/skills", "${VIBE_HOME:-~/.vibe}/skills"),
    "moxby": (".moxby/skills", "~/.moxby/skills"),
    "mux": (".mux/skills", "~/.mux/skills"),
    "neovate": (".neovate/skills", "~/.neovate/skills"),
    "ona": (".ona/skills", "~/.ona/skills"),
    "openclaw": ("skills", "~/.openclaw/skills"),
    "openhands": (".openhands/skills", "~/.openhands/skills"),
    "pi": (".agents/skills", "~/.agents/skills"),
    "pochi": (".pochi/skills", "~/.pochi/skills"),
    "posit-assistant": (".posit/assistant/skills", "~/.posit/assistant/skills"),
    "promptscript": (".agents/skills", None),
    "qoder": (".qoder/skills", "~/.qoder/skills"),
    "qoder-cn": (".qoder/skills", "~/.qoder-cn/skills"),
    "qwen": (".qwen/skills", "~/.qwen/skills"),
    "reasonix": (".reasonix/skills", "~/.reasonix/skills"),
    "replit": (".agents/skills", "${XDG_CONFIG_HOME:-~/.config}/agents/skills"),
    "roo": (".roo/skills", "~/.roo/skills"),
    "rovodev": (".rovodev/skills", "~/.rovodev/skills"),
    "sarvam-code": (".agents/skills", "~/.agents/skills"),
    "tabnine-cli": (".tabnine/agent/skills", "~/.tabnine/agent/skills"),
    "terramind": (".terramind/skills", "~/.terramind/skills"),
    "tinycloud": (".tinycloud/skills", "~/.tinycloud/skills"),
    "trae": (".trae/skills", "~/.trae/skills"),
    "trae-cn": (".trae/skills", "~/.trae-cn/skills"),
    "warp": (".agents/skills", "~/.agents/skills"),
    "windsurf": (".windsurf/skills", "~/.codeium/windsurf/skills"),
    "zcode": (".zcode/skills", "~/.zcode/skills"),
    "zed": (".agents/skills", "~/.agents/skills"),
    "zencoder": (".zencoder/skills", "~/.zencoder/skills"),
    "zenflow": (".zencoder/skills", "~/.zencoder/skills"),
}

FORMER_HOMES = {"antigravity": "~/.gemini/antigravity/skills"}
"""Folders that an earlier release wrote for --global, and that the agent does not read."""

OTHER_NAMES = {
    "claude-code": "claude",
    "droid": "factory",
    "gemini-cli": "gemini",
    "github-copilot": "copilot",
    "kiro-cli": "kiro",
    "qwen-code": "qwen",
    "universal": "agents",
}
"""What those two tools call some of our targets."""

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


_TYPO_LIKENESS = 0.8
_MANUAL = ("disable-model-invocation",)
_MARKERS = {"cline": ".clinerules", "factory": ".factory", "kilo": ".kilocode", "pi": ".pi"}


class Target(NamedTuple):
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
    looks_down: bool = False
    """Whether, started at the top, it is known to find a subfolder's skills once it works there."""
    looks_up: bool = False
    """Whether, started in a subfolder, it is known to find the skills at the top too."""
    also_for: tuple[str, ...] = ()
    """In a run, the other chosen agents that read this folder."""
    within: str = ""
    """In a run, the subfolder of the project that holds `folder`."""
    serves: frozenset[Reach] | None = None
    """In a run whose entries differ in their reach, those whose skills this folder gets."""

    @property
    def path(self) -> str:
        """Its folder, from the top of the project."""
        return posixpath.join(self.within, self.folder)

    @property
    def seen_as(self) -> str:
        """Its folder, from where the agent must have been started to find it."""
        return self.path if self.looks_down else self.folder

    @property
    def is_usual(self) -> bool:
        """Whether its folder gets the skills that no entry sends elsewhere."""
        return self.serves is None or USUAL_REACH in self.serves

    @property
    def written_for(self) -> str:
        """What a template sees as `target`."""
        return "agents" if self.also_for else self.name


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
            looks_down=True,
            looks_up=True,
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
            "codex",
            SHARED_FOLDER,
            "~/.agents/skills",
            markers=(".codex",),
            honours=_MANUAL,
            is_tested=True,
            looks_up=True,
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
            looks_up=True,
        ),
        Target(
            "copilot",
            SHARED_FOLDER,
            "${COPILOT_HOME:-~/.copilot}/skills",
            markers=(".github/copilot-instructions.md",),
            honours=(*_MANUAL, "user-invocable"),
        ),
        Target(
            "cursor",
            SHARED_FOLDER,
            "~/.cursor/skills",
            also_reads="claude",
            markers=(".cursor", ".cursorrules"),
            honours=(*_MANUAL, "paths"),
        ),
        # The Agent Skills spec, and claude.ai's upload rules.
        Target("strict", "skills", None, survives_long_description=False, spec_fields_only=True),
        *_plain_targets(),
    ]
}
DEFAULT_TARGET = TARGETS["claude"]


def target_named(name: str) -> Target:
    """An agent that we do not know reads the spec's layout, and has no folder until it is given one."""
    return TARGETS.get(name) or Target(name, "", None)


def may_be_an_agent(name: str) -> bool:
    """Whether it is one of ours, or a name that is too far from those to be a typing mistake."""
    if name in TARGETS:
        return True
    from difflib import get_close_matches

    # "index" is the other kind of line in .skillgen-places.
    return is_id(name) and not get_close_matches(name, [*TARGETS, *OTHER_NAMES, "index"], 1, _TYPO_LIKENESS)


def choose_targets(
    names: Iterable[str], path: str | None = None, line: int | None = None, folders: Mapping[str, str] = {}
) -> list[Target]:
    """The named targets, without those that another's folder already serves.

    `folders` gives some of them, by name, a folder of their own. Such an agent need not be known.
    """
    typed = (part.strip() for name in names for part in name.split(","))
    chosen = dict.fromkeys(OTHER_NAMES.get(name, name) for name in typed)
    folders = {OTHER_NAMES.get(name, name): folder for name, folder in folders.items()}
    if unknown := [it for it in chosen if not (may_be_an_agent(it) if it in folders else it in TARGETS)]:
        other = "for another agent, give a name unlike these and its folder: {name: NAME, out: FOLDER}"
        fixes = {name: f"{suggest(name, TARGETS)}; {other}" for name in unknown}
        raise SkillgenError(*(Problem(path, line, f'unknown target "{it}"', fixes[it]) for it in unknown))
    served = {
        name: host
        for name in chosen
        if (host := target_named(name).also_reads) in chosen and name not in folders and host not in folders
    }
    targets = []
    for name in (name for name in chosen if name not in served):
        target = target_named(name)._replace(
            also_for=tuple(other for other in served if served[other] == name)
        )
        if name in folders:
            folder = posixpath.normpath(folders[name].replace("\\", "/"))
            target = target._replace(folder=folder, home=posixpath.join("~", folder.removeprefix("~/")))
        targets.append(target)
    return targets or [DEFAULT_TARGET]
