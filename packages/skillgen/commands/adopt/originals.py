"""The generated text that a hand edit was made to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.history import versions_in_git, was_generated
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.errors import SkillgenError
from skillgen.files.tree import File
from skillgen.merge.layout import body_start
from skillgen.merge.line_diff import Lines, diff
from skillgen.overlays.base import is_text, lines_in, read_page_base, with_lines
from skillgen.overlays.page import with_page
from skillgen.writer.replaced import replaced_versions


class Originals:
    def __init__(self, copies: Sequence[Copy]) -> None:
        paths: dict[str, set[str]] = {copy.folder: set() for copy in copies}
        for copy in copies:
            paths[copy.folder] |= {f"{copy.id}/{name}" for name in copy.changed if copy.recorded(name)}
        self.in_git = {folder: versions_in_git(folder, it) for folder, it in paths.items()}
        self.replaced = {folder: replaced_versions(folder, it) for folder, it in paths.items()}

    def last_generated(
        self, copy: Copy, name: str, others: Sequence[Copy], verifier: Verifier
    ) -> File | None:
        """Known by the digest in the manifest, so it is never a guess."""
        if not (digest := copy.recorded(name)):
            return None
        earlier = (it[copy.folder][f"{copy.id}/{name}"] for it in (self.in_git, self.replaced))
        files = chain(_at_hand(copy, name, others, verifier), *earlier)
        return next((file for file in files if file.digest() == digest), None)

    def pasted(self, copy: Copy, name: str, last: Lines, edited: Lines, upstream: Lines) -> Lines | None:
        """An older generated version that the file was saved from, if it would undo upstream's work."""
        edits, path, known = set(diff(last, edited)), f"{copy.id}/{name}", set(upstream)
        replaced, suspects = self.replaced[copy.folder][path], []
        for file in (*replaced, *self.in_git[copy.folder][path]):
            back = diff(last, lines_in(file))
            shared = [hunk for hunk in back if hunk in edits]
            # Taking one's own edit back also gives an older version.
            removed = {line for hunk in shared for line in last[hunk.start : hunk.end]}
            restored = {line for hunk in shared for line in hunk.new}
            undoes_upstream = any(map(str.strip, (removed & known) | (restored - known)))
            if undoes_upstream and 2 * len(shared) > len(back):
                suspects.append((len(back) - 2 * len(shared), file))
        for _, file in sorted(suspects, key=lambda it: it[0]):
            if file in replaced or was_generated(copy.folder, file):
                return lines_in(file)
        return None


def _at_hand(copy: Copy, name: str, others: Sequence[Copy], verifier: Verifier) -> Iterator[File]:
    """Texts that may be the one last generated, and that need no history to find."""
    yield (edited := copy.files[name])
    below, overlay = verifier.upstream, verifier.overlay
    # If the overlay is newer than the last emit, that emit wrote upstream's text.
    for skill in (verifier.current(), below):
        with suppress(SkillgenError):
            if name in (files := files_for(skill, copy.target)):
                yield files[name]
    if overlay and name in overlay.resources:
        yield overlay.resources[name]
    if overlay and below and (base := read_page_base(overlay)):
        with suppress(SkillgenError):
            old = with_page(below, base.lines, overlay.path)
            yield from files_for(verifier.with_overlay(old), copy.target).values()
    # Another agent's copy has the same text, below frontmatter in its own layout.
    for twin in (it.files[name] for it in others if name in it.files and name not in it.changed):
        yield twin
        if is_text(twin) and is_text(edited):
            mine, theirs = lines_in(edited), lines_in(twin)
            yield with_lines(twin, [*mine[: body_start(mine)], *theirs[body_start(theirs) :]])
