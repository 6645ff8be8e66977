"""Checks the `claude` block against the skills that Claude will find. The SDK reports none of this."""

import os

from skillgen.errors import Report, slashed, suggest
from skillgen.model.names import ID_RULE, is_id
from skillgen_agents.agent.claude_skills import Installed, installed_skills, plugin_ids, skill_roots
from skillgen_agents.agent.plan import ClaudeSkills
from skillgen_agents.agent.spec import AgentSpec, ClaudeSettings, Place, Subagent

_SOURCES = ("user", "project", "local")
_ALLOW_HOOKS = 'add Bash to "builtin_tools", which lets skills run commands'
_BUILTIN_TOOLS = (
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "NotebookEdit",
    "PowerShell",
    "Read",
    "WebFetch",
    "WebSearch",
    "Write",
)


def check_claude(spec: AgentSpec, report: Report) -> ClaudeSkills:
    if spec.backend != "claude":
        if spec.claude is not None:
            cause = f'the "claude" settings have no effect on the {spec.backend} backend'
            report.warnings.append(
                spec.problem(("claude",), cause, 'remove them, or write "backend: claude"')
            )
        return ClaudeSkills({}, {})
    settings = spec.claude or ClaudeSettings()
    _check_values(spec, settings, report)
    sources = _SOURCES if settings.setting_sources is None else tuple(settings.setting_sources)
    roots = skill_roots(spec.locate(settings.working_directory), sources)
    installed = installed_skills(roots, report)
    preloads = {
        name: _preloads(spec, ("claude", "subagents", name), subagent, installed, report)
        for name, subagent in settings.subagents.items()
    }
    folders = {name: found.folder for name, found in installed.items()}
    if "Bash" in settings.builtin_tools:
        return ClaudeSkills(folders, preloads, sources)
    # A hook is a command: it can read any file, and Claude passes what it prints to the model.
    for name, found in installed.items():
        if found.may_have_hooks:
            del folders[name]
            if any(name in names for names in preloads.values()):
                report.error(
                    found.skill.path, 1, "a sub-agent preloads this skill, which may have hooks", _ALLOW_HOOKS
                )
            else:
                report.warn(
                    found.skill.path,
                    1,
                    "not loaded: it has hooks, is a plugin, or has unclear frontmatter",
                    _ALLOW_HOOKS,
                )
    return ClaudeSkills(folders, preloads, sources, tuple(plugin_ids(roots)))


def _check_values(spec: AgentSpec, settings: ClaudeSettings, report: Report) -> None:
    def refuse(place: Place, cause: str, fix: str) -> None:
        report.errors.append(spec.problem(("claude", *place), cause, fix))

    for index, source in enumerate(settings.setting_sources or ()):
        if source not in _SOURCES:
            refuse(
                ("setting_sources", index), f'unknown setting source "{source}"', suggest(source, _SOURCES)
            )
    if not os.path.isdir(folder := spec.locate(settings.working_directory)):
        refuse(
            ("working_directory",),
            f"{slashed(folder)} is not a folder",
            "give its path relative to this file",
        )
    for index, name in enumerate(settings.builtin_tools):
        if name not in _BUILTIN_TOOLS:
            refuse(("builtin_tools", index), f'unknown built-in tool "{name}"', suggest(name, _BUILTIN_TOOLS))
    for name in settings.subagents:
        if not is_id(name):
            refuse(("subagents", name), f'"{name}" is not a valid sub-agent name', ID_RULE)
        elif any(tool.name == name for tool in spec.tools):
            refuse(("subagents", name), f'"{name}" names both a sub-agent and a tool', "rename one of them")


def _preloads(
    spec: AgentSpec, place: Place, subagent: Subagent, installed: dict[str, Installed], report: Report
) -> list[str]:
    # Claude knows a skill by its folder and by its frontmatter name.
    known = {found.skill.id: name for name, found in installed.items()} | {name: name for name in installed}
    chosen: dict[str, Place] = {}
    for index, name in enumerate(subagent.skills or ()):
        if name in known:
            chosen[known[name]] = (*place, "skills", index)
        else:
            cause = f'sub-agent "{place[-1]}" names the skill "{name}", which no loaded setting source has'
            report.errors.append(
                spec.problem((*place, "skills", index), cause, suggest(name, known, "Loaded skills"))
            )
    if subagent.role is not None:
        by_role = [name for name, found in installed.items() if subagent.role in found.roles]
        chosen |= dict.fromkeys(by_role, (*place, "role"))
        if not by_role:
            fix = suggest(
                subagent.role, (role for found in installed.values() for role in found.roles), "Roles"
            )
            cause = f'no loaded skill is preloaded by the role "{subagent.role}"'
            report.errors.append(spec.problem((*place, "role"), cause, fix))
    for name, where in chosen.items():
        if not installed[name].skill.model_invocable:
            cause = f'Claude will not preload "{name}", which sets disable-model-invocation'
            report.errors.append(spec.problem(where, cause, "remove that field, or leave the skill out"))
    return list(chosen)
