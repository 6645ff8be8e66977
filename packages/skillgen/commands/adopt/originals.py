"""The edited files as they were last generated. Each is known by its digest, so none is a guess."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

from skillgen.commands.adopt.blocks import Blocks, bare, blocks_of
from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.history import from_history
from skillgen.commands.adopt.merge import lines_of
from skillgen.commands.adopt.parsed_skill import ParsedSkill
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.errors import SkillgenError
from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.model.skill import SKILL_FILE
from skillgen.overlays.address import Address

Originals = dict[str, File]
"""By the path of the edited file."""

_MOST_TRIES = 5000


def find_originals(copies: Iterable[Copy], verifier: Verifier) -> Originals:
    found: Originals = {}
    missing: dict[str, dict[str, str]] = {}
    for copy in copies:
        for name in copy.changed:
            if digest := copy.recorded(name):
                if file := next((f for f in _at_hand(copy, name, verifier) if f.digest() == digest), None):
                    found[copy.path(name)] = file
                elif copy.files[name].size <= TEXT_BYTES:
                    missing.setdefault(copy.folder, {})[f"{copy.id}/{name}"] = digest
    for folder, digests in missing.items():
        found |= {f"{folder}/{path}": File(data) for path, data in from_history(folder, digests).items()}
    return found


def _at_hand(copy: Copy, name: str, verifier: Verifier) -> Iterator[File]:
    yield copy.files[name]
    verifier = verifier.for_target(copy.target)
    # The second finds it when the project's overlay is newer than the last emit.
    for render in (verifier.current, verifier.upstream):
        with suppress(SkillgenError):
            if (skill := render(copy.id)) and name in (files := files_for(skill, copy.target)):
                yield files[name]


def before_appends(copy: Copy, page: ParsedSkill, parts: Collection[Address], today: Blocks) -> File | None:
    """The page as last generated, if the user only appended to these sections or upstream left them alone."""
    choices = [
        _earlier(text, today.get(part, "")) if part in parts else [text]
        for part, text in blocks_of(page.body).items()
    ]
    for blocks in islice(product(*choices), _MOST_TRIES):
        text = str(page.head) + "".join(blocks)
        for file in (File(text.encode()), File(text.rstrip("\n").encode() + b"\n")):
            if file.digest() == copy.recorded(SKILL_FILE):
                return file
    return None


def _earlier(text: str, today: str) -> list[str]:
    lines = lines_of(bare(text) or "")
    cut = ("".join(lines[:length]) for length in range(len(lines), 0, -1))
    return list(dict.fromkeys([today, "", *(start + gap for start in cut for gap in ("\n", ""))]))
