"""Checks the `claude` block against the skills that Claude will find. The SDK reports none of this."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from attrs import frozen

from skillgen.errors import Problem, Report, SkillgenError, slashed, suggest
from skillgen.files.read import JUNK, entries_of, read_text
from skillgen.loader.drafts import read_skill
from skillgen.markdown.frontmatter import split
from skillgen.model.names import ID_RULE, RESERVED_SKILL, is_id
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.project.config import folders_above
from skillgen.trust.powers import find_powers
from skillgen_agents.agent.spec import AgentSpec, ClaudeSettings, ClaudeSkills, Place, Subagent
from skillgen_agents.catalog import manifest_in

_NOT_SKILLS = JUNK | {RESERVED_SKILL}
# The SDK writes a skill's folder name into a comma-separated permission rule.
_FOLDER_NAME = re.compile(r"[\w.-]+(?: [\w.-]+)*")
_PLUGIN_MANIFEST = os.path.join(".claude-plugin", "plugin.json")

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


@frozen
class SkillRoot:
    folder: str
    source: str
    """The setting source that it belongs to: `user` or `project`."""


@frozen
class Installed:
    folder: str
    skill: SkillTemplate
    roles: tuple[str, ...]

    @property
    def may_have_hooks(self) -> bool:
        """Whether loading it may let Claude start commands of the skill's own."""
        # Claude reads the file as it stands, and may see hooks in frontmatter where our parser sees none.
        if self.skill.spelling and self.skill.spelling.head.values.ambiguous:
            return True
        # Claude starts a skill's servers only where the folder is a plugin, so that kind needs no test.
        return any(power.kind in ("hook", "plugin", "unclear") for power in find_powers(self.skill))


def skill_roots(working_directory: str, sources: Sequence[str]) -> list[SkillRoot]:
    """Those that exist. Of two skills with one name, Claude takes the one in the earlier root."""
    roots = []
    if "user" in sources:
        config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser(os.path.join("~", ".claude"))
        roots.append(SkillRoot(os.path.join(config, "skills"), "user"))
    if "project" in sources:
        # Claude climbs from where it really is, which is not where a symlink to that folder lies.
        folders = folders_above(os.path.realpath(working_directory))
        roots += [SkillRoot(os.path.join(folder, ".claude", "skills"), "project") for folder in folders]
    return [root for root in roots if os.path.isdir(root.folder)]


def installed_skills(roots: Sequence[SkillRoot], report: Report) -> dict[str, Installed]:
    """The valid skills that Claude would take, by folder name."""
    winners: dict[str, SkillRoot] = {}
    installed = {}
    for root in roots:
        for name, found in _read_root(root, report).items():
            winner = winners.setdefault(name, root)
            if found and winner is root:
                installed[name] = found
            elif found:
                _warn_of_shadow(name, found, winner, report)
    return installed


def plugin_ids(roots: Sequence[SkillRoot]) -> list[str]:
    """Claude's names for the folders in these roots that it would load as plugins, at start-up."""
    names = []
    for entry in (entry for root in roots for entry in entries_of(root.folder)):
        if os.path.exists(manifest := os.path.join(entry.path, _PLUGIN_MANIFEST)):
            names.append(entry.name)
            with suppress(SkillgenError, ValueError, LookupError, TypeError):
                names.append(json.loads(read_text(manifest))["name"])
    return sorted({f"{name}@skills-dir" for name in names})


def _warn_of_shadow(name: str, found: Installed, winner: SkillRoot, report: Report) -> None:
    folder = os.path.join(winner.folder, name)
    if not os.path.samefile(found.folder, folder):
        cause = f'the project skill "{name}" is shadowed by the {winner.source} skill in {slashed(folder)}'
        other_way = ', or write "setting_sources: [project]"' if winner.source == "user" else ""
        report.warn(found.skill.path, 1, cause, f"rename one{other_way}")


def _read_root(root: SkillRoot, report: Report) -> dict[str, Installed | None]:
    """Each skill by its folder's name; None for an invalid one. Claude looks no deeper than these folders."""
    # A broken skill in someone's home folder must not stop every agent on their machine.
    invalid = report.warnings if root.source == "user" else report.errors
    installed: dict[str, Installed | None] = {}
    manifest = manifest_in(root.folder, reading := Report())
    invalid += reading.errors
    report.warnings += reading.warnings
    for entry in entries_of(root.folder):
        if entry.name.startswith(".") or entry.name in _NOT_SKILLS or os.path.isfile(entry.path):
            continue
        if not os.path.isfile(os.path.join(entry.path, SKILL_FILE)):
            fix = f"Claude finds only {slashed(root.folder)}/NAME/{SKILL_FILE}"
            report.warn(entry.path, None, f"not loaded: it holds no {SKILL_FILE}", fix)
        elif not _FOLDER_NAME.fullmatch(entry.name):
            invalid.append(Problem(entry.path, None, "the SDK cannot enable a skill of this name", ID_RULE))
        else:
            try:
                skill = read_skill(entry.path)
                report.warnings += _misreadings(skill, os.path.join(entry.path, SKILL_FILE))
            except SkillgenError as error:
                invalid += error.problems
                installed[entry.name] = None
                continue
            roles = manifest[entry.name].roles if entry.name in manifest else ()
            installed[entry.name] = Installed(entry.path, skill, (*roles, *skill.preloaded_by))
    return installed


def _misreadings(skill: SkillTemplate, path: str) -> list[Problem]:
    """Mistakes that our reader repairs. Claude reads the file as it stands, with no repair."""
    document = split(read_text(path), path)
    problems = [
        Problem(path, line, "Claude may misread this frontmatter", f"as read here: {repair}")
        for line, repair in document.repairs
    ]
    if "---" in document.head.text:
        problems.append(
            Problem(path, 1, 'Claude ends the frontmatter at the "---" inside it', "reword that value")
        )
    if not skill.description:
        problems.append(
            Problem(path, 1, "the skill has no description", 'add "description: ..." to its frontmatter')
        )
    return problems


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
