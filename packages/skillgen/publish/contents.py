"""What goes into a bundle, whatever its format."""

import json
import re
from typing import Any

from attrs import asdict, frozen

from skillgen.build import Built
from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.model.pack import Pack
from skillgen.model.pack_file import Author

# No login, query, space or quote, so that an address leaks no token and is safe in a link or a command.
_ADDRESS = re.compile(r"https?://[\w.-]+(?::[0-9]+)?(?:/[\w.~%+@:=,/-]*)?(?:#[\w.~%/-]*)?")


@frozen
class About:
    """A field that is not set is empty."""

    name: str
    description: str = ""
    author: Author | None = None
    homepage: str = ""
    repository: str = ""
    license: str = ""
    keywords: tuple[str, ...] = ()

    def given(self) -> dict[str, Any]:
        """The fields that are set, as plugin manifests spell them."""
        return asdict(self, filter=lambda _, value: bool(value))


def about(pack: Pack, report: Report) -> About:
    if not (file := pack.file) or not pack.raw:
        return About(pack.name)
    author = file.author if isinstance(file.author, Author) else Author(file.author.strip())
    for key, address in {
        "homepage": file.homepage,
        "repository": file.repository,
        "author": author.url,
    }.items():
        if address and not _ADDRESS.fullmatch(address):
            cause = f'the address under "{key}" must start with https://, and hold no login, query or space'
            path = pack.file_path
            report.error(path, pack.raw.line(key), cause, "write it as a browser shows it")
    return About(
        pack.name,
        file.description.strip(),
        author if author.name else None,
        file.homepage,
        file.repository,
        file.license,
        tuple(file.keywords),
    )


@frozen
class Contents:
    """All of it is fit to publish: nothing here is ignored by git, internal, or holds a secret."""

    pack: Pack
    about: About
    skills: list[Built]
    """In id order, the skills of extended packs included. Empty for a source archive."""
    licences: Tree
    """Those of the skills' packs."""
    files: Tree
    """What the format's `own_files` found."""
    scratch: str
    """A folder for large archives, which lasts until the bundle is written."""


def below(folder: str, tree: Tree) -> Tree:
    return {f"{folder}/{path}": file for path, file in tree.items()}


def json_file(value: Any) -> File:
    return File(f"{json.dumps(value, indent=2)}\n".encode())
