"""Finds the skills that are already in a project's agent folders, and where each came from."""

import hashlib
import json
import os
import posixpath
import re
from contextlib import suppress
from typing import Any

from attrs import frozen

from skillgen.discovery.find import find_skills
from skillgen.errors import Report, SkillgenError, fault, slashed
from skillgen.files.read import entries_of, exists, read_text
from skillgen.files.tree import File, Tree
from skillgen.loader.resources import Bounds, read_resources
from skillgen.manifest import generated_ids
from skillgen.markdown.frontmatter import split
from skillgen.model.skill import SKILL_FILE
from skillgen.project.config import Project
from skillgen.project.folders import output_folders, possible_folders
from skillgen.sources.address import read_address, with_ref

GH, NPX = "gh skill", "npx skills"
# In lock version 1, files are hashed in the order of JavaScript's localeCompare, which starts with these.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


@frozen
class Origin:
    """What another installer recorded of a skill."""

    installer: str
    source: str
    """In our spelling."""
    folder: str | None
    """The skill's folder in the source, if that was recorded."""
    digest: str = ""
    """Of the version that was installed: a git tree's id, or one that `digests_of` gives."""


@frozen
class Installed:
    id: str
    paths: tuple[str, ...]
    """Its folder for each agent. Some may be links to another."""
    origin: Origin | None
    """None for a hand-written skill."""


def installed_skills(project: Project, report: Report) -> list[Installed]:
    """Those that skillgen did not write, in id order. A lock that cannot be read is an error in `report`."""
    paths: dict[str, list[str]] = {}
    ours: set[str] = set()
    for folder in filter(os.path.isdir, _agents_folders(project)):
        ours.update(generated := generated_ids(folder))
        for entry in entries_of(folder):
            if entry.name not in generated and os.path.isfile(os.path.join(entry.path, SKILL_FILE)):
                paths.setdefault(entry.name, []).append(slashed(entry.path))
    locked: dict[str, Origin] = {}
    with report.collecting():
        locked = _read_lock(project) if paths else {}
    # To take over a namesake of one of ours would overwrite ours, and any edit of it.
    return [
        Installed(name, tuple(found), None if name in ours else _origin(found[0], locked.get(name)))
        for name, found in sorted(paths.items())
    ]


def _agents_folders(project: Project) -> list[str]:
    """The usual ones, and any other that the project writes to."""
    # A plain `skills` folder is more likely a pack's sources.
    usual = [
        folder
        for folder, target in possible_folders(project).items()
        if project.is_personal or target.folder.startswith(".")
    ]
    written = output_folders(project.targets(), project, None) if project.config else ()
    return list({os.path.abspath(folder): folder for folder in (*usual, *written)}.values())


def _origin(path: str, locked: Origin | None) -> Origin | None:
    """A lock knows a skill by its name alone, so what gh wrote into the skill itself comes first.

    But a repository may publish a skill that gh once stamped, and then the lock's digest tells.
    """
    stamped = _from_gh_metadata(path)
    if stamped and locked:
        with suppress(SkillgenError):
            if locked.digest in digests_of(files_in(path)):
                return locked
    return stamped or locked


def _read_lock(project: Project) -> dict[str, Origin]:
    """By the name of each skill's folder. gh writes to the personal lock of `npx skills` too."""
    path, known = os.path.join(project.root, "skills-lock.json"), [1, 2]
    if project.is_personal:
        state = os.environ.get("XDG_STATE_HOME")
        folder = f"{state}/skills" if state else os.path.expanduser("~/.agents")
        path, known = os.path.join(folder, ".skill-lock.json"), [3]
    if not exists(path):
        return {}
    try:
        lock = json.loads(read_text(path))
        if lock["version"] not in known:
            read = " and ".join(map(str, known))
            cause = f"this is lock version {lock['version']}, and skillgen reads only {read}"
            raise fault(path, None, cause, "upgrade skillgen, or add each skill with `skillgen add`")
        found = ((name, _npx_origin(name, it, os.path.dirname(path))) for name, it in lock["skills"].items())
        return {_folder_name(name): origin for name, origin in found if origin}
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        cause = f"cannot read this lock: {getattr(error, 'msg', 'it has another form')}"
        raise fault(path, getattr(error, "lineno", None), cause, "restore it from git") from None


def _folder_name(name: str) -> str:
    """Where `npx skills` puts a skill such as `react:components`."""
    return re.sub("[^a-z0-9._]+", "-", name.lower()).strip(".-")


def _npx_origin(name: str, entry: dict[str, Any], base: str) -> Origin | None:
    kind, page = entry["sourceType"], entry.get("skillPath")
    folder = posixpath.dirname(page) if page else None
    recorded = entry.get("computedHash") or entry.get("skillFolderHash") or entry.get("wellKnownDigest")
    digest = str(recorded or "")
    if kind == "local":
        top = os.path.abspath(os.path.join(base, entry["source"]))
        return Origin(NPX, top, _folder_named(name, top) if folder is None else folder, digest)
    address = entry.get("sourceBaseUrl") or entry.get("sourceUrl") or entry["source"]
    if kind in ("github", "gitlab", "git") and "://" in address and not address.startswith("git+"):
        address = f"git+{address}"
    source = None if kind == "node_modules" else _source(address, entry.get("pinnedRef") or entry.get("ref"))
    return Origin(NPX, source, folder, digest) if source else None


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
            return Origin(GH, os.path.dirname(local), os.path.basename(local))
        if repository := noted.get("github-repo"):
            address = (
                f"git+{repository}" if "://" in repository else f"{noted.get('github-owner')}/{repository}"
            )
            # gh follows the newest release or the default branch unless the user pinned a version.
            ref = noted.get("github-pinned") or noted.get("github-ref", "").removeprefix("refs/tags/")
            if source := _source(address, "" if ref.startswith("refs/heads/") else ref):
                return Origin(GH, source, noted.get("github-path"), noted.get("github-tree-sha", ""))
    return None


def _source(address: str, ref: str | None) -> str | None:
    with suppress(SkillgenError):
        source = read_address(address, Report(), may_ask=False).source
        return with_ref(source, ref) if ref else source
    return None


def files_in(folder: str) -> Tree:
    """Read at once, since the folder is about to be replaced. Secrets are left out, as from any skill."""
    report = Report()
    files = read_resources(folder, entries_of(folder), Bounds(os.path.realpath(folder)), report)
    report.raise_errors()
    return {name: File(file.read(), file.executable) for name, file in files.items()}


def is_copied_by_npx(name: str) -> bool:
    *folders, last = name.split("/")
    return last != "metadata.json" and {"__pycache__", "__pypackages__"}.isdisjoint(folders)


def digests_of(files: Tree) -> set[str]:
    """Each digest that `npx skills` may have recorded of these files."""

    def as_javascript_sorts(name: str) -> tuple[list[int], str]:
        ranks = [_PUNCTUATION.find(it) if it in _PUNCTUATION else ord(it) for it in name.lower()]
        return ranks, name.swapcase()

    version_1, version_2 = hashlib.sha256(), hashlib.sha256()
    for name in sorted(files, key=as_javascript_sorts):
        version_1.update(os.fsencode(name) + files[name].read())
    for name in sorted(filter(is_copied_by_npx, files), key=os.fsencode):
        data = files[name].read()
        data = data if b"\0" in data else data.replace(b"\r\n", b"\n")
        version_2.update(b"%s\0%d\0%s" % (os.fsencode(name), len(data), data))
    digests = {version_1.hexdigest(), version_2.hexdigest()}
    if list(files) == [SKILL_FILE]:
        # What a site's index says of a skill that is one file.
        digests.add(f"sha256:{files[SKILL_FILE].digest(exact=True)}")
    return digests
