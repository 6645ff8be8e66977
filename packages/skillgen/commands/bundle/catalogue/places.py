"""Where each file of a skill is shown, and so where a link to it leads."""

import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Mapping

from attrs import frozen

from skillgen.files.tree import File, Tree, looks_like_text
from skillgen.model.names import make_id
from skillgen.model.skill import SKILL_FILE

# Not SVG, which runs its scripts when it is opened. It is shown as text.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_OWN_FOLDER = re.compile(r"\A(?:\$\{CLAUDE_SKILL_DIR\}|\{baseDir\})/")


@frozen
class Places:
    """Those of one skill. Every address is a name in the one folder that holds all pages."""

    files: Mapping[str, str]
    """The address of each file that can be shown, by its path in the skill."""
    in_list_only: frozenset[str]
    """Folders, and files that are neither text nor a picture."""


def places_of(skill_id: str, files: Tree) -> Places:
    """An author's own file names are not used: hosts hide, run or refuse some of them."""
    names = {path: make_id(path) for path in files}
    uses = Counter(names.values())
    addresses, others = {SKILL_FILE: f"{skill_id}.html"}, set()
    for path, name in names.items():
        if not name or uses[name] > 1:
            name = f"{name}--{hashlib.sha256(path.encode()).hexdigest()[:12]}"
        # No id has two hyphens in a row, so these names are never another skill's.
        if is_picture(path):
            addresses[path] = f"{skill_id}--{name}{posixpath.splitext(path)[1].lower()}"
        elif _is_text(files[path]):
            addresses.setdefault(path, f"{skill_id}--{name}.html")
        else:
            others.add(path)
        while path := posixpath.dirname(path):
            others.add(path)
    return Places(addresses, frozenset(others))


def is_picture(path: str) -> bool:
    return path.lower().endswith(_PICTURES)


@frozen
class Links:
    """Follows paths from one file of one skill."""

    site: Mapping[str, Places]
    skill_id: str
    path: str

    def address_of(self, target: str) -> str | None:
        """Authors write paths from the file's folder and from the skill's, so both are tried."""
        from_root = _OWN_FOLDER.sub("", target)
        folders = [posixpath.dirname(self.path), ""] if from_root == target else [""]
        for folder in folders:
            whole = posixpath.normpath(posixpath.join(self.skill_id, folder, from_root))
            skill_id, _, path = whole.partition("/")
            if places := self.site.get(skill_id):
                if address := places.files.get(path or SKILL_FILE):
                    return address
                if path in places.in_list_only:
                    return f"{places.files[SKILL_FILE]}#files"
        return None


def _is_text(file: File) -> bool:
    return looks_like_text(next(iter(file.chunks()), b""))
