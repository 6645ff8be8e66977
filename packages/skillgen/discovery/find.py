"""Finds the skill folders below a folder, at any depth."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from skillgen.errors import NotRead, Report, SkillgenError
from skillgen.files.read import JUNK, is_within
from skillgen.files.source import DISK, Entry, Source
from skillgen.limits import FRONTMATTER_BYTES
from skillgen.manifest import MANIFEST, PENDING, generated_ids
from skillgen.model.pack import EDITS, PACK_FILE, PROJECT_PACK

_SKILL_FILES = ("skill.md", "skill.md.jinja")
_NOT_SEARCHED = JUNK | {PROJECT_PACK}


class Found(NamedTuple):
    folder: str
    skill_files: list[Entry]
    """SKILL.md, in any case and with or without `.jinja`. More than one is a fault."""
    others: list[Entry]
    generated: bool
    """Whether a manifest below the searched folder says that skillgen wrote it."""
    is_outside: bool = False
    """It is a link out of the boundary: a fault of this skill, which must not be read."""
    id: str = ""
    """The id that an entry gives it, in place of its own."""


def find_skills(
    top: str,
    report: Report,
    boundary: str | None = None,
    *,
    below_root: bool = False,
    packs: list[str] | None = None,
    ignores: Callable[[str, bool], bool] | None = None,
    source: Source = DISK,
) -> Iterator[Found]:
    """Each skill once, in a fixed order. No link is followed out of `boundary`, a real path.

    With `below_root`, the search goes on where `top` is itself a skill. `packs` gets each folder on the way
    that has a `pack.yaml`. `ignores` is as in `Bounds`.
    """
    real_top, worth_a_look = source.real(top), source.folders_above(_matters)
    waiting = deque([(top, real_top, False)])
    links: deque[tuple[str, bool]] = deque()
    searched: set[str] = set()
    while waiting or links:
        # Links come last, so that a skill is found under its own path where it has one.
        if not waiting:
            link, generated = links.popleft()
            if real_link := _followed(link, boundary, source, report):
                waiting.append((link, real_link, generated))
            continue
        folder, real, generated = waiting.popleft()
        if real in searched:
            continue
        searched.add(real)
        skill_files: list[Entry] = []
        others: list[Entry] = []
        for entry in source.entries(folder):
            if ignores and ignores(f"{real}{os.sep}{entry.name}", entry.is_dir(follow_symlinks=False)):
                continue
            is_its_file = entry.name.lower() in _SKILL_FILES and not entry.is_dir(follow_symlinks=False)
            if is_its_file and entry.is_symlink() and source.kind(entry.path) == "nothing":
                report.leave_out(entry.path, "the symlink leads nowhere", "fix or remove it")
                continue
            (skill_files if is_its_file else others).append(entry)
        if len(skill_files) == 1 and others and _is_a_page(skill_files[0], source):
            report.leave_out(
                skill_files[0].path,
                "taken for a page about skills",
                "if it is one, name it SKILL.md",
            )
        elif skill_files:
            is_outside = boundary is not None and not is_within(real, boundary)
            yield Found(folder, skill_files, [] if is_outside else others, generated, is_outside)
            if not (below_root and real == real_top):
                continue
        names = {entry.name for entry in others}
        if "pyvenv.cfg" in names:
            continue
        if packs is not None and PACK_FILE in names:
            packs.append(folder)
        is_output = real != real_top and (MANIFEST in names or PENDING in names)
        ours = generated_ids(folder, source) if is_output else ()
        for entry in others:
            if entry.name in _NOT_SEARCHED or (entry.name == EDITS and PACK_FILE in names):
                continue
            if entry.is_symlink():
                links.append((entry.path, generated or entry.name in ours))
            elif entry.is_dir():
                inner = f"{real}{os.sep}{entry.name}"
                if worth_a_look is None or inner in worth_a_look:
                    waiting.append((entry.path, inner, generated or entry.name in ours))
            elif not skill_files and _is_misnamed(entry.name.lower()):
                fix = "name it SKILL.md or SKILL.md.jinja"
                report.warnings.append(NotRead(entry.path, None, "this file is not read", fix))


def _matters(name: str) -> bool:
    """Whether the search has anything to say of a file with this name."""
    return name.lower().startswith("skill.md") or name == PACK_FILE


def _is_misnamed(name: str) -> bool:
    """Such as SKILL.md.txt. A sample is not meant to be read."""
    return name.startswith("skill.md.") and not name.endswith((".example", ".sample"))


def _is_a_page(entry: Entry, source: Source) -> bool:
    """Such as docs/skill.md. Taken for a skill, it would make resources of all the skills below it."""
    if entry.name.startswith("SKILL.") or entry.name.endswith(".jinja") or entry.is_symlink():
        return False
    with suppress(SkillgenError):
        return not re.search(rb"(?:^|[\r\n])name:", source.read_bytes(entry.path)[:FRONTMATTER_BYTES])
    return False


def _followed(link: str, boundary: str | None, source: Source, report: Report) -> str | None:
    """The folder that a link outside any skill leads to, if it is to be searched."""
    kind = source.kind(link)
    if kind == "loop":
        report.error(link, None, "the symlink loops", "remove it")
    elif kind in ("nothing", "other") and os.path.basename(os.path.dirname(link)) == "skills":
        report.leave_out(link, "the symlink leads nowhere", "fix or remove it")
    if kind != "folder":
        return None
    real = source.real(link)
    if boundary is None or is_within(real, boundary) or is_skill(real, source):
        return real
    # A repository may link to anything; only a link to skills is our concern.
    with suppress(SkillgenError):
        if any(is_skill(entry.path, source) for entry in source.entries(real)):
            fix = "copy the skills in, or add their folder as a pack"
            report.error(link, None, "the symlink leaves the pack", fix)
    return None


def is_skill(folder: str, source: Source) -> bool:
    return any(source.kind(page) == "file" for page in possible_pages(folder))


def possible_pages(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in ("SKILL.md", "skill.md", "SKILL.md.jinja")]
