"""The files of a pack as its author saved them."""

import os
from collections.abc import Iterable, Iterator

from skillgen.commands.bundle.licences import LICENCE, README, top_files
from skillgen.errors import Report
from skillgen.files.read import read_bytes
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft, Pack


def files_to_scan(pack: Pack) -> Iterator[tuple[str, str | None, bytes]]:
    """Each file's path, the id of its skill if it has one, and its bytes."""
    # The loader repairs the links in some resources, and then keeps their saved bytes apart.
    originals = {file.stored_at: file for file in pack.offer.originals}
    seen: set[str | None] = set()
    for draft in one_for_each_file((*pack.skills, *pack.overlays)):
        yield draft.path, draft.id, draft.source if draft.is_overlay else as_saved(draft)
        for name, file in draft.resources.items():
            path = resource_path(draft, name)
            if saved := file if file.stored_at else originals.get(path):
                seen.add(path)
                yield path, draft.id, saved.read()
    yield from ((path, None, data) for path, data in pack.partials.values())
    shared = [*pack.data.files.values(), *(file for path, file in originals.items() if path not in seen)]
    if pack.file:
        yield pack.file_path, None, read_bytes(pack.file_path)
        shared += top_files(pack, f"{LICENCE}|{README}", Report()).values()
    yield from ((str(file.stored_at), None, file.read()) for file in shared)


def as_saved(draft: Draft) -> bytes:
    """The loader warns whenever it has repaired a file's frontmatter."""
    return read_bytes(draft.path) if draft.warnings and not draft.errors else draft.source


def resource_path(draft: Draft, name: str) -> str:
    return draft.resources[name].stored_at or os.path.join(os.path.dirname(draft.path), *name.split("/"))


def template_sources(pack: Pack) -> Iterator[bytes]:
    """Each file of the pack that may hold Jinja, once."""
    yield from (data for _, data in pack.partials.values())
    for draft in own_drafts(pack):
        if draft.templated or draft.is_overlay:
            yield draft.source
        if draft.templated:
            yield from (it.read() for name, it in draft.resources.items() if name.endswith(TEMPLATE_SUFFIX))


def own_drafts(pack: Pack) -> list[Draft]:
    """A family's template is among them only if it has no members."""
    return one_for_each_file((*pack.family_templates, *pack.skills, *pack.overlays))


def one_for_each_file(drafts: Iterable[Draft]) -> list[Draft]:
    """The members of a family share one file, and the last of them stands for it."""
    return list({draft.path: draft for draft in drafts}.values())
