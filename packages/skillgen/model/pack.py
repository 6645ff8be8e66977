"""A pack as it is loaded: data, with no variable filled in yet."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import Factory, evolve, frozen

from skillgen.errors import Problem
from skillgen.files.source import DISK, Source
from skillgen.files.tree import File, Tree
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.model.entry import PackEntry, Reach
from skillgen.model.skill import PackKind

if TYPE_CHECKING:
    from skillgen.model.pack_file import PackFile
    from skillgen.yaml.reader import Map

PACK_FILE = "pack.yaml"
PROJECT_PACK = ".skillgen"
CONFIG_FILE = "skillgen.yaml"
LOCK_FILE = "skillgen.lock"
EDITS = "edits"
PARTS = ("skills", "overlays", EDITS, "partials", "data")
BASE, MINE, ADDED, DELETED = "base", "mine", "added", "deleted"
"""The folders in `edits/ID/`. A changed file is in the first two; any other is in one of the last two."""
TEMPLATE_SUFFIX = ".jinja"
TAG = re.compile(r"\{[{%#]")
"""What opens a Jinja tag. Text without one renders as itself."""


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
    may_be_required: bool = False


class Offer(NamedTuple):
    choices: tuple[Choice, ...] = ()
    """The entries that name the pack."""
    is_chosen: bool = False
    """Whether the loader has applied them already, as it does where there is no `pack.yaml`."""
    left_out: tuple[Candidate, ...] = ()
    """The skills and copies that the pack has, and the project does not get."""
    excluded: Mapping[str, Choice] = {}
    """The entry that excludes a draft, by the draft's key. Such a draft stays, as it may be required."""
    copies: Mapping[str, tuple[str, ...]] = {}
    """The folders of a skill's copies, by its draft's key."""
    renamed: frozenset[str] = frozenset()
    """The keys of the drafts that an entry renames."""
    if_required: frozenset[str] = frozenset()
    """The keys of the drafts that no pick takes, and that come along if they turn out to be required."""
    reaches: Mapping[str, frozenset[Reach]] = {}
    """Where the project's entries send each skill that they take, by its draft's key."""
    notes: tuple[str, ...] = ()
    """A line for each kind of thing that the source has, and does not offer."""
    holds_back: bool = False
    """Whether the notes name more than copies."""
    only_by_name: tuple[str, ...] = ()
    """The entry's picks that take something which "*" does not."""
    originals: tuple[File, ...] = ()
    """The files whose references were repaired, and those that were carried, as they are on disk."""


class Location(NamedTuple):
    """Where a source string led."""

    folder: str
    spec: str
    """The source as the user wrote it, without credentials."""
    name: str
    """What to call the pack if it does not name itself."""
    kind: PackKind = "stack-pack"
    identity: str = ""
    """What tells a fetched pack from others across its versions. A local folder's is its path."""
    root: str = ""
    """The top of the repository or archive that holds it, anywhere in which a link may lead."""
    source: Source = DISK
    """What to ask for its files. Of a repository, only those that were asked for are on disk."""


class Member(NamedTuple):
    """Which skill of a family a draft stands for."""

    family: str
    place: int
    """Of its item, in what the family's `for-each` gives."""
    id: str
    """As the family made it, before any rename."""


class EditedFile(NamedTuple):
    """One file of a skill that was edited by hand. SKILL.md is in the form that `page_of` gives."""

    base: File | None
    """The skill's file when the edit was made. None for a file that the edit adds."""
    mine: File | None
    """None for a file that the edit deletes."""

    def stored(self, name: str) -> Tree:
        """Its files by their paths in `edits/ID/`."""
        forms = (BASE, MINE) if self.base and self.mine else (DELETED, ADDED)
        return {f"{form}/{name}": file for form, file in zip(forms, self, strict=True) if file}


class EditConflict(NamedTuple):
    """An edit and upstream changed the same lines. Meanwhile the skill has the edit's lines."""

    skill_id: str
    pack: "Pack"
    """The one that holds the edit."""
    name: str
    """Of the file, in the skill."""
    problem: Problem


class Draft(NamedTuple):
    """A skill or an overlay as it stands in its pack. Its faults count only once it is selected."""

    id: str
    path: str
    head: Frontmatter
    source: bytes
    """The file, repaired. Bytes, because text outside Latin-1 takes up to four times the memory."""
    body_line: int
    templated: bool
    resources: Tree
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    verbatim: bool = False
    """A template that is rendered whole. Its `head` is empty, and its `body` is the whole file."""
    member: Member | None = None
    builds: Mapping[str, "Draft"] = {}
    """What stands in its place for some targets, by their names."""
    is_link: bool = False
    """Whether its file is a symlink, whose relative paths may start somewhere else."""
    is_overlay: bool = False
    edits: Mapping[str, EditedFile] = {}
    """For an overlay: its pack's edits of the skill, by file, which are merged after it. Where a pack has
    edits and no overlay, the overlay is empty, and its `path` is the folder of the edits."""
    paths: Mapping[tuple[str, str], str] = {}
    """Where its paths into a skill lead, as `ID/PATH`, by the page and the path as it was typed."""
    is_rewritten: bool = False
    """Whether its links were repaired, so that its text is no longer that of its files."""
    old_files: Mapping[str, File] = {}
    """For `migrate`: what an earlier release kept beside an overlay, by its path in `overlays/`."""
    in_steps: "Callable[..., Sequence[Draft]] | None" = None
    """Set by `migrate`, for an overlay that it can only convert once the skill below is known. Takes this
    draft, its renderer, that skill and its credits, and gives the drafts to apply in its place."""

    @property
    def may_be_old(self) -> bool:
        """Whether `migrate` must look at this overlay."""
        return bool(self.old_files or "based-on" in self.head.values or (self.errors and not self.source))

    @property
    def key(self) -> str:
        """What tells it from every other draft. The members of a family share their path."""
        return f"{self.path}#{self.member.id}" if self.member else self.path

    @property
    def edit_files(self) -> Tree:
        """The files of its edits, by their paths in `edits/ID/`."""
        return {path: file for name, it in self.edits.items() for path, file in it.stored(name).items()}

    @property
    def body(self) -> str:
        return self.head.body_of(self.source)


class Data(NamedTuple):
    """A pack's data/ folder. Its faults count only once a template reads it."""

    files: Mapping[str, File] = {}
    """By their paths below data/."""
    values: Mapping[str, Any] = {}
    """What each YAML, JSON or TOML file at its top holds, by the file's name less its suffix."""
    unreadable: Mapping[str, tuple[Problem, ...]] = {}
    """The faults of those files that have no value, by the same names."""
    errors: tuple[Problem, ...] = ()
    """The faults of the folder itself, such as a symlink that leaves the pack."""


@frozen(eq=False, repr=False)
class Pack:
    """Compared by identity: each pack is loaded once."""

    location: Location
    file: "PackFile | None" = None
    raw: "Map | None" = None
    skills: tuple[Draft, ...] = ()
    overlays: tuple[Draft, ...] = ()
    partials: Mapping[str, tuple[str, bytes]] = Factory(dict)
    """The path and the bytes of each, by its name."""
    ancestors: "tuple[Pack, ...]" = ()
    """Every pack that this one extends, directly or not, in load order."""
    data: Data = Factory(Data)
    offer: Offer = Factory(Offer)
    family_templates: tuple[Draft, ...] = ()
    """Once families are expanded, their templates. `skills` then has the members in their place."""

    @property
    def name(self) -> str:
        return (self.file and self.file.name) or self.location.name

    @property
    def version(self) -> str:
        return self.file.version if self.file else ""

    @property
    def file_path(self) -> str:
        """Where its `pack.yaml` is, or would be."""
        return os.path.join(self.location.folder, PACK_FILE)

    @property
    def is_verbatim(self) -> bool:
        return self.file is not None and self.file.layout == "verbatim"

    @property
    def is_trusted(self) -> bool:
        """Only the project's own entry can say so."""
        return any(it.entry.trusted and it.by is None for it in self.offer.choices)

    def __repr__(self) -> str:
        return f"<Pack {self.name}>"

    def sees(self, other: "Pack") -> bool:
        return other is self or other in self.ancestors


def each_changed(packs: Sequence[Pack], change: Callable[[Pack], Pack]) -> tuple[Pack, ...]:
    """The packs as `change` makes them. Each then extends the new packs, not the old ones."""
    new: dict[Pack, Pack] = {}
    for pack in packs:
        new[pack] = evolve(change(pack), ancestors=tuple(new[ancestor] for ancestor in pack.ancestors))
    return tuple(new.values())


def files_of_pack(pack: Pack) -> Iterator[str]:
    """Every file that loading the pack read, or found fault with."""
    yield pack.file_path
    yield from (path for path, _ in pack.partials.values())
    yield from stored_paths([*pack.data.files.values(), *pack.offer.originals])
    for draft in (*with_builds(pack), *pack.family_templates, *pack.overlays):
        yield from files_of_draft(draft)


def with_builds(pack: Pack) -> list[Draft]:
    return [it for draft in pack.skills for it in (draft, *draft.builds.values())]


def files_of_draft(draft: Draft) -> list[str]:
    faulty = [problem.path for problem in draft.errors if problem.path]
    return [draft.path, *stored_paths([*draft.resources.values(), *draft.edit_files.values()]), *faulty]


def stored_paths(files: Iterable[File]) -> Iterator[str]:
    return (file.stored_at for file in files if file.stored_at)
