"""Keeps a repository's published plugin working when a pack is built into it."""

import json
import os
import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from skillgen.discovery.find import find_skills
from skillgen.discovery.offer import MANIFESTS
from skillgen.errors import Report, first_few
from skillgen.files.git import run_git
from skillgen.files.read import with_folders
from skillgen.files.tree import File, Tree
from skillgen.limits import TEXT_BYTES
from skillgen.loader.drafts import read_skill_draft
from skillgen.loader.resources import Bounds
from skillgen.manifest import MANIFEST
from skillgen.writer.disk import Disk
from skillgen.writer.generated import read_ownership
from skillgen.writer.plan import Plan

CLAUDE_MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN_MANIFESTS = (CLAUDE_MANIFEST, "plugin.json")
_VERSIONED = (*PLUGIN_MANIFESTS, "gemini-extension.json")
_LISTING_SKILLS = (*MANIFESTS, MARKETPLACE)
README = re.compile(r"readme(?:\.(?:md|markdown|rst|txt))?", re.IGNORECASE)
_WITH_DIGEST = re.compile(r".*\+(?:.*\.)?[0-9a-f]{12}")


class AuthorsFiles:
    """The files of an output folder that no bundle wrote."""

    def __init__(self, folder: str) -> None:
        self.folder, disk = folder, Disk(folder)
        ownership = read_ownership(disk)
        self.ours = {*ownership.records.bundled, *ownership.rivals}
        self.at_top = {name for name in disk.names if name not in self.ours}
        self.has_readme = any(map(README.fullmatch, self.at_top))

    def has(self, path: str) -> bool:
        return path not in self.ours and os.path.exists(os.path.join(self.folder, path))

    def manifest(self, path: str, built: Tree) -> dict[str, Any]:
        """What a JSON file will hold once `built` is written. Empty if it is missing, or no JSON object."""
        if path in built:
            return _json_object(built[path].read())
        return _on_disk(self.folder, path) if self.has(path) else {}

    @property
    def are_kept(self) -> bool:
        """Whether the manifests are kept by hand.

        One with a digest in its version is ours, even if the list of the files that we wrote is gone.
        """
        return not any(_WITH_DIGEST.fullmatch(str(self.manifest(it, {}).get("version"))) for it in _VERSIONED)

    def rules_out(self, name: str) -> set[str]:
        """The built-in manifests that are not to be written for the plugin of that name.

        Those are the author's own, and any new one that would tell a client something else than those do.
        """
        every = {*_VERSIONED, MARKETPLACE}
        kept = set(filter(self.has, every))
        if not self.are_kept:
            return set()
        describes_it = not kept.isdisjoint(PLUGIN_MANIFESTS) or (
            MARKETPLACE in kept and not _only_points_to(name, self.manifest(MARKETPLACE, {}))
        )
        return every - self.ours if describes_it else kept


def _only_points_to(name: str, marketplace: dict[str, Any]) -> bool:
    """Whether it lists just this plugin, and leaves its version and its skills to the plugin's manifest."""
    match marketplace.get("plugins"):
        case [dict() as entry]:
            return entry.get("name") == name and entry.keys().isdisjoint(("version", "strict", "skills"))
    return False


def refuse_second_folders(folder: str, skills: str, ids: Collection[str], report: Report) -> None:
    """Clients would find two skills of one name, and may load the one that is no longer built."""
    top, real = os.path.join(folder, skills), os.path.realpath(folder)
    for found in find_skills(top, Report(), real) if os.path.isdir(top) else ():
        if found.generated or os.path.relpath(found.folder, top) in ids:
            continue
        name = read_skill_draft(found._replace(others=[]), Bounds(real)).id
        if name in ids:
            cause = f'the skill "{name}" would be here and in {skills}/{name}'
            fix = "delete this folder"
            if os.path.basename(found.folder) != name:
                fix += "; or, to keep its name, make the skill a template of a verbatim pack"
            report.error(os.path.normpath(found.folder), None, cause, fix)


def refuse_missing_skills(folder: str, built: Tree, report: Report) -> None:
    """A manifest that lists skills by their paths must still lead to them once `built` is written."""
    theirs = AuthorsFiles(folder)
    new, old = with_folders(built), with_folders(theirs.ours)

    def is_there(path: str) -> bool:
        return path in new or (path not in old and theirs.has(path))

    for name in _LISTING_SKILLS:
        listed = [path for it in _plugins_here(name, theirs.manifest(name, built)) for path in _skills_of(it)]
        if missing := [path for path in listed if not is_there(posixpath.normpath(path))]:
            cause = f"it lists skills that would not be in the plugin: {first_few(missing)}"
            fix = "write each as ./skills/ID, or take it off the list"
            report.error(os.path.normpath(os.path.join(folder, name)), None, cause, fix)


def _plugins_here(name: str, manifest: dict[str, Any]) -> list[dict[str, Any]]:
    """What a manifest says of this folder. A marketplace may also list plugins that are elsewhere."""
    if name != MARKETPLACE:
        return [manifest]
    entries = manifest.get("plugins")
    if not isinstance(entries, list):
        return []
    return [it for it in entries if isinstance(it, dict) and it.get("source") in (".", "./")]


def _skills_of(plugin: dict[str, Any]) -> list[str]:
    skills = plugin.get("skills")
    listed = skills if isinstance(skills, list) else [skills]
    return [it for it in listed if isinstance(it, str) and it.startswith("./")]


def warn_of_same_version(plan: Plan, built: Tree, report: Report) -> None:
    """Clients keep their copy of a plugin until its version changes, which only ours does by itself."""
    changes = (it for it in plan.changes if os.path.basename(it.path) != MANIFEST)
    if not any(not (it.old and it.new) or it.old.digest() != it.new.digest() for it in changes):
        return
    theirs = AuthorsFiles(plan.folder)
    # Claude Code takes the version from the marketplace only if the plugin's manifest has none.
    has_version = "version" in theirs.manifest(CLAUDE_MANIFEST, built)
    for path in _VERSIONED if has_version else (*_VERSIONED, MARKETPLACE):
        version = _version_in(path, theirs.manifest(path, built))
        if not re.search("[0-9]", version) or _WITH_DIGEST.fullmatch(version):
            continue
        if version == _version_in(path, _last_published(plan.folder, path)):
            cause = (
                f"the plugin's content changes but its version stays {version}, so its users get no update"
            )
            place = os.path.normpath(os.path.join(plan.folder, path))
            report.warn(place, None, cause, "raise the version before you publish")
            return


def _version_in(name: str, manifest: dict[str, Any]) -> str:
    """A marketplace may have several for this folder."""
    return ", ".join(str(it["version"]) for it in _plugins_here(name, manifest) if "version" in it)


def _last_published(folder: str, path: str) -> dict[str, Any]:
    """A manifest as it was when a build was last committed; else, as it is before this build."""
    with suppress(OSError):
        commit = run_git(folder, "log", "-1", "--format=%H", "--", MANIFEST).stdout.decode().strip()
        shown = run_git(folder, "show", f"{commit or 'HEAD'}:./{path}")
        if not shown.returncode:
            return _json_object(shown.stdout)
    return _on_disk(folder, path)


def _on_disk(folder: str, path: str) -> dict[str, Any]:
    file = Disk(folder).look(path)
    return _json_object(file.read()) if isinstance(file, File) and file.size <= TEXT_BYTES else {}


def _json_object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}
