"""Merges the edits of a skill's other files into today's render."""

from attrs import evolve

from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.merge import merge_text
from skillgen.commands.adopt.originals import Originals
from skillgen.commands.adopt.user_choices import UserChoices, cannot_tell, clash
from skillgen.files.tree import File, Tree, looks_like_text
from skillgen.model.skill import SKILL_FILE


def edited_files(copy: Copy, rendered: Tree, originals: Originals, names: UserChoices) -> Tree:
    files: Tree = {}
    unknown: list[str] = []
    clashing: list[str] = []
    for name in (name for name in copy.changed if name != SKILL_FILE):
        file, now, original = copy.files[name], rendered.get(name), originals.get(copy.path(name))
        recorded = copy.recorded(name)
        if now and recorded and copy.entry and copy.entry.files[name].executable == file.executable:
            file = evolve(file, executable=now.executable)
        if now and file.measure()[1] and not now.measure()[1]:
            # The CRLF is an editor's or git's, and would break a script in every other clone.
            file = evolve(file, data=file.read().replace(b"\r\n", b"\n"))
        if now and (recorded or not copy.entry) and now.digest() not in (recorded, copy.changed[name]):
            merged = merged_file(original, file, now) if original else None
            if not merged and name not in names.files:
                (clashing if original else unknown).append(name)
            file = merged or file
        files[name] = file
    if clashing:
        raise clash(copy.path(clashing[0]), UserChoices(files=clashing + unknown))
    if unknown:
        raise cannot_tell(copy.path(unknown[0]), UserChoices(files=unknown), bool(copy.entry))
    return files


def merged_file(base: File, mine: File, theirs: File) -> File | None:
    executable = mine.executable
    if base.digest() in (mine.digest(), theirs.digest()):
        return evolve((theirs if base.digest() == mine.digest() else mine), executable=executable)
    versions = [file.read() for file in (base, mine, theirs)]
    if not all(map(looks_like_text, versions)):
        return None
    # Latin-1 carries any bytes through unchanged.
    text = merge_text(*(data.replace(b"\r\n", b"\n").decode("latin-1") for data in versions))
    if text is None:
        return None
    return File(text.replace("\n", "\r\n" if b"\r\n" in versions[2] else "\n").encode("latin-1"), executable)
