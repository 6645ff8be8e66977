"""What one folder of a project shows: its files, and the dependencies and scripts that its manifests name."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

from attrs import frozen

from skillgen.errors import Report, SkillgenError, fault, slashed
from skillgen.files.read import decode, is_within, read_bytes
from skillgen.files.secrets import secret_by_name
from skillgen.limits import RESOURCE_BYTES, TEXT_BYTES
from skillgen.loader.data_formats import refuse_deep_toml_keys
from skillgen.yaml.reader import is_null, read_yaml

LOCK_FILES = ("*.lock*", "*-lock.*")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)(?![\w.:+/-])(?:\s*\[[^]]*\])?([^;]*)")
_WORKSPACE_FILES = (".git", "pnpm-workspace.yaml", "go.work")
_WORKSPACE_KEYS = {
    "package.json": "workspaces",
    "Cargo.toml": "workspace",
    "pyproject.toml": "tool.uv.workspace",
}
# The tables in which pnpm, Yarn and Bun keep `catalog` and `catalogs`.
_CATALOG_HOLDERS = (
    ("pnpm-workspace.yaml",),
    (".yarnrc.yml",),
    ("package.json", "workspaces"),
    ("package.json",),
)

_Ranges = Iterator[tuple[str, Any]]


@frozen
class Dependency:
    path: str
    """The file that names it."""
    range: str


class Folder:
    """`path` leads from the project's `root`, with forward slashes. Paths come back in the same form."""

    def __init__(self, root: str, path: str, report: Report, parent: "Folder | None" = None) -> None:
        self.root, self.path, self.report, self.parent = root, path, report, parent
        # Each file is read once, and so is warned of once.
        self.files, self.text, self._parsed = cache(self._files), cache(self._text), cache(self._parse)

    def upwards(self) -> Iterator["Folder"]:
        """This folder, then those above it as far as the top of the repository or workspace."""
        yield self
        if self.parent:
            yield from self.parent.upwards()

    def _files(self, pattern: str) -> list[str]:
        names = glob.glob(pattern, root_dir=os.path.join(self.root, self.path) or None, recursive=True)
        return sorted(slashed(f"{self.path}/{name}").lstrip("/") for name in names)

    def _text(self, path: str) -> str:
        place = os.path.join(self.root, path)
        try:
            self._check_may_be_read(place)
            return decode(read_bytes(place, RESOURCE_BYTES), place)
        except SkillgenError as error:
            self._not_read(error)
            return ""

    def _check_may_be_read(self, place: str) -> None:
        """Anyone's pack may have written the rule, and what it reads goes into files that are committed."""
        top = os.path.realpath(os.path.join(self.root, list(self.upwards())[-1].path))
        real = os.path.realpath(place)
        if not is_within(real, top) or ".git" in real[len(top) :].lower().split(os.sep):
            raise fault(place, None, "it is not among the project's own files")
        if kind := secret_by_name(place) or secret_by_name(real):
            raise fault(place, None, f"it is {kind}")

    def entry(self, path: str, key: str) -> Any:
        """The value at a dotted `key` of a TOML, JSON or YAML file, or None."""
        *tables, last = key.split(".")
        value = _table(self._parsed(path), *tables).get(last)
        return None if is_null(value) else value

    @property
    def has_lock(self) -> bool:
        return any(map(self.files, LOCK_FILES))

    @property
    def is_top(self) -> bool:
        """Whether it is the root of a repository or a workspace."""
        return any(map(self.files, _WORKSPACE_FILES)) or any(
            self.entry(path, key) is not None
            for name, key in _WORKSPACE_KEYS.items()
            for path in self.files(name)
        )

    def dependency(self, name: str) -> Dependency | None:
        found = self._dependencies.get(_folded(name))
        if found and found.range.startswith("catalog:"):
            return Dependency(found.path, self._in_catalog(found.range.removeprefix("catalog:"), name))
        return found

    @cached_property
    def scripts(self) -> dict[str, str]:
        return {
            name: path
            for path in self.files("package.json")
            for name, command in _table(self._parsed(path), "scripts").items()
            # `npm init` writes a test script that only fails.
            if "no test specified" not in str(command)
        }

    @cached_property
    def _dependencies(self) -> dict[str, Dependency]:
        found: dict[str, Dependency] = {}
        for pattern, ranges_in in _READERS.items():
            for path in self.files(pattern):
                for name, wanted in ranges_in(self._parsed(path)):
                    allowed = wanted.get("version") if isinstance(wanted, dict) else wanted
                    allowed = allowed.strip() if isinstance(allowed, str) else ""
                    found.setdefault(_folded(name), Dependency(path, allowed))
        return found

    def _in_catalog(self, catalog: str, name: str) -> str:
        catalog = catalog or "default"
        for folder in self.upwards():
            for file, *keys in _CATALOG_HOLDERS:
                for path in folder.files(file):
                    holder = _table(folder._parsed(path), *keys)
                    unnamed = _table(holder, "catalog") if catalog == "default" else {}
                    if allowed := unnamed.get(name) or _table(holder, "catalogs", catalog).get(name):
                        return str(allowed)
        return ""

    def _parse(self, path: str) -> Any:
        """A number with a point stays text, or 3.10 would become 3.1."""
        text, name, place = self.text(path), path.rpartition("/")[2], os.path.join(self.root, path)
        is_toml = name.endswith(".toml") or name == "Pipfile"
        try:
            if name.endswith((".yaml", ".yml")):
                return read_yaml(text, place, limit=TEXT_BYTES)
            if is_toml:
                refuse_deep_toml_keys(text, place)
            if text and (is_toml or name.endswith(".json")):
                return tomllib.loads(text, parse_float=str) if is_toml else json.loads(text, parse_float=str)
            return text
        except SkillgenError as error:
            self._not_read(error)
        except (ValueError, RecursionError) as error:
            cause = f"not read: not valid {'TOML' if is_toml else 'JSON'}: {getattr(error, 'msg', error)}"
            fix = "check the packs and commands that init chose without it"
            self.report.warn(place, getattr(error, "lineno", None), cause, fix)
        return {}

    def _not_read(self, error: SkillgenError) -> None:
        self.report.warnings += (it._replace(cause=f"not read: {it.cause}") for it in error.problems)


def _folded(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _items_of(*tables: str) -> Callable[[Any], _Ranges]:
    return lambda data: (item for table in tables for item in _table(data, *table.split(".")).items())


def _requirements(lines: Any) -> _Ranges:
    for line in lines.split("\n") if isinstance(lines, str) else lines if isinstance(lines, list) else ():
        if isinstance(line, str) and (match := _REQUIREMENT.match(line)):
            yield match[1], match[2]


def _pyproject(data: Any) -> _Ranges:
    lists = [_table(data, "project").get("dependencies"), _table(data, "tool", "uv").get("dev-dependencies")]
    for keys in (
        ("project", "optional-dependencies"),
        ("dependency-groups",),
        ("tool", "pdm", "dev-dependencies"),
    ):
        lists += _table(data, *keys).values()
    for lines in lists:
        yield from _requirements(lines)
    yield from _items_of("tool.poetry.dependencies", "tool.poetry.dev-dependencies")(data)
    for group in _table(data, "tool", "poetry", "group").values():
        yield from _table(group, "dependencies").items()


_READERS: dict[str, Callable[[Any], _Ranges]] = {
    "package.json": _items_of("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"),
    "pyproject.toml": _pyproject,
    "*requirements*.txt": _requirements,
    "requirements/*.txt": _requirements,
    "Pipfile": _items_of("packages", "dev-packages"),
    "Cargo.toml": _items_of(
        "dependencies", "dev-dependencies", "build-dependencies", "workspace.dependencies"
    ),
    "go.mod": lambda text: iter(re.findall(r"(?m)^(?:require)?[ \t]+(\S+) (v\d\S*)", text)),
}
