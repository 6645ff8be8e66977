"""The limits on a Claude agent that a list of tool names cannot express."""

import os
from collections.abc import Iterable
from typing import Any

from attrs import field, frozen

from skillgen.errors import SkillgenError
from skillgen.files.tree import stored_file
from skillgen.files.walk import is_within
from skillgen.trust.secrets import secret_kind


@frozen
class Reach:
    """What a limited sub-agent may read and call."""

    folders: tuple[str, ...]
    agents: tuple[str, ...]
    builtin_tools: bool


@frozen(eq=False)
class Guard:
    """A PreToolUse hook. Read is there for skills' files; Agent could pick any sub-agent and any model."""

    working_directory: str
    skill_folders: tuple[str, ...]
    reads_anywhere: bool
    limited: dict[str, Reach] = field(factory=dict)

    async def before_tool(self, event: Any, tool_use_id: str | None, context: Any) -> Any:
        reach, arguments = self.limited.get(event.get("agent_type")), event["tool_input"]
        if event["tool_name"] == "Read":
            decision = self._read(reach, str(arguments.get("file_path")).strip())
        elif event["tool_name"] == "Agent":
            decision = _delegate(reach, arguments)
        else:
            decision = {}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}} if decision else {}

    def _read(self, reach: Reach | None, path: str) -> dict[str, Any]:
        own = reach.folders if reach else self.skill_folders
        refusal = _deny(f"Only the files of your skills can be read: {', '.join(own) or 'none'}")
        if "\0" in path:
            return refusal
        real = os.path.realpath(os.path.join(self.working_directory, os.path.expanduser(path)))
        if _inside(real, own):
            secret = _deny("That file is not part of the skill: it may hold a secret")
            return secret if _is_secret(real, own) else {"permissionDecision": "allow"}
        may_roam = self.reads_anywhere and (reach is None or reach.builtin_tools)
        return {} if may_roam and not _inside(real, self.skill_folders) else refusal


def _delegate(reach: Reach | None, arguments: dict[str, Any]) -> dict[str, Any]:
    if reach and arguments.get("subagent_type") not in reach.agents:
        return _deny(f"You may call only these agents: {', '.join(reach.agents) or 'none'}")
    # Sub-agents run on the parent's model and in its folder, whatever the model asks for.
    kept = {key: value for key, value in arguments.items() if key not in ("model", "isolation")}
    return {"updatedInput": kept} if kept != arguments else {}


def _inside(real: str, folders: Iterable[str]) -> bool:
    return any(is_within(real, os.path.realpath(folder)) for folder in folders)


def _is_secret(real: str, folders: Iterable[str]) -> bool:
    """Claude reads an installed skill in place, where `emit` has not left such files out."""
    if any(
        is_within(real, top) and ".git" in real[len(top) :].lower().split(os.sep)
        for top in map(os.path.realpath, folders)
    ):
        return True
    try:
        return os.path.isfile(real) and secret_kind(real, stored_file(real, os.stat(real))) is not None
    except (OSError, SkillgenError):
        return True


def _deny(reason: str) -> dict[str, Any]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
