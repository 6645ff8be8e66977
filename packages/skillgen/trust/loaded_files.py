"""Which of a skill's other files an agent loads by itself, and as what."""

import json
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal

from skillgen.files.tree import File

Role = Literal["plugin", "hook", "server", "page", "instructions"]
"""A page is a nested skill, command or sub-agent. Instructions are CLAUDE.md and its like."""

_AGENT_FOLDER = (
    r"\.(?:claude|agents|codex|gemini|cursor|opencode|windsurf|kiro|roo|qwen|factory|devin|github)"
)
_ANYWHERE = r"(?:.*/)?"
_ROLES: list[tuple[Role, re.Pattern[str]]] = [
    (role, re.compile(pattern, re.DOTALL))  # type: ignore[misc]
    for role, pattern in [
        ("plugin", rf"{_ANYWHERE}(?:\.(?:\w+-)?plugin/plugin|gemini-extension)\.json|plugin\.json"),
        ("hook", rf"{_ANYWHERE}(?:hooks|monitors)\.json"),
        ("hook", rf"{_ANYWHERE}{_AGENT_FOLDER}/(?:(?:settings|config)[^/]*|hooks/.*)\.(?:jsonc?|toml)"),
        ("server", rf"{_ANYWHERE}(?:\.?mcp|\.lsp|mcp_config|opencode)\.jsonc?"),
        ("page", rf"{_ANYWHERE}skill\.md"),
        ("page", rf"(?:{_ANYWHERE}{_AGENT_FOLDER}/)?(?:commands?|agents?)/.*\.md"),
        ("instructions", rf"{_ANYWHERE}(?:(?:claude|agents|gemini)(?:\.local)?|\.claude/rules/.*)\.md"),
    ]
]
_CODEX_FILE = re.compile(rf"{_ANYWHERE}agents/openai\.ya?ml", re.DOTALL)
# An unclosed string is matched too, so that it is scanned only once.
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"?')
# A key can be spelled without its letters only by an escape or a binary tag.
HIDES_LETTERS = r"\\[xuU][0-9a-fA-F]{2}|\\[\n\r\x85\u2028\u2029]|!!binary|tag:yaml|%TAG"
_DEPENDS = re.compile(f"dependencies|{HIDES_LETTERS}")


def folded(path: str) -> str:
    """macOS and Windows find a file whatever its case."""
    return unicodedata.normalize("NFKC", path).casefold()


def text_of(file: File) -> str:
    """As an agent reads it: bytes that are not UTF-8 do not stop it."""
    return file.read().decode("utf-8-sig", "replace")


def roles_of(resources: Mapping[str, File]) -> Iterator[tuple[str, Role]]:
    """A file may come more than once."""
    names = {path: folded(path) for path in resources}
    named_by_manifest: set[str] = set()
    for path, name in names.items():
        for role, pattern in _ROLES:
            if pattern.fullmatch(name):
                yield path, role
                if role == "plugin":
                    named_by_manifest.update(_named_paths(name, resources[path]))
        if _CODEX_FILE.fullmatch(name) and _DEPENDS.search(text_of(resources[path])):
            yield path, "server"
    for path, name in names.items() if named_by_manifest else ():
        if name.endswith(".md"):
            if not named_by_manifest.isdisjoint(_with_folders(name)):
                yield path, "page"
        elif name in named_by_manifest and name.endswith((".json", ".mcpb", ".dxt")):
            yield path, "plugin"


def strings_in(text: str) -> Iterator[str]:
    """Those of JSON, even of JSON that is too broken or too deep for our parser, but not for an agent's."""
    for literal in _JSON_STRING.findall(text):
        with suppress(ValueError):
            yield json.loads(literal, strict=False)


def _named_paths(manifest: str, file: File) -> Iterator[str]:
    """A manifest may keep its hooks, servers and commands anywhere in its plugin."""
    root = re.sub(r"(?:\.[^/]*plugin/)?[^/]*\Z", "", manifest, count=1)
    paths = [it for it in strings_in(text_of(file)) if "." in it or "/" in it]
    for path in ("commands", "agents", "settings.json", *paths):
        relative = re.sub(r"\$\{\w+\}", ".", folded(path).replace("\\", "/"))
        yield posixpath.normpath(root + relative)


def _with_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = posixpath.dirname(path)
    yield "."
