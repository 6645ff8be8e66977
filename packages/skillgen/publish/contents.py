"""What goes into a bundle, whatever its format: the pack's details, its skills and its licences."""

import json
import os
import re
from typing import Any

from attrs import asdict, frozen

from skillgen.build import Built
from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.loader.pack import top_files
from skillgen.model.names import is_licence, is_readme, make_id
from skillgen.model.pack import Pack
from skillgen.model.pack_file import Author
from skillgen.model.targets import Target
from skillgen.publish.withheld import unignored
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.templating.variables import Values

# No login, query, space or quote, so that an address leaks no token and is safe in a link or a command.
ADDRESS = re.compile(r"https?://[\w.-]+(?::[0-9]+)?(?:/[\w.~%+@:=,/-]*)?(?:#[\w.~%/-]*)?")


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
        if address and not ADDRESS.fullmatch(address):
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
    folder: str
    """The output folder."""
    outputs: Tree
    """For a plugin: the pack's outputs/ folder, not yet rendered."""
    values: Values
    target: Target | None


def below(folder: str, tree: Tree) -> Tree:
    return {f"{folder}/{path}": file for path, file in tree.items()}


def json_file(value: Any) -> File:
    return File(f"{json.dumps(value, indent=2)}\n".encode())


def readmes(pack: Pack, report: Report) -> Tree:
    return unignored(pack, top_files(pack, is_readme, report), report)


def folder_above(pack: Pack) -> str | None:
    """The root of the repository, where the source is its `skills` or `.pack` folder."""
    folder = pack.location.folder
    is_part = os.path.basename(os.path.abspath(folder)) in ("skills", SOURCE_FOLDER)
    return os.path.normpath(os.path.join(folder, os.pardir)) if is_part else None


def licences(pack: Pack, report: Report) -> Tree:
    """Those in the source's folder, and in the `folder_above` it."""
    beside = {}
    if above := folder_above(pack):
        beside = top_files(Pack(pack.location._replace(folder=above)), is_licence, report)
    return unignored(pack, beside | top_files(pack, is_licence, report), report)


def licences_of_skills(own: Pack, skills: list[Built], report: Report) -> Tree:
    """The pack's own, and those of the other packs whose skills are published with it."""
    tree, used = licences(own, report), {built.pack for built in skills}
    for number, pack in enumerate((it for it in own.ancestors if it in used), 1):
        # Numbered, since packs that are named after their folders may share a name.
        tree |= below(f"third-party/{number}-{make_id(pack.name) or 'pack'}", licences(pack, report))
    return tree
