"""The format of `pack.yaml`.

A field typed `Annotated[Any, "module:Record"]` is kept as it was read. The command that uses it structures it
as that record, which spares every `emit` the cost.
"""

import re
from typing import Annotated, Any, Literal

from attrs import Factory, field, frozen

from skillgen.model.entry import PackEntry, as_entry
from skillgen.yaml.schema import InvalidValueError

_MOST_WILDCARDS = 4


@frozen
class Variable:
    default: Any = None
    """Its value unless something sets another. With none, the pack's users must give one."""
    help: str = ""
    """What it is for, in a sentence."""
    type: Literal["string", "boolean", "integer", "list", "version"] | None = None
    """What its values are. By default, what `default` looks like."""
    choices: list[str] | None = None
    """The only values that it may take."""


@frozen
class FamilyEntry:
    for_each: str = field(metadata={"key": "for-each"})
    """A Jinja expression that gives the items, such as `data.recipes`."""
    id: str
    """A template for each member's id, such as `recipe-{{ item.name }}`."""


@frozen
class Author:
    name: str
    """A person's or an organisation's name."""
    email: str = ""
    """Where to write to them."""
    url: str = ""
    """The address of their web page."""


@frozen
class Plugin:
    """What the `plugin` bundle carries beside the skills. Each path starts at the pack's folder."""

    name: str = ""
    """The plugin's name, where it is not to be the pack's."""
    version: Literal["digest", "plain"] = "digest"
    """Whether the plugin's version is the pack's plus a digest of the content, or just the pack's."""
    hooks: str = ""
    """A JSON file of Claude Code hooks."""
    agents: str = ""
    """A folder of sub-agents, one Markdown file each."""
    commands: str = ""
    """A folder of slash commands, one Markdown file each."""
    files: list[str] = Factory(list)
    """Other files and folders, such as the scripts that the hooks run."""


@frozen
class PackFile:
    name: str = ""
    """The pack's name. By default, its folder's."""
    version: str = ""
    """The pack's version, as text."""
    description: str = ""
    """What the pack is for, in a sentence."""
    license: str = ""
    """The licence of its skills, such as MIT."""
    author: str | Author = ""
    """Who publishes the pack: a name, or a mapping of `name`, `email` and `url`."""
    homepage: str = ""
    """The address of the pack's web page."""
    repository: str = ""
    """The address of the git repository that the pack is published from."""
    keywords: list[str] = Factory(list)
    """Words by which a marketplace finds the pack."""
    entries: list[str | PackEntry] = field(factory=list, metadata={"key": "extends"})
    """The packs that this one builds on, each perhaps with what is taken from it."""
    ignore: list[str] = Factory(list)
    """Files and folders that are no part of the pack, as patterns in the syntax of .gitignore."""
    data: list[str] = Factory(list)
    """Files and folders elsewhere in the pack's repository, each read as if it were in data/."""
    layout: Literal["typed", "verbatim"] = "typed"
    """Whether skillgen lays out each template's frontmatter and title, or the template decides every byte."""
    families: dict[str, FamilyEntry] = Factory(dict)
    """The folders of skills/ that each yield one skill for every item of a list."""
    vars: dict[str, Any] = Factory(dict)
    """A mapping declares a variable; anything else sets one of a pack that this one extends."""
    plugin: Annotated[Any, "skillgen.model.pack_file:Plugin"] = None
    """What the `plugin` bundle carries beside the skills."""
    policy: Annotated[Any, "skillgen.trust.policy:PolicyFile"] = None
    """Which sources and powers a project may use, if it lists this pack as `trusted`."""
    detect: Annotated[Any, "skillgen.detection.rules:Detect"] = None
    """How `init` tells that a project wants this pack, and finds values for its variables."""
    lint: Annotated[Any, "skillgen.linting.rules:LintSettings"] = None
    """The findings that `lint` is to ignore."""

    def __attrs_post_init__(self) -> None:
        if any(it.folder or it.targets for it in map(as_entry, self.entries)):
            cause = 'has "folder" or "targets", but only a project says where skills go'
            raise InvalidValueError(cause, "set them on the entry in skillgen.yaml", "extends")
        # Each further wildcard multiplies the time that a name can take to match.
        for pattern in self.ignore:
            if len(re.findall(r"\*+", pattern.removeprefix("**/").rstrip("*/"))) > _MOST_WILDCARDS:
                cause = f'has more wildcards than the limit of {_MOST_WILDCARDS} in "{pattern}"'
                raise InvalidValueError(cause, "write a simpler pattern", "ignore")

    @property
    def extends(self) -> list[str]:
        """The source of each entry."""
        return [as_entry(entry).source for entry in self.entries]
