"""The `plugin` format: one folder for Claude Code, Codex and Gemini CLI, which is its own marketplace."""

import hashlib
import json
import os
import shlex
from typing import Any

from attrs import asdict, evolve

from skillgen.build import Built
from skillgen.emitter.emit import with_policy
from skillgen.errors import Report, fault, slashed
from skillgen.files.tree import File, Tree
from skillgen.linting.rules import silenced
from skillgen.manifest import MANIFEST, PackVersion, Recorded, Records, SkillRecord, dump_manifest
from skillgen.model.names import (
    ID_RULE,
    RESERVED_SKILL,
    is_id,
    is_readme,
    is_reserved,
    make_id,
    reads_as_anthropics,
    unportable,
)
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PACK_FILE, PROJECT_PACK, Pack
from skillgen.model.pack_file import Author
from skillgen.model.skill import POLICY_FILE, SKILL_FILE
from skillgen.publish.contents import Contents, below, readmes
from skillgen.publish.in_place import (
    CLAUDE_MANIFEST,
    MARKETPLACE,
    README,
    AuthorsFiles,
    refuse_second_folders,
)
from skillgen.publish.leaks import Published, leaks_in, refuse_unfit
from skillgen.publish.outputs import Outputs, built_in_outputs, path_of
from skillgen.publish.plugin_parts import (
    AGENTS,
    HOOKS,
    USUAL_HOOKS,
    check_hooks,
    plugin_settings,
    read_parts,
    settings_fault,
    warn_of_unnamed,
)
from skillgen.sources.shapes import SOURCE_FOLDER

SKILLS = "skills"
README_FILE = "README.md"
_NEVER_BUILT = (PACK_FILE, SOURCE_FOLDER, PROJECT_PACK, CONFIG_FILE, LOCK_FILE)
_NO_NAMES = frozenset([".git", "", ".", ".."])
_NOT_THE_AUTHORS = (SKILLS, ".claude-plugin", "plugin.json", "gemini-extension.json", PACK_FILE)

_INSTALL = """\
## Install

{note}| With | Run |
|---|---|
| Claude Code | `claude plugin marketplace add {source}`, then `claude plugin install {plugin}` |
| Codex | `codex plugin marketplace add {source}`, then `codex plugin add {plugin}` |
| Gemini CLI | `gemini extensions install {source}` |
| `npx skills` | `npx skills add {source}` |
| GitHub CLI | `gh skill install {source} --all` |
| skillgen | `skillgen add {skillgen_source}` |
"""


def plugin_files(pack: Pack, report: Report) -> Tree:
    """The author's files that go in beside the skills."""
    parts = read_parts(pack, report)
    warn_of_unnamed(pack, parts, report)
    tree = parts.in_plugin()
    for top in sorted({path.partition("/")[0].lower() for path in tree}.intersection(_NOT_THE_AUTHORS)):
        raise settings_fault(pack, "files", f'"{top}" cannot be copied into a plugin', "remove the entry")
    for path, why in unportable(tree):
        report.error(tree[path].stored_at, None, why, "rename it")
    return readmes(pack, report) | tree


def plugin(contents: Contents, report: Report) -> Tree:
    theirs = AuthorsFiles(contents.folder)
    name = plugin_name(contents.pack, theirs, report)
    skills = [_for_codex_too(built) for built in contents.skills]
    tree = contents.licences | contents.files
    if theirs.has_readme:
        tree = {path: file for path, file in tree.items() if not README.fullmatch(path)}
    for built in skills:
        if built.skill.id == RESERVED_SKILL:
            cause = f'Claude Code reserves the name "{RESERVED_SKILL}"'
            report.error(built.skill.path, built.skill.line("name"), cause, "rename or exclude the skill")
        tree |= below(f"{SKILLS}/{built.skill.id}", built.files)
    # This also marks the skills as output, so that a pack which holds the plugin does not load them.
    tree[f"{SKILLS}/{MANIFEST}"] = _manifest(skills)
    own = _own_outputs(contents, tree, report)
    report.raise_errors()
    tree = {path: file for path, file in tree.items() if path not in own}
    tree |= _rendered(evolve(contents, skills=skills), name, own, tree, theirs, report)
    report.raise_errors()
    _check_hooks(tree, contents.files | own, theirs, report)
    refuse_second_folders(contents.folder, SKILLS, {built.skill.id for built in skills}, report)
    return tree


def _own_outputs(contents: Contents, tree: Tree, report: Report) -> Tree:
    """The pack's, by their paths in the plugin. `tree` is the rest of the plugin."""
    own: Tree = {}
    skills = {f"{SKILLS}/{built.skill.id}" for built in contents.skills}
    for name, file in contents.outputs.items():
        path, steps = path_of(name), path_of(name).lower().split("/")
        is_in_skill = steps[0] == SKILLS and (
            "/".join(steps[:2]) in skills or steps[-1] == SKILL_FILE.lower()
        )
        if is_in_skill:
            fix = f"move it to the pack's {SKILLS}/ folder"
            report.error(file.stored_at, None, f"{path} would be part of a skill", fix)
        elif steps[0] in _NEVER_BUILT or not _NO_NAMES.isdisjoint(steps):
            report.error(file.stored_at, None, f'a plugin cannot be given "{path}"', "rename or remove it")
        elif other := own.get(path) or (not is_readme(path) and contents.files.get(path)):
            report.error(file.stored_at, None, f"{slashed(str(other.stored_at))} is {path} too", "keep one")
        else:
            own[path] = file
    for path, why in unportable(tree | built_in_outputs() | own) if own else ():
        if path in own and not README.fullmatch(path):
            report.error(own[path].stored_at, None, why, "rename it")
    return own


def _rendered(
    contents: Contents, name: str, own: Tree, tree: Tree, theirs: AuthorsFiles, report: Report
) -> Tree:
    """The pack's `own` outputs, and each built-in one that neither those nor the author's files replace."""
    pack, outputs = contents.pack, Outputs(contents)
    about = evolve(
        contents.about,
        name=name,
        description=contents.about.description or f"The skills of the {name} pack.",
        author=contents.about.author or Author(name),
    )
    parts = _claudes_parts(tree)

    def render(sources: Tree, version: str, marketplace: str) -> Tree:
        manifest = {"name": name, "version": version} | about.given()
        seen = asdict(about) | manifest | {"manifest": manifest, "claude_manifest": manifest | parts}
        seen["install"] = install_section(name, marketplace, about.repository)
        return outputs.render(sources, seen, report)

    # The version follows the content, and an output may hold the version: this breaks the circle.
    first = render(own, pack.version, name)
    report.raise_errors()
    version = _version(pack, json.dumps(about.given()), tree[f"{SKILLS}/{MANIFEST}"], contents.files | first)
    built_in = {path: file for path, file in built_in_outputs().items() if path not in own}
    left_out = theirs.rules_out(name)
    if theirs.has_readme or any(path.lower() == README_FILE.lower() for path in (*tree, *own)):
        left_out.add(README_FILE)
    sources = {path: file for path, file in built_in.items() if path not in left_out}
    # An empty file in place of a built-in one drops it, as a template that renders to nothing does.
    sources |= {path: it for path, it in own.items() if path not in built_in_outputs() or it.read().strip()}
    made = render(sources, version, theirs.manifest(MARKETPLACE, first).get("name") or name)
    published = (Published(own[path].stored_at, path, made[path]) for path in own if path in made)
    refuse_unfit(leaks_in(published, silenced(pack, pack.location.folder, ()), report))
    return made


def _claudes_parts(tree: Tree) -> dict[str, Any]:
    """The keys of Claude Code's manifest, for what is not in its usual place."""
    agents = [f"./{path}" for path in sorted(tree) if path.startswith(f"{AGENTS}/") and path.endswith(".md")]
    parts = {"hooks": f"./{HOOKS}" if HOOKS in tree else None, "agents": agents}
    return {key: value for key, value in parts.items() if value}


def _check_hooks(tree: Tree, sources: Tree, theirs: AuthorsFiles, report: Report) -> None:
    """Claude Code must run each hook, and only once."""

    def has(name: str) -> bool:
        return any(f"{path}/".startswith(f"{name}/") for path in tree) or theirs.has(name)

    for path in sources.keys() & tree.keys() & {HOOKS, USUAL_HOOKS}:
        check_hooks(tree[path], str(sources[path].stored_at), has, report)
    named = json.dumps(theirs.manifest(CLAUDE_MANIFEST, tree))
    for key, value in _claudes_parts(tree).items():
        if (HOOKS if key == "hooks" else AGENTS) not in named:
            cause = f"Claude Code would not load the pack's {key}: the plugin's manifest does not name them"
            fix = f'add "{key}": {json.dumps(value)} to it; or take "{key}" out of {PACK_FILE}'
            report.error(os.path.join(theirs.folder, CLAUDE_MANIFEST), None, cause, fix)
    moved, usual = (theirs.manifest(path, tree).get("hooks") for path in (HOOKS, USUAL_HOOKS))
    if HOOKS in tree and isinstance(usual, dict) and (events := sorted(usual.keys() & (moved or ()))):
        cause = f"Claude Code would run these hooks as well as the pack's, on {', '.join(events)}"
        fix = f'delete this file; or, to keep it where it is, take "hooks" out of {PACK_FILE}'
        report.error(os.path.join(theirs.folder, USUAL_HOOKS), None, cause, fix)


def plugin_name(pack: Pack, theirs: AuthorsFiles, report: Report) -> str:
    """One that the author's own manifest gives is published already, and so is not checked."""
    if isinstance(published := theirs.manifest(CLAUDE_MANIFEST, {}).get("name"), str) and theirs.are_kept:
        return published
    given = plugin_settings(pack).name
    if given and not is_id(given):
        raise settings_fault(pack, "name", f'"{given}" is not a valid plugin name', ID_RULE)
    name = given or make_id(pack.name)
    place = pack.file_path if pack.file else pack.location.folder
    line = pack.raw.line("plugin" if given else "name") if pack.raw else None
    fix = f'give the plugin another name: write "plugin: {{name: NAME}}" in {PACK_FILE}'
    if not name:
        raise fault(place, line, f'no plugin name can be made from "{pack.name}"', fix)
    if is_reserved(name):
        raise fault(place, line, f'Claude Code reserves the name "{name}"', fix)
    if reads_as_anthropics(name):
        report.warn(place, line, f'Claude Code warns that "{name}" reads as one of Anthropic\'s plugins', fix)
    return name


def _for_codex_too(built: Built) -> Built:
    """Codex ignores `disable-model-invocation`, and reads a file of its own."""
    if built.skill.model_invocable:
        return built
    return built._replace(files=built.files | {POLICY_FILE: with_policy(built.files.get(POLICY_FILE))})


def _version(pack: Pack, about: str, manifest: File, files: Tree) -> str:
    """Clients keep their copy of a plugin until its version changes, so the version follows the content."""
    if plugin_settings(pack).version == "plain":
        if not pack.version:
            raise settings_fault(
                pack, "version", "the pack has no version", "write one, such as version: 1.0.0"
            )
        return pack.version
    others = [(path, file.digest(), file.executable) for path, file in sorted(files.items())]
    digest = hashlib.sha256(manifest.read() + f"{about}{json.dumps(others)}".encode()).hexdigest()[:12]
    return f"{pack.version or '0.0.0'}{'.' if '+' in pack.version else '+'}{digest}"


def _manifest(skills: list[Built]) -> File:
    entries = {}
    for built in skills:
        skill, pack, files = built.skill, built.pack, built.files
        recorded = {path: Recorded(file.digest(), file.executable) for path, file in sorted(files.items())}
        entries[skill.id] = SkillRecord(
            skill.id, pack.name, "", skill.auto_load_triggers, skill.preloaded_by, files=recorded
        )
    versions = frozenset(PackVersion(it.pack.name, it.pack.version) for it in skills if it.pack.version)
    return dump_manifest(Records(entries, versions=versions))


def install_section(name: str, marketplace: str, repository: str) -> str:
    source = shlex.quote(repository) if repository else "URL"
    note = "" if repository else "`URL` is the https address of this repository.\n\n"
    plugin = shlex.quote(f"{name}@{marketplace}")
    return _INSTALL.format(note=note, plugin=plugin, source=source, skillgen_source=f"git+{source}")
