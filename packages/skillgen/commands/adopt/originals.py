"""The generated text that a hand edit was made to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.history import versions_in_git, was_generated
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.errors import Report, SkillgenError
from skillgen.files.line_diff import Lines, diff
from skillgen.files.tree import File
from skillgen.markdown.layout import body_start
from skillgen.overlays.base import is_text, lines_in, read_page_base, with_lines
from skillgen.overlays.on_base import apply_on_base
from skillgen.overlays.page import with_page
from skillgen.writer.replaced import replaced_versions


class Originals:
    def __init__(self, copies: Sequence[Copy]) -> None:
        self.in_git: dict[str, dict[str, list[File]]] = {}
        self.replaced: dict[str, dict[str, list[File]]] = {}
        for folder in {copy.folder for copy in copies}:
            paths = {
                f"{it.id}/{name}"
                for it in copies
                if it.folder == folder
                for name in it.changed
                if it.recorded(name)
            }
            self.in_git[folder] = versions_in_git(folder, paths)
            self.replaced[folder] = replaced_versions(folder, paths)

    def last_generated(
        self, copy: Copy, name: str, others: Sequence[Copy], verifier: Verifier
    ) -> File | None:
        """Known by the digest in the manifest, so it is never a guess."""
        if not (digest := copy.recorded(name)):
            return None
        earlier = (it[copy.folder][f"{copy.id}/{name}"] for it in (self.in_git, self.replaced))
        for files in (_at_hand(copy, name, others, verifier), *earlier):
            if found := next((file for file in files if file.digest() == digest), None):
                return found
        return None

    def pasted(self, copy: Copy, name: str, last: Lines, edited: Lines, upstream: Lines) -> Lines | None:
        """An older generated version that the file was saved from, if it would undo upstream's work."""
        edits, path, known = set(diff(last, edited)), f"{copy.id}/{name}", set(upstream)
        replaced, suspects = self.replaced[copy.folder][path], []
        for file in (*replaced, *self.in_git[copy.folder][path]):
            back = diff(last, lines_in(file))
            shared = [hunk for hunk in back if hunk in edits]
            # Taking one's own edit back also gives an older version.
            undoes_upstream = any(
                (line in known) == is_removed
                for hunk in shared
                for lines, is_removed in ((last[hunk.start : hunk.end], True), (hunk.new, False))
                for line in lines
                if not line.isspace()
            )
            if undoes_upstream and 2 * len(shared) > len(back):
                suspects.append((len(back) - 2 * len(shared), file))
        for _, file in sorted(suspects, key=lambda it: it[0]):
            if file in replaced or was_generated(copy.folder, file):
                return lines_in(file)
        return None


def _at_hand(copy: Copy, name: str, others: Sequence[Copy], verifier: Verifier) -> Iterator[File]:
    yield (edited := copy.files[name])
    below, overlay = verifier.upstream, verifier.overlay
    # Upstream's is the one when the overlay is newer than the last emit.
    for skill in (verifier.current(), below.skill if below else None):
        with suppress(SkillgenError):
            if skill and name in (files := files_for(skill, copy.target)):
                yield files[name]
    if overlay and name in overlay.resources:
        yield overlay.resources[name]
    if overlay and below and (base := read_page_base(overlay)):
        with suppress(SkillgenError):
            old = with_page(below.skill, base.lines, overlay.path)
            as_adopted, _ = apply_on_base(
                old, below.credits, verifier.renderer(verifier.home), overlay, Report()
            )
            yield from files_for(as_adopted, copy.target).values()
    # Another agent's copy has the same text, below frontmatter in its own layout.
    for twin in (it.files[name] for it in others if name in it.files and name not in it.changed):
        yield twin
        if is_text(twin) and is_text(edited):
            mine, theirs = lines_in(edited), lines_in(twin)
            yield with_lines(twin, [*mine[: body_start(mine)], *theirs[body_start(theirs) :]])
