"""What one folder of a project shows: its files, and the dependencies and scripts that its manifests name."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from skillgen.errors import Report, SkillgenError
from skillgen.files.read import decode, read_bytes
from skillgen.limits import RESOURCE_BYTES

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)(?![\w.:+/-])")


class Folder:
    """`path` is below the project's `root`, with forward slashes. Paths come back in the same form."""

    def __init__(self, root: str, path: str, report: Report) -> None:
        self.root, self.path, self.report = root, path, report
        self.texts: dict[str, str] = {}

    def files(self, pattern: str) -> list[str]:
        names = glob.glob(pattern, root_dir=os.path.join(self.root, self.path) or None, recursive=True)
        return sorted(f"{self.path}/{name}".lstrip("/").replace(os.sep, "/") for name in names)

    def text(self, path: str) -> str:
        if path not in self.texts:
            self.texts[path], place = "", os.path.join(self.root, path)
            try:
                self.texts[path] = decode(read_bytes(place, RESOURCE_BYTES), place)
            except SkillgenError as error:
                self.report.warnings += (it._replace(cause=f"not read: {it.cause}") for it in error.problems)
        return self.texts[path]

    @cached_property
    def dependencies(self) -> dict[str, str]:
        """Each by its folded name, with the file that names it."""
        found: dict[str, str] = {}
        for pattern, names_in in _READERS.items():
            for path in self.files(pattern):
                for name in names_in(self._parsed(path)):
                    found.setdefault(folded(name), path)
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

    def _parsed(self, path: str) -> Any:
        text, name = self.text(path), path.rpartition("/")[2]
        is_toml = name.endswith(".toml") or name == "Pipfile"
        if not (text and (is_toml or name.endswith(".json"))):
            return text
        try:
            return tomllib.loads(text) if is_toml else json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = f"not read: not valid {'TOML' if is_toml else 'JSON'}: {getattr(error, 'msg', error)}"
            fix = "check the packs and commands that init chose without it"
            self.report.warn(os.path.join(self.root, path), getattr(error, "lineno", None), cause, fix)
            return {}


def folded(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _keys_of(*tables: str) -> Callable[[Any], Iterator[str]]:
    return lambda data: (name for table in tables for name in _table(data, *table.split(".")))


def _requirements(lines: Any) -> Iterator[str]:
    for line in lines.split("\n") if isinstance(lines, str) else lines if isinstance(lines, list) else ():
        if isinstance(line, str) and (match := _REQUIREMENT.match(line)):
            yield match[1]


def _pyproject(data: Any) -> Iterator[str]:
    lists = [_table(data, "project").get("dependencies"), _table(data, "tool", "uv").get("dev-dependencies")]
    for keys in (
        ("project", "optional-dependencies"),
        ("dependency-groups",),
        ("tool", "pdm", "dev-dependencies"),
    ):
        lists += _table(data, *keys).values()
    for lines in lists:
        yield from _requirements(lines)
    yield from _keys_of("tool.poetry.dependencies", "tool.poetry.dev-dependencies")(data)
    for group in _table(data, "tool", "poetry", "group").values():
        yield from _table(group, "dependencies")


_READERS: dict[str, Callable[[Any], Iterator[str]]] = {
    "package.json": _keys_of("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"),
    "pyproject.toml": _pyproject,
    "*requirements*.txt": _requirements,
    "requirements/*.txt": _requirements,
    "Pipfile": _keys_of("packages", "dev-packages"),
    "Cargo.toml": _keys_of(
        "dependencies", "dev-dependencies", "build-dependencies", "workspace.dependencies"
    ),
    "go.mod": lambda text: iter(re.findall(r"(?m)^(?:require)?[ \t]+(\S+) v\d", text)),
}
