"""Which of a skill's other files can be run, and which an agent loads by itself.

No list of languages is ever complete, so this one lists what is not code. All else is a script.
"""

import json
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal

from skillgen.files.read import with_folders
from skillgen.files.tree import File
from skillgen.model.names import LICENCE_WORDS

_PROSE = "md markdown mdx mdc txt text rst adoc asciidoc org tex bib sty cls bst rtf log license"
_DATA = (
    "json jsonl ndjson jsonc json5 geojson yaml yml toml ini cfg conf properties csv tsv dat data lock"
    " bin sum xml xsd dtd rels plist xcprivacy xcstrings strings po pot srt vtt ics vcf eml diff patch"
    " map snap env pem crt pub asc sig ttl rdf owl proto graphql gql avsc cff fasta fa pdb sdf sarif"
)
_PAGES = "css scss sass less svg html htm mmd mermaid dot puml drawio excalidraw"
_MEDIA = (
    "png jpg jpeg gif webp avif heic bmp ico icns tif tiff psd eps ai ttf otf ttc woff woff2 eot mp3 wav"
    " ogg m4a flac mp4 mov webm glb gltf stl pdf doc docx dotx xls xlsx ppt pptx potx odt ods odp epub"
    " db sqlite sqlite3 parquet npy npz"
)
_NOT_CODE = frozenset(f"{_PROSE} {_DATA} {_PAGES} {_MEDIA}".split())

_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\0asm", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe", b"MZ\x90")
# Build tools run the commands in these.
_RECIPES = re.compile(
    r"package\.json|deno\.jsonc?|composer\.json|cmakelists\.txt|pyproject\.toml|tox\.ini|pom\.xml|build\.xml"
    r"|\.?mise\.toml|(?:taskfile|action|\.pre-commit-config|(?:docker-)?compose)\.ya?ml"
)
_NOTES = re.compile(
    rf"(?:{LICENCE_WORDS}|readme|change(?:s|log)|authors|contributors|codeowners|version|todo|patents)"
    # A dot may stand in a number, as in LICENSE-GPL-3.0. Before a word it starts a suffix: version_bump.py.
    r"(?:[-_](?:[\w-]|\.[0-9])*)?|py\.typed|go\.mod"
    r"|\.(?:\w*ignore|\w*keep|git\w+|editorconfig|nojekyll|(?:prettier|eslint|nvm|npm)rc|\w+-versions?|env\b.*)"
)
_COPY_OF = re.compile(r"(?:\.(?:example|sample|template|tmpl|tpl|dist|in|j2|jinja2?|hbs|mustache))+\Z")
_SCRIPT_IN_PAGE = re.compile(rb"(?i)<script\b")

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


def is_script(path: str, file: File) -> bool:
    """By name and content where they tell, since Windows has no exec bit and a lock is shared."""
    name = _COPY_OF.sub("", posixpath.basename(path).lower())
    suffix = posixpath.splitext(name)[1][1:]
    if file.executable or _RECIPES.fullmatch(name):
        return True
    if next(iter(file.chunks()), b"").startswith(_PROGRAM_STARTS):
        return True
    if suffix in ("html", "htm", "svg"):
        return bool(_SCRIPT_IN_PAGE.search(file.read()))
    return not (suffix in _NOT_CODE or _NOTES.fullmatch(name))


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
            if not named_by_manifest.isdisjoint(with_folders([name])):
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
