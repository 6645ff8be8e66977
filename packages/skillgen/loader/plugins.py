"""Reads a repository's plugin manifests, for where each plugin starts and which skills it lists."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from skillgen.errors import Problem, SkillgenError
from skillgen.files.read import read_text
from skillgen.files.walk import is_within
from skillgen.loader.discovery import is_skill

MANIFESTS = (
    *(f".{agent}-plugin/plugin.json" for agent in ("claude", "codex", "cursor")),
    "plugin.json",
)
_FIRST_NAMES = frozenset(path.partition("/")[0] for path in MANIFESTS)
_MARKETPLACES = (".claude-plugin/marketplace.json", ".github/plugin/marketplace.json")


class Plugins:
    """The plugins at and below `top`. A manifest that cannot be read says nothing, and is in `warnings`."""

    def __init__(self, top: str, bare: Iterable[str] = (), unfetched: Collection[str] = ()) -> None:
        """`bare` are folders that are known to hold no manifest, which saves looking in each skill.

        `unfetched` is as in `Location`.
        """
        self.top = os.path.abspath(top)
        self.warnings: list[Problem] = []
        self._spelled, self._unfetched = top, unfetched
        self._in_marketplace: dict[str, list[list[str]]] = {}
        self._lists: dict[str, list[list[str]]] = {}
        self._listed: dict[str, set[str]] = {}
        """By plugin: the paths that it lists, as typed and as real paths; none unless one is a skill's."""
        self._bare = {os.path.abspath(folder) for folder in bare}
        for name in _MARKETPLACES:
            marketplace = self._read(os.path.join(self.top, name))
            base = _mapping(marketplace.get("metadata")).get("pluginRoot")
            for plugin in map(_mapping, _list(marketplace.get("plugins"))):
                if isinstance(source := plugin.get("source"), str):
                    above = base if isinstance(base, str) and not source.startswith(".") else ""
                    folder = os.path.normpath(os.path.join(self.top, above, source))
                    self._in_marketplace.setdefault(folder, []).append(_skills_of(plugin, folder))

    def root_of(self, skill_folder: str) -> str | None:
        """The nearest folder, from the skill's own upward, that is a plugin."""
        folder = os.path.abspath(skill_folder)
        return self._root_at(folder) if is_within(folder, self.top) else None

    def is_root(self, folder: str) -> bool:
        return bool(self._lists_of(os.path.abspath(folder)))

    def leave_out(self, skill_folder: str) -> bool:
        """Whether the skill's plugin lists skills by path, and not this one."""
        if not (root := self.root_of(skill_folder)):
            return False
        if root not in self._listed:
            typed = {path for listed in self._lists_of(root) for path in listed}
            real = {os.path.realpath(path) for path in typed if is_within(path, self.top)}
            lists_a_skill = any(path in self._unfetched or is_skill(path) for path in real)
            self._listed[root] = typed | real if lists_a_skill else set()
        listed = self._listed[root]
        return bool(listed) and all(
            listed.isdisjoint(_upward(spell(skill_folder))) for spell in (os.path.abspath, os.path.realpath)
        )

    def _root_at(self, folder: str) -> str | None:
        while not self._lists_of(folder):
            if folder == self.top:
                return None
            folder = os.path.dirname(folder)
        return folder

    def _lists_of(self, folder: str) -> list[list[str]]:
        """The `skills` of each manifest that describes the folder."""
        if folder in self._bare:
            return self._in_marketplace.get(folder, [])
        if folder not in self._lists:
            paths = (os.path.join(folder, name) for name in MANIFESTS)
            own = [_skills_of(self._read(path), folder) for path in paths if os.path.isfile(path)]
            self._lists[folder] = own + self._in_marketplace.get(folder, [])
        return self._lists[folder]

    def _read(self, path: str) -> dict[str, Any]:
        try:
            return _mapping(json.loads(read_text(path))) if os.path.isfile(path) else {}
        except (SkillgenError, ValueError, RecursionError) as error:
            shown = os.path.join(self._spelled, os.path.relpath(path, self.top))
            cause = "not valid JSON, so any list of skills in it is not followed"
            self.warnings.append(Problem(shown, getattr(error, "lineno", None), cause))
            return {}


def may_hold_manifest(entries: Iterable[os.DirEntry[str]]) -> bool:
    """`entries` are those of one folder."""
    return any(entry.name.lower() in _FIRST_NAMES for entry in entries)


def _upward(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _skills_of(manifest: dict[str, Any], folder: str) -> list[str]:
    paths = (it for it in _list(manifest.get("skills")) if isinstance(it, str) and it.isprintable())
    return [os.path.normpath(os.path.join(folder, path.removesuffix("SKILL.md"))) for path in paths]
