"""Finds the skills that are already in a project's agent folders, and where each came from."""

import json
import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from attrs import frozen

from skillgen.discovery.find import find_skills
from skillgen.errors import Report, SkillgenError, slashed
from skillgen.files.read import entries_of, exists, read_text
from skillgen.manifest import generated_ids
from skillgen.markdown.frontmatter import split
from skillgen.model.skill import SKILL_FILE
from skillgen.project.config import Project
from skillgen.project.folders import possible_folders
from skillgen.sources.address import read_address, with_ref

TRACKING_KEYS = ("github-", "local-path")
"""How the keys start that `gh skill` adds under `metadata`."""


@frozen
class Origin:
    """What another installer recorded of a skill."""

    installer: str
    source: str
    """In our spelling."""
    folder: str | None
    """The skill's folder in the source, if that was recorded."""
    digest: str = ""
    """Of the version that was installed: a git tree's id, or `npx skills`' own SHA-256 of the files."""


@frozen
class Installed:
    id: str
    paths: tuple[str, ...]
    """Its folder for each agent. Some may be links to another."""
    origin: Origin | None
    """None for a hand-written skill."""


def installed_skills(project: Project, report: Report) -> list[Installed]:
    """Those that skillgen did not write, in id order."""
    paths: dict[str, list[str]] = {}
    for folder, target in possible_folders(project).items():
        # A plain `skills` folder is more likely a pack's sources.
        if os.path.isdir(folder) and (project.is_personal or target.folder.startswith(".")):
            ours = generated_ids(folder)
            for entry in entries_of(folder):
                if entry.name not in ours and os.path.isfile(os.path.join(entry.path, SKILL_FILE)):
                    paths.setdefault(entry.name, []).append(slashed(entry.path))
    locked = dict(_from_npx_lock(project, report)) if paths else {}
    return [
        Installed(name, tuple(found), locked.get(name) or _from_gh_metadata(found[0]))
        for name, found in sorted(paths.items())
    ]


def _from_npx_lock(project: Project, report: Report) -> Iterator[tuple[str, Origin]]:
    path = os.path.join(project.root, "skills-lock.json")
    if project.is_personal:
        state = os.environ.get("XDG_STATE_HOME")
        path = os.path.join(
            f"{state}/skills" if state else os.path.expanduser("~/.agents"), ".skill-lock.json"
        )
    try:
        entries = json.loads(read_text(path))["skills"] if exists(path) else {}
        for name, entry in entries.items():
            if origin := _npx_origin(name, entry, os.path.dirname(path)):
                yield name.lower().replace(" ", "-"), origin
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = (
            f"not read, so its skills count as hand-written: {getattr(error, 'msg', 'it has another form')}"
        )
        report.warn(path, getattr(error, "lineno", None), cause, "restore it from git, and run again")


def _npx_origin(name: str, entry: dict[str, Any], base: str) -> Origin | None:
    kind, page = entry["sourceType"], entry.get("skillPath")
    folder = posixpath.dirname(page) if page else None
    digest = entry.get("computedHash") or entry.get("skillFolderHash") or ""
    if kind == "local":
        top = os.path.abspath(os.path.join(base, entry["source"]))
        return Origin("npx skills", top, _folder_named(name, top) if folder is None else folder, digest)
    address = entry.get("sourceBaseUrl") or entry.get("sourceUrl") or entry["source"]
    if kind in ("github", "gitlab", "git") and "://" in address and not address.startswith("git+"):
        address = f"git+{address}"
    source = None if kind == "node_modules" else _source(address, entry.get("ref"))
    return Origin("npx skills", source, folder, digest) if source else None


def _folder_named(name: str, top: str) -> str | None:
    with suppress(SkillgenError):
        for found in find_skills(top, Report()):
            if os.path.basename(found.folder) == name and found.folder != top:
                return slashed(os.path.relpath(found.folder, top))
    return None


def _from_gh_metadata(path: str) -> Origin | None:
    with suppress(SkillgenError):
        page = os.path.join(path, SKILL_FILE)
        metadata = split(read_text(page), page).head.values.get("metadata")
        noted = {key: str(value) for key, value in metadata.items()} if isinstance(metadata, dict) else {}
        if local := noted.get("local-path"):
            return Origin("gh skill", os.path.dirname(local), os.path.basename(local))
        if repository := noted.get("github-repo"):
            address = (
                f"git+{repository}" if "://" in repository else f"{noted.get('github-owner')}/{repository}"
            )
            # gh follows the newest release or the default branch unless the user pinned a version.
            ref = noted.get("github-pinned") or noted.get("github-ref", "").removeprefix("refs/tags/")
            if source := _source(address, "" if ref.startswith("refs/heads/") else ref):
                return Origin("gh skill", source, noted.get("github-path"), noted.get("github-tree-sha", ""))
    return None


def _source(address: str, ref: str | None) -> str | None:
    with suppress(SkillgenError):
        source = read_address(address, Report()).source
        return with_ref(source, ref) if ref else source
    return None
