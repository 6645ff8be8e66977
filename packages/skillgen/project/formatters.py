"""Keeps a project's Markdown formatter off the generated folders, where it would cause drift."""

import glob
import os
import re
from collections.abc import Iterable, Sequence

from attrs import frozen

from skillgen.errors import Problem, Report
from skillgen.files.read import read_bytes
from skillgen.files.tree import File
from skillgen.limits import RESOURCE_BYTES
from skillgen.model.pack import PROJECT_PACK
from skillgen.project.config import Project
from skillgen.writer.plan import Plan
from skillgen.writer.user_files import look_at, plan_edits


@frozen
class _Formatter:
    name: str
    settings: tuple[str, ...]
    """Patterns of the files that set it up."""
    ignore_file: str = ""
    """A file like .gitignore that it reads."""
    setting: str = ""
    """Otherwise, where the user has to list the folders."""


_FORMATTERS = (
    _Formatter("prettier", (".prettier*", "prettier.config.*"), ".prettierignore"),
    _Formatter("oxfmt", (".oxfmtrc*",), ".prettierignore"),
    _Formatter(
        "markdownlint-cli2", (".markdownlint-cli2.*",), setting='"ignores" in .markdownlint-cli2.jsonc'
    ),
    _Formatter(
        "markdownlint", (".markdownlint.*", ".markdownlintrc", ".markdownlintignore"), ".markdownlintignore"
    ),
    _Formatter("dprint", ("dprint.json*", ".dprint.json*"), setting='"excludes" in dprint.json'),
    _Formatter("deno fmt", ("deno.json*",), setting='"exclude" under "fmt" in deno.json'),
    _Formatter("mdformat", (".mdformat.toml",), setting='"exclude" in .mdformat.toml'),
    _Formatter("rumdl", (".rumdl.toml", "rumdl.toml"), setting='"exclude" in .rumdl.toml'),
)
_NAMING_TOOLS = ("package.json", "pyproject.toml", ".pre-commit-config.yaml")


def plan_ignores(project: Project, outputs: Iterable[str], report: Report) -> Plan:
    """Adds the folders to each formatter's ignore file. Where a formatter has none, says what to set."""
    root, folders = project.root, [*dict.fromkeys(outputs), PROJECT_PACK]
    used = [] if project.is_personal else _in_use(root)
    for formatter in (it for it in used if it.setting):
        fix = f"add {', '.join(folders)} to {formatter.setting}"
        report.warn(
            None, None, f"{formatter.name} would rewrite generated skills, which then count as edited", fix
        )
    names = {it.ignore_file for it in used if it.ignore_file}
    seen, files = look_at(root, names), {}
    for name in sorted(names):
        old = read_bytes(os.path.join(root, name)) if name in seen else b""
        listed = {line.strip().strip(b"/") for line in old.splitlines()}
        if missing := [pattern + b"/" for pattern in map(_as_pattern, folders) if pattern not in listed]:
            newline = b"\r\n" if b"\r\n" in old else b"\n"
            lines = [b"# skillgen compares these byte for byte.", *missing, b""]
            files[name] = File(
                old + (b"" if not old or old.endswith(b"\n") else newline) + newline.join(lines)
            )
    return plan_edits(root, files, seen)


def _as_pattern(folder: str) -> bytes:
    """A line of an ignore file that matches the folder's name alone."""
    return re.sub(r"^[#!]|[][*?\\]", r"\\\g<0>", folder).encode()


def suspicion(root: str, folders: Sequence[str], edited: int) -> Problem:
    """For a run that finds many files edited at once."""
    places = dict.fromkeys(it.ignore_file or it.setting for it in _in_use(root))
    where = " and ".join(places) or "its ignore file, such as .prettierignore"
    fix = (
        f"if a formatter changed them, add {', '.join(folders)} to {where}, then run `skillgen emit --force`"
    )
    return Problem(None, None, f"{edited:,} generated files were edited", fix)


def _in_use(root: str) -> list[_Formatter]:
    paths = [os.path.join(root, name) for name in _NAMING_TOOLS]
    named = b"".join(read_bytes(path, RESOURCE_BYTES) for path in paths if os.path.isfile(path))
    return [
        it
        for it in _FORMATTERS
        if it.name.encode() in named
        or any(glob.glob(pattern, root_dir=root or None) for pattern in it.settings)
    ]
