"""Reads a repository's plugin manifests, for where each plugin starts and which skills it lists."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from skillgen.errors import Problem, SkillgenError
from skillgen.files.read import is_within, read_text
from skillgen.loader.discovery import is_skill

MANIFESTS = (
    *(f".{agent}-plugin/plugin.json" for agent in ("claude", "codex", "cursor")),
    "plugin.json",
)
_FIRST_NAMES = frozenset(path.partition("/")[0] for path in MANIFESTS)
_MARKETPLACES = (".claude-plugin/marketplace.json", ".github/plugin/marketplace.json")


class Plugins:
    """The plugins at and below `top`. A manifest that cannot be read says nothing, and is in `warnings`."""

    def __init__(self, top: str, bare: Collection[str] = (), unfetched: Collection[str] = ()) -> None:
        """`bare` are the paths from `top` of skills that hold no manifest, which saves looking in each.

        `unfetched` is as in `Location`.
        """
        self.top = os.path.abspath(top)
        self.warnings: list[Problem] = []
        self._spelled, self._unfetched = top, unfetched
        self._in_marketplace: dict[str, list[list[str]]] = {}
        self._lists: dict[str, list[list[str]]] = {}
        self._listed: dict[str, set[str]] = {}
        """By plugin: the paths that it lists, as typed and as real paths; none unless one is a skill's."""
        self._roots: dict[str, str | None] = {}
        self._bare, self._prefix = bare, os.path.join(self.top, "")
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
        return self._root_at(os.path.abspath(skill_folder))

    def is_root(self, folder: str) -> bool:
        return bool(self._lists_of(os.path.abspath(folder)))

    def leave_out(self, path: str) -> bool:
        """Whether the plugin of the skill at that path from `top` lists skills by path, and not this one."""
        folder = self.top if path == "." else self._prefix + path.replace("/", os.sep)
        is_no_plugin = path in self._bare and folder != self.top and folder not in self._in_marketplace
        if not (root := self._root_at(os.path.dirname(folder) if is_no_plugin else folder)):
            return False
        if root not in self._listed:
            typed = {path for listed in self._lists_of(root) for path in listed}
            real = {os.path.realpath(path) for path in typed if is_within(path, self.top)}
            lists_a_skill = any(path in self._unfetched or is_skill(path) for path in real)
            self._listed[root] = typed | real if lists_a_skill else set()
        listed = self._listed[root]
        return bool(listed) and all(
            listed.isdisjoint(_upward(it)) for it in (folder, os.path.realpath(folder))
        )

    def _root_at(self, start: str) -> str | None:
        if start not in self._roots:
            inside = (folder for folder in _upward(start) if is_within(folder, self.top))
            self._roots[start] = next(filter(self._lists_of, inside), None)
        return self._roots[start]

    def _lists_of(self, folder: str) -> list[list[str]]:
        """The `skills` of each manifest that describes the folder."""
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
