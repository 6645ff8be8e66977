"""Finds the version of a skill that was installed, by the digest that its installer recorded.

It never guesses: a wrong version would take upstream's changes for the user's, or undo the user's.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import SkillgenError, fault
from skillgen.files.read import decode
from skillgen.files.tree import Tree
from skillgen.markdown.frontmatter import split
from skillgen.model.skill import SKILL_FILE
from skillgen.move_in.installed import GH, Installed, Origin, digests_of, files_in, is_copied_by_npx
from skillgen.project.config import folders_above
from skillgen.sources.locate import Session
from skillgen.sources.objects import History
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote
from skillgen.yaml.reader import Plain

_STAMP = re.compile(r"(?m)^ +(?:github-(?:owner|path|pinned|ref|repo|sha|tree-sha)|local-path): .*\n")
"""A line that `gh skill` adds under `metadata`."""


class Versions(NamedTuple):
    base: Tree
    """The skill as its source had it, when it was installed."""
    mine: Tree
    """That with the user's edits, and without what the installer did to it."""


class VersionFinder:
    """`scratch` is a folder for the repositories that it fetches. Archives and sites go through `session`."""

    def __init__(self, scratch: str, session: Session) -> None:
        self.scratch, self.session = scratch, session
        self.histories: dict[str, History] = {}

    def versions(self, skill: Installed, origin: Origin) -> Versions:
        path = skill.paths[0]
        mine, *others = map(files_in, dict.fromkeys(map(os.path.realpath, skill.paths)))
        if SKILL_FILE not in mine:
            raise fault(path, None, f"its {SKILL_FILE} cannot be read", "make it a plain file")
        if not all(_same_bytes(mine, other) for other in others):
            raise fault(path, None, "its copies for different agents differ", "make them agree")
        is_unedited = origin.digest in digests_of(mine)
        # No digest covers the exec bit, so only the source can tell who set one.
        if is_unedited and not any(file.executable for file in mine.values()):
            return Versions(mine, mine)
        today = None
        for tree_id, files in self._of_source(skill, origin):
            if SKILL_FILE in files:
                today = today or files
                if not origin.digest:
                    break
                if origin.digest == tree_id or origin.digest in digests_of(files):
                    return _checked(_without_installers_changes(files, mine, origin, path), skill, origin)
        if is_unedited:
            return Versions(mine, mine)
        # To equal an older version proves nothing, since the user may have undone upstream's change.
        if today and _same_bytes(*(found := _without_installers_changes(today, mine, origin, path))):
            return found
        cause = "it differs from its source, and the version that was installed cannot be found"
        raise fault(path, None, cause, by_hand(skill, origin))

    def _of_source(self, skill: Installed, origin: Origin) -> Iterator[tuple[str | None, Tree]]:
        """The versions that the source has held, the newest first, each perhaps with its id in git."""
        if not is_remote(origin.source):
            yield from self._of_folder(os.path.normpath(os.path.join(origin.source, origin.folder or "")))
        elif parse_remote(origin.source).kind != "git":
            top = self.session.locate(origin.source, "", None).folder
            inside = f"skills/{skill.id}" if origin.folder is None else origin.folder
            if os.path.isdir(folder := os.path.join(top, inside)):
                yield None, files_in(folder)
        elif origin.folder is not None:
            yield from self._history(origin.source).versions(origin.folder)

    def _of_folder(self, folder: str) -> Iterator[tuple[str | None, Tree]]:
        if not os.path.isdir(folder):
            return
        yield None, files_in(folder)
        *_, top = folders_above(folder)
        if os.path.exists(os.path.join(top, ".git")):
            inside = "/".join(Path(folder).relative_to(top).parts)
            with suppress(SkillgenError):
                yield from self._history(f"git+{Path(top).as_uri()}").versions(inside)

    def _history(self, source: str) -> History:
        if source not in self.histories:
            self.histories[source] = History(parse_remote(source), tempfile.mkdtemp(dir=self.scratch))
        return self.histories[source]


def by_hand(skill: Installed, origin: Origin) -> str:
    """The fix for a skill that only the user can take over."""
    links = " and ".join(filter(os.path.islink, skill.paths))
    first = f"delete the link {links}, and " if links else ""
    return (
        f"{first}run `skillgen add {origin.source} --skill {origin.folder or skill.id}`; "
        f"then keep your copy with `skillgen settle --mine {skill.id}`, "
        f"or replace it with `skillgen emit --force --skill {skill.id}`"
    )


def _checked(found: Versions, skill: Installed, origin: Origin) -> Versions:
    """A lock outlives its skills, and the personal one names those of other projects too."""
    if origin.installer != GH:
        base, mine = (_lines_of_body(files, skill.paths[0]) for files in found)
        if 2 * len(base & mine) < len(base):
            cause = f"it lacks most lines of the skill in {origin.source}, so it may be one that you wrote"
            raise fault(skill.paths[0], None, cause, f"if it is that skill, {by_hand(skill, origin)}")
    return found


def _lines_of_body(files: Tree, path: str) -> set[str]:
    body = split(decode(files[SKILL_FILE].read(), path), path).body
    return {line.strip() for line in body.split("\n")} - {""}


def _same_bytes(one: Tree, other: Tree) -> bool:
    return one.keys() == other.keys() and all(one[name].digest() == other[name].digest() for name in one)


def _without_installers_changes(base: Tree, installed: Tree, origin: Origin, path: str) -> Versions:
    """`npx skills` leaves some files out, gh rewrites each SKILL.md, and either may lose an exec bit."""
    mine = dict(installed)
    for name, original in base.items():
        if name not in mine:
            if origin.installer != GH and not is_copied_by_npx(name):
                mine[name] = original
            continue
        if original.executable:
            mine[name] = evolve(mine[name], executable=True)
        if origin.installer == GH and os.path.basename(name) == SKILL_FILE:
            place = f"{path}/{name}"
            page = _unstamped(decode(original.read(), place), decode(mine[name].read(), place), place)
            mine[name] = original if page is None else evolve(mine[name], data=page.encode())
    return Versions(base, mine)


def _unstamped(original: str, installed: str, path: str) -> str | None:
    """The installed page, spelled as the original is where they say the same. None if they do throughout."""
    old, new = split(original, path), split(installed, path)
    head = _without_stamps(str(new.head))
    was, now = (split(text, path).head.values for text in (_without_stamps(str(old.head)), head))
    if _without_spelling(was) == _without_spelling(now):
        head = str(old.head)
    margin = old.body[: len(old.body) - len(old.body.lstrip("\n"))]
    body = old.body if new.body.strip("\n") == old.body.strip("\n") else margin + new.body.lstrip("\n")
    return None if head + body == original else head + body


def _without_stamps(head: str) -> str:
    return re.sub(r"(?m)^metadata:\n(?! )", "", _STAMP.sub("", head))


def _without_spelling(value: object) -> object:
    """gh writes an unquoted `1.0` back as `1`, and leaves out the line break that ends a block."""
    if isinstance(value, dict):
        return {key: _without_spelling(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_spelling(item) for item in value]
    if isinstance(value, Plain) and re.fullmatch(r"-?[0-9]+\.[0-9]+", value):
        return value.rstrip("0").rstrip(".")
    return str(value).rstrip("\n")
