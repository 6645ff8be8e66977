"""Which files belong to a skill that stands at the top of a repository."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from skillgen.files.read import JUNK, is_too_long
from skillgen.files.source import Entry, Source
from skillgen.files.tree import Tree, looks_like_text
from skillgen.limits import TEXT_BYTES
from skillgen.loader.resources import SCRIPTS
from skillgen.model.names import is_licence

_OF_A_SKILL = re.compile(r"scripts?|references?|assets|resources|templates?|examples?|agents")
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


def own_entries(
    entries: Sequence[Entry], page: str, files_of: Callable[[Entry], Tree], source: Source
) -> list[Entry]:
    """Those of the repository's top `entries` that the skill needs. `page` is its SKILL.md.

    Tests and CI stay behind. Beside an application, so does all that the skill's own files do not name.
    """
    top = {it.name: it for it in entries if it.name not in JUNK}
    is_application = any(_SHOWS_AN_APPLICATION.fullmatch(name.lower()) for name in top)
    in_page, in_script = cache(partial(_meant_in_page, top, source)), cache(partial(_meant_in_script, top))
    named = _named_in(page, in_page) | {
        name
        for name in top
        if _OF_A_SKILL.fullmatch(name.lower())
        or is_licence(name)
        or not (is_application or _OF_A_REPOSITORY.fullmatch(name))
    }
    kept: set[str] = set()
    while waiting := named - kept:
        kept |= waiting
        for path, file in (it for name in sorted(waiting) for it in files_of(top[name]).items()):
            is_script = path.endswith(SCRIPTS)
            if is_script:
                named.update(filter(_DEPENDENCIES.fullmatch, top))
            # A README speaks of the whole repository.
            is_page = path.endswith(".md") and not os.path.basename(path).lower().startswith("readme")
            if (is_script or is_page) and file.size <= TEXT_BYTES and looks_like_text(data := file.read()):
                named |= _named_in(data.decode(errors="replace"), in_script if is_script else in_page)
    return [top[name] for name in sorted(kept)]


def _named_in(text: str, meant_by: Callable[[str], list[str]]) -> set[str]:
    words = (word for word in set(_WORD.findall(text)) if not is_too_long(word))
    names = {name for word in words for name in meant_by(word)}
    return {name for name in names if not _OF_A_REPOSITORY.fullmatch(name)}


def _meant_in_script(top: dict[str, Entry], word: str) -> list[str]:
    """A script names a module by a bare word, or with a name of that module's after a dot."""
    found: list[str] = []
    for part in _parts(word):
        module = part.partition(".")[0]
        spellings = (part, module, *(module + suffix for suffix in SCRIPTS))
        found += top.keys() & spellings
    return found


def _meant_in_page(top: dict[str, Entry], source: Source, word: str) -> list[str]:
    """Prose must give a real path: its "src/" may be the user's."""
    found, parts = [], _parts(word)
    for start, name in enumerate(parts):
        if name in top:
            inner = [part for part in parts[start + 1 :] if part]
            is_real = bool(inner) and source.kind(os.path.join(top[name].path, *inner)) in ("file", "folder")
            is_vague = _SHOWS_AN_APPLICATION.fullmatch(name.lower()) or (
                top[name].is_dir() and len(parts) == 1
            )
            if is_real or not is_vague:
                found.append(name)
    return found


def _parts(word: str) -> list[str]:
    return [part for part in word.rstrip(".").split("/") if part not in (".", "..")]
