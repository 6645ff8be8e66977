"""Which files belong to a skill that stands at the top of a repository."""

import os
import re
from collections.abc import Callable, Sequence

from skillgen.files.tree import Tree, looks_like_text
from skillgen.files.walk import JUNK
from skillgen.limits import TEXT_BYTES
from skillgen.loader.texts import SCRIPTS

_OF_A_SKILL = re.compile(
    r"scripts?|references?|assets|resources|templates?|examples?|agents|(?:licen[cs]e|notice|copying)\b.*"
)
_OF_A_REPOSITORY = re.compile(
    r"\.(?:git.*|circleci|travis\.yml|buildkite|husky|pre-commit.*|devcontainer|vscode|idea|[\w-]+-plugin)"
    r"|tests?|__tests__|e2e|fixtures"
)
_SHOWS_AN_APPLICATION = re.compile(
    r"src|apps?|cmd|packages|crates|package\.json|go\.mod|cargo\.toml|pyproject\.toml|pom\.xml|gemfile"
    r"|build\.gradle(?:\.kts)?|composer\.json|cmakelists\.txt|package\.swift"
)
_DEPENDENCIES = re.compile(r"package(?:-lock)?\.json|requirements.*\.txt|pyproject\.toml|uv\.lock")
_WORD = re.compile(r"[\w.-]+(?:/[\w.-]*)*")

Entry = os.DirEntry[str]


def own_entries(entries: Sequence[Entry], page: str, files_of: Callable[[Entry], Tree]) -> list[Entry]:
    """Those of the repository's top `entries` that the skill needs. `page` is its SKILL.md.

    Tests and CI stay behind. Beside an application, so does all that the skill's own files do not name.
    """
    waiting = {it.name: it for it in entries if it.name not in JUNK}
    is_application = any(_SHOWS_AN_APPLICATION.fullmatch(name.lower()) for name in waiting)
    kept: list[Entry] = []
    named = _named_in(page, False, waiting) | {
        name
        for name in waiting
        if _OF_A_SKILL.fullmatch(name.lower()) or not (is_application or _OF_A_REPOSITORY.fullmatch(name))
    }
    while named:
        if not (entry := waiting.pop(named.pop(), None)):
            continue
        kept.append(entry)
        for path, file in files_of(entry).items():
            is_script = path.endswith(SCRIPTS)
            if is_script:
                named.update(filter(_DEPENDENCIES.fullmatch, waiting))
            # A README speaks of the whole repository.
            is_page = path.endswith(".md") and not os.path.basename(path).lower().startswith("readme")
            if (is_script or is_page) and file.size <= TEXT_BYTES and looks_like_text(data := file.read()):
                named |= _named_in(data.decode(errors="replace"), is_script, waiting)
    return sorted(kept, key=lambda entry: entry.name)


def _named_in(text: str, is_script: bool, entries: dict[str, Entry]) -> set[str]:
    """A script names a module by a bare word. Prose must give a real path: its "src/" may be the user's."""
    stems = {os.path.splitext(name)[0]: name for name in entries if is_script and name.endswith(SCRIPTS)}
    found = set()
    for word in set(_WORD.findall(text)):
        parts = [part for part in word.rstrip(".").split("/") if part not in (".", "..")]
        for start, name in enumerate(parts):
            module = name.partition(".")[0] if is_script else name
            name = name if name in entries else stems.get(module, module)
            if name not in entries or _OF_A_REPOSITORY.fullmatch(name):
                continue
            inner = [part for part in parts[start + 1 :] if part]
            is_common = bool(_SHOWS_AN_APPLICATION.fullmatch(name.lower()))
            is_real = bool(inner) and os.path.exists(os.path.join(entries[name].path, *inner))
            if is_script or is_real or not (is_common or (entries[name].is_dir() and len(parts) == 1)):
                found.add(name)
    return found
