"""Checks the `claude` block against the skills that Claude will find. The SDK reports none of this."""

import os
import re
from typing import NamedTuple

from skillgen.errors import Problem, Report, SkillgenError, suggest
from skillgen.files.read import read_text
from skillgen.files.walk import JUNK, entries_of
from skillgen.loader.ready_made import read_skill
from skillgen.manifest.records import read_manifest
from skillgen.markdown.frontmatter import split
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen_agents.agent.plan import ClaudeSkills
from skillgen_agents.agent.spec import AgentSpec, ClaudeSettings, Place, Subagent

_SOURCES = ("user", "project", "local")
_DEFAULT_SOURCES = ("user", "project")
# Claude manages `synced` itself.
_NOT_SKILLS = JUNK | {"synced"}
# The SDK writes a skill's folder name into a comma-separated permission rule.
_FOLDER_NAME = re.compile(r"[\w.-]+(?: [\w.-]+)*")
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


class _Installed(NamedTuple):
    folder: str
    skill: SkillTemplate
    roles: tuple[str, ...]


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
    installed = _loaded_skills(spec, settings, report)
    preloads = {
        name: _preloads(spec, ("claude", "subagents", name), subagent, installed, report)
        for name, subagent in settings.subagents.items()
    }
    return ClaudeSkills({name: found.folder for name, found in installed.items()}, preloads)


def _check_values(spec: AgentSpec, settings: ClaudeSettings, report: Report) -> None:
    def refuse(place: Place, cause: str, fix: str) -> None:
        report.errors.append(spec.problem(("claude", *place), cause, fix))

    for index, source in enumerate(settings.setting_sources or ()):
        if source not in _SOURCES:
            refuse(
                ("setting_sources", index), f'unknown setting source "{source}"', suggest(source, _SOURCES)
            )
    if not os.path.isdir(folder := spec.locate(settings.working_directory)):
        refuse(("working_directory",), f"{folder} is not a folder", "give its path relative to this file")
    for index, name in enumerate(settings.builtin_tools):
        if name not in _BUILTIN_TOOLS:
            refuse(("builtin_tools", index), f'unknown built-in tool "{name}"', suggest(name, _BUILTIN_TOOLS))
    for name in settings.subagents:
        if not is_id(name):
            refuse(("subagents", name), f'"{name}" is not a valid sub-agent name', ID_RULE)
        elif any(tool.name == name for tool in spec.tools):
            refuse(("subagents", name), f'"{name}" names both a sub-agent and a tool', "rename one of them")


def _loaded_skills(spec: AgentSpec, settings: ClaudeSettings, report: Report) -> dict[str, _Installed]:
    sources = _DEFAULT_SOURCES if settings.setting_sources is None else settings.setting_sources
    config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser(os.path.join("~", ".claude"))
    project_root = os.path.join(spec.locate(settings.working_directory), ".claude", "skills")
    project = _read_root(project_root, report.errors, report) if "project" in sources else {}
    # A broken skill in someone's home folder must not stop every agent on their machine.
    user = _read_root(os.path.join(config, "skills"), report.warnings, report) if "user" in sources else {}
    for name, found in project.items():
        if name in user and not os.path.samefile(found.folder, user[name].folder):
            cause = f'the project skill "{name}" is shadowed by the user skill in {user[name].folder}'
            report.warn(found.skill.path, 1, cause, 'rename one, or write "setting_sources: [project]"')
    return project | user


def _read_root(root: str, invalid: list[Problem], report: Report) -> dict[str, _Installed]:
    """The valid skills, by folder name. Claude looks no deeper than the root's own folders."""
    if not os.path.isdir(root):
        return {}
    installed, manifest = {}, {}
    try:
        manifest = read_manifest(root)
    except SkillgenError as error:
        invalid += error.problems
    for entry in entries_of(root):
        if entry.name.startswith(".") or entry.name in _NOT_SKILLS or os.path.isfile(entry.path):
            continue
        if not os.path.isfile(os.path.join(entry.path, SKILL_FILE)):
            fix = f"Claude finds only {os.path.join(root, 'NAME', SKILL_FILE)}"
            report.warn(entry.path, None, f"not loaded: it holds no {SKILL_FILE}", fix)
        elif not _FOLDER_NAME.fullmatch(entry.name):
            invalid.append(Problem(entry.path, None, "the SDK cannot enable a skill of this name", ID_RULE))
        else:
            try:
                skill = read_skill(entry.path)
                report.warnings += _slips(skill, os.path.join(entry.path, SKILL_FILE))
            except SkillgenError as error:
                invalid += error.problems
                continue
            roles = manifest[entry.name].roles if entry.name in manifest else ()
            installed[entry.name] = _Installed(entry.path, skill, (*roles, *skill.preloaded_by))
    return installed


def _slips(skill: SkillTemplate, path: str) -> list[Problem]:
    """What we read past, but Claude meets as it stands on disk."""
    document = split(read_text(path), path)
    slips = [
        Problem(path, line, "Claude may misread this frontmatter", f"as read here: {repair}")
        for line, repair in document.repairs
    ]
    if "---" in document.head.text:
        slips.append(
            Problem(path, 1, 'Claude ends the frontmatter at the "---" inside it', "reword that value")
        )
    if not skill.description:
        slips.append(
            Problem(path, 1, "the skill has no description", 'add "description: ..." to its frontmatter')
        )
    return slips


def _preloads(
    spec: AgentSpec, place: Place, subagent: Subagent, installed: dict[str, _Installed], report: Report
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
