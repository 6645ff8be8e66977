"""The paths of the files that a loaded pack was made from."""

from collections.abc import Iterable, Iterator

from skillgen.files.tree import File
from skillgen.model.pack import Draft, Pack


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
    return [draft.path, *stored_paths(draft.resources.values()), *faulty]


def stored_paths(files: Iterable[File]) -> Iterator[str]:
    return (file.stored_at for file in files if file.stored_at)
