"""Tells the user's edits of an installed skill from what its source has changed since."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.read import decode, entries_of
from skillgen.files.tree import File, Tree
from skillgen.loader.resources import Bounds, read_resources
from skillgen.markdown.frontmatter import split
from skillgen.model.skill import SKILL_FILE
from skillgen.move_in.installed import TRACKING_KEYS, Installed, Origin
from skillgen.project.config import folders_above
from skillgen.sources.objects import History
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote

# `npx skills` hashes files in the order of JavaScript's localeCompare, which starts with these.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_NOT_COPIED = "metadata.json"
_TRACKING_LINE = re.compile(rf"(?m)^ +(?:{'|'.join(TRACKING_KEYS)})[\w-]*: .*\n")


class EditFinder:
    """`scratch` is a folder for the repositories that it fetches."""

    def __init__(self, scratch: str, report: Report) -> None:
        self.scratch, self.report = scratch, report
        self.histories: dict[str, History] = {}

    def versions(self, skill: Installed, origin: Origin) -> tuple[Tree, Tree]:
        """The skill as it was installed, and as the user has it now."""
        mine, *others = (_files_in(path) for path in dict.fromkeys(map(os.path.realpath, skill.paths)))
        if any(differing_lines(mine, other) for other in others):
            raise fault(skill.paths[0], None, "its copies for different agents differ", "make them agree")
        if _npx_digest(mine) == origin.digest:
            return mine, mine
        candidates = []
        for tree_id, files in self._of_source(origin):
            if SKILL_FILE in files:
                pair = files, _as_spelled_in(files, mine, skill.paths[0])
                if origin.digest in (tree_id, _npx_digest(files)):
                    return pair
                # With a digest, equal text proves nothing: the user may have undone upstream's change.
                if not origin.digest and not differing_lines(*pair):
                    return pair
                candidates.append(pair)
        if not candidates:
            cause = "it may have been edited, and the version that was installed cannot be found"
            raise fault(skill.paths[0], None, cause, "add its source yourself, then run `skillgen adopt`")
        nearest = min(candidates, key=lambda pair: differing_lines(*pair))
        if differing_lines(*nearest):
            cause = "nothing says which version was installed, so it is compared with the most similar one"
            self.report.warn(skill.paths[0], None, cause, "check that its overlay holds only your edits")
        return nearest

    def _of_source(self, origin: Origin) -> Iterator[tuple[str | None, Tree]]:
        """The versions that the source has held, the newest first."""
        if is_remote(origin.source):
            if origin.folder is not None and parse_remote(origin.source).kind == "git":
                yield from self._history(origin.source).versions(origin.folder)
            return
        if not os.path.isdir(folder := os.path.normpath(os.path.join(origin.source, origin.folder or ""))):
            return
        yield None, _files_in(folder)
        *_, top = folders_above(folder)
        if os.path.exists(os.path.join(top, ".git")):
            inside = "/".join(Path(folder).relative_to(top).parts)
            with suppress(SkillgenError):
                yield from self._history(f"git+{Path(top).as_uri()}").versions(inside)

    def _history(self, source: str) -> History:
        if source not in self.histories:
            self.histories[source] = History(parse_remote(source), tempfile.mkdtemp(dir=self.scratch))
        return self.histories[source]


def differing_lines(one: Tree, other: Tree) -> int:
    def lines(tree: Tree, name: str) -> list[str]:
        return tree[name].read().decode("latin-1").replace("\r\n", "\n").split("\n") if name in tree else []

    return sum(
        line.startswith(("+", "-"))
        for name in {*one, *other}
        for line in [*unified_diff(lines(one, name), lines(other, name), n=0)][2:]
    )


def _files_in(folder: str) -> Tree:
    """Read at once, since the folder is about to be replaced. Secrets are left out, as from any skill."""
    files = read_resources(folder, entries_of(folder), Bounds(os.path.realpath(folder)), Report())
    return {name: File(file.read(), file.executable) for name, file in files.items()}


def _npx_digest(files: Tree) -> str:
    def order(name: str) -> tuple[list[int], str]:
        ranks = [_PUNCTUATION.find(it) if it in _PUNCTUATION else ord(it) for it in name.lower()]
        return ranks, name.swapcase()

    return hashlib.sha256(
        b"".join(it.encode() + files[it].read() for it in sorted(files, key=order))
    ).hexdigest()


def _as_spelled_in(original: Tree, installed: Tree, path: str) -> Tree:
    """The installed files, without what the installer did to them: gh rewrites the frontmatter."""
    files = {name: file for name, file in original.items() if name.endswith(_NOT_COPIED)} | installed
    old, new = (split(decode(tree[SKILL_FILE].read(), path), path) for tree in (original, installed))
    head = str(new.head)
    if _TRACKING_LINE.search(head):
        head = re.sub(r"(?m)^metadata:\n(?! )", "", _TRACKING_LINE.sub("", head))
        if _without_spelling(split(head, path).head.values) == _without_spelling(old.head.values):
            head = str(old.head)
        margin = old.body[: len(old.body) - len(old.body.lstrip("\n"))]
        body = old.body if new.body.strip("\n") == old.body.strip("\n") else margin + new.body.lstrip("\n")
        files[SKILL_FILE] = File((head + body).encode())
    return files


def _without_spelling(value: object) -> object:
    """gh writes `1.0` back as `1`, and leaves out the line break that ends a block."""
    if isinstance(value, dict):
        return {key: _without_spelling(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_spelling(item) for item in value]
    with suppress(ValueError):
        return str(float(str(value)))
    return str(value).strip()
