"""The outline of a commit: the files by which its skills and packs are found and chosen."""

import posixpath
import re
from typing import NamedTuple

from skillgen.model.pack import PACK_FILE
from skillgen.model.skill import SKILL_FILE
from skillgen.sources.commit_paths import CommitPaths

_DESCRIBES = re.compile(
    r"(?:skill\.md.*|pack\.ya?ml|pyvenv\.cfg|\.skillgen-\w+\.json|plugin\.json|marketplace\.json)",
    re.IGNORECASE | re.DOTALL,
)
_IN_A_PLUGIN_FOLDER = re.compile(r"(?:\A|/)\.[\w-]+-plugin/[^/]+\.json\Z", re.IGNORECASE)
_LICENCE = re.compile(r"(?:un)?licen[cs]e|copying|notice", re.IGNORECASE)
_MAY_BE_A_PAGE = re.compile(r"(?!SKILL\.)(?i:skill\.md)")
_PACK_PARTS = ("overlays", "edits", "partials", "data")


class Outline(NamedTuple):
    files: set[str]
    """What must be on disk before the search for skills starts, links included."""
    pages: set[str]
    """Each SKILL.md that the search needs only to know of, and that can wait until it is read."""
    pack_parts: set[str]
    """The overlays, partials and data of its packs."""


def outline_of(folder: str, paths: CommitPaths) -> Outline:
    found = paths.reached([folder], _describes)
    packs = {posixpath.dirname(name) for name in found if posixpath.basename(name) == PACK_FILE}
    packs = packs & {folder} or packs
    licences = [
        name
        for top in {"", folder, posixpath.dirname(folder), *packs}
        for name in paths.below(top)
        if _is_licence(name, f"{top}/".lstrip("/"))
    ]
    # A skill.md in small letters may be a mere page, which the loader tells by its having neighbours.
    doubtful = [name for name in found if _MAY_BE_A_PAGE.fullmatch(name.rpartition("/")[2])]
    neighbours = [name for page in doubtful for name in paths.below(posixpath.dirname(page))[:2]]
    found |= paths.reached([*licences, *neighbours])
    # The loader checks on disk where the skills of a pack lie, and where each link leads.
    links = {name for name in found if paths.listing[name][0] == "link"}
    needed = links | {paths.follow(link)[0] for link in links}
    pages = {
        name
        for name in found - needed
        if not packs and name.endswith(f"/{SKILL_FILE}") and paths.listing[name][0] != "submodule"
    }
    parts = paths.reached(posixpath.join(pack, part) for pack in packs for part in _PACK_PARTS)
    return Outline(found - pages, pages, parts)


def _describes(path: str) -> bool:
    if _DESCRIBES.fullmatch(name := path.rpartition("/")[2]):
        return True
    return name.lower().endswith(".json") and _IN_A_PLUGIN_FOLDER.search(path) is not None


def _is_licence(path: str, folder: str) -> bool:
    """Whether it is a licence file of the folder itself, whose name ends in a slash."""
    return bool(_LICENCE.match(name := path[len(folder) :])) and "/" not in name
