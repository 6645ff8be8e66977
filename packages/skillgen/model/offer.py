"""What a source offers, and what was chosen from it."""

from collections.abc import Mapping
from typing import NamedTuple

from attrs import Factory, frozen

from skillgen.files.tree import File
from skillgen.model.pack_entry import PackEntry


class Choice(NamedTuple):
    """An entry of `packs` or `extends`, and where it was written."""

    entry: PackEntry
    path: str | None = None
    line: int | None = None
    by: str | None = None
    """The folder of the pack that extends the source; None if the project or the caller names it."""


class Candidate(NamedTuple):
    """A skill that an entry can name."""

    id: str
    paths: tuple[str, ...]
    """Its folder, from the pack's; then those of its copies."""
    held_back: str = ""
    """Why only a pick by name takes it."""


@frozen
class Offer:
    choices: tuple[Choice, ...] = ()
    """The entries that name the pack."""
    is_chosen: bool = False
    """Whether the loader has applied them already, as it does where there is no `pack.yaml`."""
    left_out: tuple[Candidate, ...] = ()
    """The skills and copies that the pack has, and the project does not get."""
    excluded: Mapping[str, Choice] = Factory(dict)
    """The entry that excludes a draft, by the draft's key. Such a draft stays, as it may be required."""
    copies: Mapping[str, tuple[str, ...]] = Factory(dict)
    """The folders of a skill's copies, by its draft's key."""
    renamed: frozenset[str] = frozenset()
    """The keys of the drafts that an entry renames."""
    notes: tuple[str, ...] = ()
    """A line for each kind of thing that the source has, and does not offer."""
    holds_back: bool = False
    """Whether the notes name more than copies."""
    only_by_name: tuple[str, ...] = ()
    """The entry's picks that take something which "*" does not."""
    originals: tuple[File, ...] = ()
    """The files whose references were repaired, and those that were carried, as they are on disk."""
