"""The `plugin` format: one folder for Claude Code, Codex and Gemini CLI, which is its own marketplace."""

import hashlib
import json
import re
import shlex
from collections.abc import Sequence

from attrs import evolve

from skillgen.build import Built
from skillgen.emitter.emit import with_policy
from skillgen.errors import Report, fault
from skillgen.files.tree import File, Tree
from skillgen.manifest import MANIFEST, PackVersion, Recorded, Records, SkillRecord, dump_manifest
from skillgen.model.names import (
    ID_RULE,
    RESERVED_SKILL,
    is_id,
    is_reserved,
    make_id,
    reads_as_anthropics,
    unportable,
)
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.model.pack_file import Author
from skillgen.model.skill import POLICY_FILE
from skillgen.publish.contents import About, Contents, below, json_file, readmes
from skillgen.publish.plugin_parts import (
    AGENTS,
    HOOKS,
    check_hooks,
    plugin_settings,
    read_parts,
    settings_fault,
    warn_of_unnamed,
)

SKILLS = "skills"
README_FILE = "README.md"
_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
_NOT_THE_AUTHORS = (SKILLS, ".claude-plugin", "plugin.json", "gemini-extension.json", PACK_FILE)

_INSTALL = """\
## Install

{note}| With | Run |
|---|---|
| Claude Code | `claude plugin marketplace add {source}`, then `claude plugin install {name}@{name}` |
| Codex | `codex plugin marketplace add {source}`, then `codex plugin add {name}@{name}` |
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
    name = plugin_name(contents.pack, report)
    skills = [_for_codex_too(built) for built in contents.skills]
    tree = contents.licences | contents.files
    for built in skills:
        if built.skill.id == RESERVED_SKILL:
            cause = f'Claude Code reserves the name "{RESERVED_SKILL}"'
            report.error(built.skill.path, built.skill.line("name"), cause, "rename or exclude the skill")
        tree |= below(f"{SKILLS}/{built.skill.id}", built.files)
    # This also marks the skills as output, so that a pack which holds the plugin does not load them.
    tree[f"{SKILLS}/{MANIFEST}"] = _manifest(skills)
    if HOOKS in tree:
        check_hooks(tree[HOOKS], tree, report)
    about = evolve(
        contents.about,
        name=name,
        description=contents.about.description or f"The skills of the {name} pack.",
        author=contents.about.author or Author(name),
    )
    given = about.given()
    version = _version(contents.pack, json.dumps(given), tree[f"{SKILLS}/{MANIFEST}"], contents.files)
    manifest = {"name": name, "version": version} | given
    agents = [f"./{path}" for path in sorted(tree) if path.startswith(f"{AGENTS}/") and path.endswith(".md")]
    parts = {"hooks": f"./{HOOKS}" if HOOKS in tree else None, "agents": agents}
    marketplace = {
        "name": name,
        "owner": given["author"],
        "metadata": {"description": about.description},
        "plugins": [{"name": name, "source": "./", "description": about.description}],
    }
    if not any(path.lower() == README_FILE.lower() for path in tree):
        tree[README_FILE] = plugin_readme(about, skills)
    return tree | {
        "plugin.json": json_file({"$schema": _SCHEMA} | manifest),
        "gemini-extension.json": json_file(
            {key: manifest[key] for key in ("name", "version", "description")}
        ),
        ".claude-plugin/plugin.json": json_file(manifest | {key: it for key, it in parts.items() if it}),
        ".claude-plugin/marketplace.json": json_file(marketplace),
    }


def plugin_name(pack: Pack, report: Report) -> str:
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


def install_section(name: str, repository: str) -> str:
    source = shlex.quote(repository) if repository else "URL"
    note = "" if repository else "`URL` is the https address of this repository.\n\n"
    return _INSTALL.format(note=note, name=name, source=source, skillgen_source=f"git+{source}")


def plugin_readme(about: About, skills: Sequence[Built]) -> File:
    rows = "".join(f"| `{it.skill.id}` | {_as_text(it.description)} |\n" for it in skills)
    sections = [
        f"# {about.name}\n",
        f"{_as_text(about.description)}\n",
        install_section(about.name, about.repository),
        f"## Skills\n\n| Skill | Description |\n|---|---|\n{rows}",
    ]
    return File("\n".join(sections).encode())


def _as_text(text: str) -> str:
    """On one line, with nothing that Markdown would take for markup."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^([0-9]*)([-+#.)])(?=[ #+-]|$)", r"\1\\\2", escaped)
