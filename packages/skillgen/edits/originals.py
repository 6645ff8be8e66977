"""Finds the generated text that a hand edit was made to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from skillgen.edits.copies import Copy
from skillgen.edits.history import versions_in_git, was_generated
from skillgen.edits.merge import is_text, lines_in, with_lines
from skillgen.edits.standing import Standing, files_for
from skillgen.errors import SkillgenError
from skillgen.files.tree import File
from skillgen.links.spell import Speller
from skillgen.loader.resources import is_page
from skillgen.merge.layout import body_start
from skillgen.merge.line_diff import diff, lines_of
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target
from skillgen.overlays.page import with_page


class Originals:
    def __init__(self, copies: Sequence[Copy]) -> None:
        paths: dict[str, set[str]] = {copy.folder: set() for copy in copies}
        for copy in copies:
            paths[copy.folder] |= {f"{copy.id}/{name}" for name in copy.changed if copy.recorded(name)}
        self.in_git = {folder: versions_in_git(folder, it) for folder, it in paths.items()}

    def last_generated(
        self, copy: Copy, name: str, others: Sequence[Copy], standing: Standing
    ) -> File | None:
        """Known by the digest in the manifest, so it is never a guess."""
        if not (digest := copy.recorded(name)):
            return None
        files = chain(_at_hand(copy, name, others, standing), self.in_git[copy.folder][f"{copy.id}/{name}"])
        return next((file for file in files if file.digest() == digest), None)

    def older(self, copy: Copy, name: str, last: File, edited: File, standing: Standing) -> File | None:
        """The older generated version that the file was saved from, if keeping it undoes upstream's work."""
        versions = [
            it for it in self.in_git[copy.folder][f"{copy.id}/{name}"] if it.digest() != last.digest()
        ]
        if not (versions and is_text(last) and is_text(edited)):
            return None
        lines, upstream = lines_in(last), files_for(standing.upstream(copy.target), copy.target).get(name)
        edits, known, suspects = set(diff(lines, lines_in(edited))), set(lines_in(upstream or last)), []
        for file in versions:
            back = diff(lines, lines_in(file))
            shared = [hunk for hunk in back if hunk in edits]
            # Taking one's own edit back also gives an older version.
            removed = {line for hunk in shared for line in lines[hunk.start : hunk.end]}
            restored = {line for hunk in shared for line in hunk.new}
            undoes_upstream = any(map(str.strip, (removed & known) | (restored - known)))
            if undoes_upstream and 2 * len(shared) > len(back):
                suspects.append((len(back) - 2 * len(shared), file))
        likeliest = (file for _, file in sorted(suspects, key=lambda it: it[0]))
        return next((file for file in likeliest if was_generated(copy.folder, file)), None)


def _spelled(file: File, name: str, skill: SkillTemplate, target: Target) -> File:
    """With its paths as the target gets them."""
    if not (is_page(name) and is_text(file)):
        return file
    return with_lines(file, lines_of(Speller(skill, target).spelled("".join(lines_in(file)), name)))


def _at_hand(copy: Copy, name: str, others: Sequence[Copy], standing: Standing) -> Iterator[File]:
    """Texts that may be the one last generated, and that need no history to find."""
    yield (edited := copy.files[name])
    target, stored = copy.target, standing.edits.get(name)
    upstream = standing.upstream(target)
    # If the stored edits or an overlay are newer than the last emit, that emit wrote the text without them.
    for skill in (standing.current, standing.upstream, standing.bare):
        with suppress(SkillgenError):
            if file := files_for(skill(target), target).get(name):
                yield file
    # If the pack is newer, that emit wrote what was stored.
    for file in filter(None, stored or ()):
        yield file
        if name == SKILL_FILE and upstream:
            with suppress(SkillgenError):
                yield files_for(with_page(upstream, lines_in(file), name), target)[name]
        elif upstream:
            yield _spelled(file, name, upstream, target)
    # Another agent's copy has the same text, below frontmatter in its own layout.
    for twin in (it.files[name] for it in others if name in it.files and name not in it.changed):
        yield twin
        if is_text(twin) and is_text(edited):
            yield (twin := _spelled(twin, name, upstream, target) if upstream else twin)
            mine, theirs = lines_in(edited), lines_in(twin)
            yield with_lines(twin, [*mine[: body_start(mine)], *theirs[body_start(theirs) :]])
