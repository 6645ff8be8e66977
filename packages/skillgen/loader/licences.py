"""The licence and notice files of a source, and the terms that they give a skill."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from attrs import evolve

from skillgen.errors import Report, SkillgenError
from skillgen.files.read import is_within
from skillgen.files.source import DISK, Entry, Source
from skillgen.files.tree import Tree
from skillgen.loader.resources import Bounds, measured, read_resources
from skillgen.manifest import NOTICES
from skillgen.model.names import unportable
from skillgen.model.pack import Draft, Pack

OWN_TERMS = "own terms"

_TEXT = r"(?:[-_]\w[\w-]*|\.[0-9]+|\.[A-Z]+)*(?i:\.md|\.markdown|\.txt|\.rst)?"
_LICENCE = re.compile(rf"(?i:(?:mit[-_]|un)?licen[cs]es?|copying){_TEXT}")
_NOTICE = re.compile(rf"(?i:(?:third[-_]?party[-_]?)?(?:notices?|licen[cs]es)|copyright|patents){_TEXT}")
_REUSE_FOLDER = "LICENSES"

_PHRASES = {
    "AGPL-3.0": "gnu affero general public license version 3",
    "LGPL-3.0": "gnu lesser general public license version 3",
    "LGPL-2.1": "gnu lesser general public license version 2 1",
    "GPL-3.0": "gnu general public license version 3",
    "GPL-2.0": "gnu general public license version 2",
    "MPL-2.0": "mozilla public license version 2 0",
    "Apache-2.0": "apache license version 2 0",
    "CC-BY-NC-SA-4.0": "attribution noncommercial sharealike 4 0",
    "CC-BY-NC-4.0": "attribution noncommercial 4 0",
    "CC-BY-SA-4.0": "attribution sharealike 4 0",
    "CC-BY-4.0": "attribution 4 0 international",
    "CC0-1.0": "cc0 1 0",
    "Unlicense": "free and unencumbered software released into the public domain",
    "MIT": "permission is hereby granted free of charge to any person",
    "ISC": "distribute this software for any purpose with or without fee is hereby granted provided",
    "BSD-2-Clause": "redistribution and use in source and binary forms",
}
"""What stands near the top of each licence's text. The first that a file has is the one that it gives."""
_TOP_CHARS = 1500
_NARROWED = re.compile("commons clause|business source license|functional source license|elastic license")
_POINTS_TO_A_FILE = re.compile(r"(?i)^licen[cs]e$|\blicen[cs]e\.\w|\b(?:see|in) (?:the )?licen[cs]e\b")


class Licence(NamedTuple):
    name: str
    """As declared, or a well-known text's SPDX id, or OWN_TERMS for any other text. Empty if none."""
    origin: Literal["declared", "skill", "source", ""] = ""
    """Whether a `license` field gives it, a file in the skill, or a file above the skill."""
    path: str = ""
    """Of that file."""


def licence_of(pack: Pack, draft: Draft) -> Licence:
    declared = draft.head.values.get("license")
    location, of_pack = pack.location, pack.file.license if pack.file else ""
    found = licence_in(
        os.path.dirname(draft.path), declared, location.root or location.folder, location.source
    )
    return Licence(of_pack, "declared") if of_pack and found.origin in ("source", "") else found


def licence_in(folder: str, declared: object = None, top: str = "", source: Source = DISK) -> Licence:
    """For a skill's folder and its `license` field. Files count from there up to `top`, nearest first."""
    text = " ".join(declared.split()) if isinstance(declared, str) else ""
    if text and not _POINTS_TO_A_FILE.search(text):
        return Licence(text, "declared")
    boundary = source.real(top or folder)
    for place in _up_to(folder, top or folder):
        names = {}
        for entry in filter(lambda it: _LICENCE.fullmatch(it.name), source.entries(place)):
            if source.kind(entry.path) == "file" and is_within(source.real(entry.path), boundary):
                with suppress(SkillgenError):
                    names[entry.path] = _name_of(source.read_bytes(entry.path).decode(errors="replace"))
        if names:
            name = ", ".join(dict.fromkeys(names.values()))
            return Licence(name, "skill" if place == folder else "source", next(iter(names)))
    return Licence(text, "declared") if text else Licence("")


def _name_of(text: str) -> str:
    words = " ".join(re.findall("[a-z0-9]+", text.lower()))
    places = {name: at for name, phrase in _PHRASES.items() if (at := words.find(phrase, 0, _TOP_CHARS)) >= 0}
    if not places or _NARROWED.search(words):
        return OWN_TERMS
    name = min(places, key=places.__getitem__)
    return "BSD-3-Clause" if name == "BSD-2-Clause" and "endorse or promote" in words else name


def notices_of(packs: Sequence[Pack]) -> dict[str, Tree]:
    """By skill: the files that its fetched sources have above it, by their paths in an output folder."""
    notices: dict[str, Tree] = {}
    digests: dict[str, str] = {}
    for pack in (it for it in packs if it.location.identity):
        drafts, top = (*pack.skills, *pack.overlays), pack.location.root or pack.location.folder
        # An overlay is a file or a folder. A skill's own licence is in the skill already.
        above = {it.path: list(_up_to(os.path.dirname(it.path), top))[1:] for it in drafts}
        places = dict.fromkeys(place for its in above.values() for place in its)
        entries = {place: list(_notices_in(place, pack.location.source)) for place in places}
        pack.location.source.read_ahead(it.path for its in entries.values() for it in its)
        files = {
            place: _apart(_read(pack, top, place, its), digests) for place, its in entries.items() if its
        }
        for draft in drafts:
            tree = notices.setdefault(draft.id, {})
            # A plugin's folder often has a copy of its repository's licence.
            seen: set[str] = set()
            for place in (it for it in reversed(above[draft.path]) if it in files):
                tree |= {path: file for path, file in files[place].items() if file.digest() not in seen}
                seen |= {file.digest() for file in files[place].values()}
    return notices


def _apart(files: Tree, digests: dict[str, str]) -> Tree:
    """Two versions of one source may differ in their licences. `digests` has the paths that are taken."""
    tree = {}
    for path, file in files.items():
        if digests.setdefault(path, digest := file.digest()) != digest:
            top, home, name = path.split("/", 2)
            path = f"{top}/{home}-{digest[:8]}/{name}"
        tree[path] = file
    return tree


def _up_to(folder: str, top: str) -> Iterator[str]:
    yield folder
    while folder != top and is_within(folder, top):
        yield (folder := os.path.dirname(folder))


def _notices_in(folder: str, source: Source) -> Iterator[Entry]:
    for entry in source.entries(folder):
        if entry.name == _REUSE_FOLDER and entry.is_dir(follow_symlinks=False):
            yield from (
                it for it in source.entries(entry.path) if it.name.endswith(".txt") and not it.is_dir()
            )
        elif (_LICENCE.fullmatch(entry.name) or _NOTICE.fullmatch(entry.name)) and not entry.is_dir():
            yield entry


def _read(pack: Pack, top: str, folder: str, entries: Sequence[Entry]) -> Tree:
    """A file that cannot be read, such as a link out of the source, is no reason to refuse the skills."""
    source, home = pack.location.source, f"{NOTICES}/{_folder_for(pack, folder[len(top) :])}"
    files = read_resources(folder, entries, Bounds(source.real(top), (), source.real(top), source), Report())
    unfit = dict(unportable(files))
    return {
        f"{home}/{name}": measured(evolve(file, executable=False, is_bit_known=True))
        for name, file in files.items()
        if name not in unfit
    }


def _folder_for(pack: Pack, inner: str) -> str:
    """Such as `github.com-acme-skills`, and with the path `inner` after it for a licence below the top."""
    place = pack.location.identity.partition("#")[0].partition("?")[0]
    if os.path.isabs(place):
        # The rest of an archive's path differs from one clone to the next.
        place = os.path.basename(place)
    elif pack.location.spec.startswith("git+file:"):
        place = "/".join(place.split("/")[-2:])
    return "-".join(re.findall(r"[a-z0-9]+(?:\.[a-z0-9]+)*", f"{place}/{inner}".lower()))[-100:] or "source"
