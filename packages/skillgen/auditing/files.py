"""What a skill's files say of it, whoever wrote them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from skillgen.errors import Problem, SkillgenError
from skillgen.files.tree import IS_WINDOWS, Tree
from skillgen.linting.leaks import invisible_characters, is_text
from skillgen.markdown.frontmatter import split
from skillgen.model.output import Power
from skillgen.model.skill import SKILL_FILE
from skillgen.trust.active_files import text_of
from skillgen.trust.powers import powers_in_files

Digests = frozenset[tuple[str, str, bool]]
"""Each file's path, digest and exec bit."""


class Examined(NamedTuple):
    powers: tuple[Power, ...]
    license: object
    """The value of that field."""
    invisible: tuple[Problem, ...]


def digests_of(files: Tree) -> Digests:
    return frozenset((name, it.digest(), it.executable and not IS_WINDOWS) for name, it in files.items())


def examine(files: Tree) -> Examined:
    # On macOS and Windows, an agent finds the page whatever its case.
    page = min((name for name in files if name.lower() == SKILL_FILE.lower()), key=SKILL_FILE.__ne__)
    declared = None
    with suppress(SkillgenError):
        declared = split(text_of(files[page]).replace("\r\n", "\n"), page).head.values.get("license")
    renamed = {SKILL_FILE if name == page else name: file for name, file in files.items()}
    return Examined(powers_in_files(renamed), declared, tuple(invisible_in(files)))


def invisible_in(files: Tree) -> Iterator[Problem]:
    """The first in each text file."""
    for name, file in sorted(files.items()):
        if is_text(name, next(iter(file.chunks()), b"")):
            yield from (
                Problem(name, it.line, it.message, it.fix) for it in invisible_characters(file.read())
            )
