"""The `plugin` format: a Claude plugin that is also its own marketplace."""

import hashlib
import json

from skillgen.commands.bundle.contents import Contents, below, json_file, published_licences
from skillgen.errors import Report, fault
from skillgen.files.tree import File, Tree
from skillgen.manifest.dump import dump_manifest
from skillgen.manifest.records import MANIFEST, PackVersion, Recorded, Records, SkillRecord
from skillgen.model.names import make_id
from skillgen.model.pack import PACK_FILE

SKILLS = "skills"


def plugin(contents: Contents, report: Report) -> Tree:
    pack = contents.pack
    if not (name := make_id(pack.name)):
        cause = f'no plugin name can be made from "{pack.name}"'
        raise fault(pack.location.folder, None, cause, f"rename the folder, or name the pack in {PACK_FILE}")
    tree = published_licences(contents, report)
    for built in contents.skills:
        tree |= below(f"{SKILLS}/{built.skill.id}", built.files)
    # This also marks the skills as output, so that a pack which holds the plugin does not load them.
    tree[f"{SKILLS}/{MANIFEST}"] = manifest = _manifest(contents)
    description = contents.description or f"The skills of the {name} pack."
    about = {"name": name, "description": description, "author": {"name": name}}
    about |= {"license": contents.license} if contents.license else {}
    # Claude Code keeps its copy of a plugin until the version changes, so the version follows the content.
    digest = hashlib.sha256(manifest.read() + json.dumps(about).encode()).hexdigest()[:12]
    version = f"{pack.version or '0.0.0'}{'.' if '+' in pack.version else '+'}{digest}"
    marketplace = {
        "name": name,
        "owner": {"name": name},
        "metadata": {"description": description},
        "plugins": [{"name": name, "source": "./", "description": description}],
    }
    return tree | {
        ".claude-plugin/plugin.json": json_file({"name": name, "version": version} | about),
        ".claude-plugin/marketplace.json": json_file(marketplace),
    }


def _manifest(contents: Contents) -> File:
    entries = {}
    for built in contents.skills:
        skill, pack, files = built.skill, built.pack, built.files
        recorded = {path: Recorded(file.digest(), file.executable) for path, file in sorted(files.items())}
        entries[skill.id] = SkillRecord(
            skill.id, pack.name, "", skill.auto_load_triggers, skill.preloaded_by, files=recorded
        )
    versions = frozenset(
        PackVersion(it.pack.name, it.pack.version) for it in contents.skills if it.pack.version
    )
    return dump_manifest(Records(entries, versions=versions))
