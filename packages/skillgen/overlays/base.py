"""The files in `overlays/.base/ID/`: what each file of the skill was when the overlay was written.

A text is kept whole, as NAME.txt, which no agent or formatter takes for a skill. Any other file, and one
that the overlay adds or removes, is kept as its digest, in NAME.sha256. SKILL.md.sha256 has the digests of
the parts of SKILL.md that the overlay takes the place of.
"""

import json
import re
from collections.abc import Iterable, Iterator

from attrs import frozen

from skillgen.errors import Problem, SkillgenError, fault, slashed
from skillgen.files.read import check_size, decode
from skillgen.files.tree import File, Tree, looks_like_text
from skillgen.limits import TEXT_BYTES
from skillgen.loader.resources import refuse_damaged, resource_conflicts
from skillgen.manifest import OWN_PREFIX
from skillgen.markdown.frontmatter import split
from skillgen.markdown.outline import Section, outline, part_digest
from skillgen.merge.layout import Layout, body_start
from skillgen.merge.line_diff import Lines, lines_of
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft, base_mark
from skillgen.model.skill import SKILL_FILE

FOLDER = "overlays/.base"
NEEDS_BASE = ".base"
"""The value of `based-on` by which an overlay that has lost its base is told from a hand-written one."""
PAGE = f"{SKILL_FILE}.txt"
PARTS = f"{SKILL_FILE}.sha256"
_NOTE = "The text that the overlay was written against, kept by skillgen. Sections that the overlay adds: "


@frozen
class BasePage:
    lines: Lines
    added: frozenset[str]
    """The casefolded titles of the sections that the overlay adds. Its other headings are upstream's."""


def base_names(name: str) -> tuple[str, str]:
    return f"{name}.txt", f"{name}.sha256"


def is_base_or_mark(path: str) -> bool:
    """For a path in a pack: whether the file only serves the merge, and holds no text of the user's."""
    return path.startswith(FOLDER) or path.rpartition("/")[2].startswith(OWN_PREFIX)


def has_base(draft: Draft, name: str) -> bool:
    return any(it in draft.base for it in base_names(name) if it != PARTS)


def check_has_base(draft: Draft, line: int) -> None:
    if not has_base(draft, SKILL_FILE):
        cause = f"the text that this was written against is missing: {FOLDER}/{draft.id}/{PAGE}"
        fix = "restore it from git, or delete this line to apply the overlay as it stands, with no merge"
        raise fault(draft.path, line, cause, fix)


def lost_file_bases(draft: Draft) -> Iterator[Problem]:
    """Without its base, an edited file would hold back all of upstream's changes to it."""
    for stored, file in draft.resources.items():
        name = stored.removesuffix(TEMPLATE_SUFFIX) if draft.templated else stored
        if (mark := draft.marks.get(base_mark(stored))) and not has_base(draft, name):
            cause = f"the text that this was written against is missing: {FOLDER}/{draft.id}/{name}.*"
            fix = "restore it from git or from the clone that adopted the edit; "
            fix += f"to use this file as it stands, with no merge, delete {slashed(str(mark.stored_at))}"
            yield Problem(file.stored_at, None, cause, fix)


def page_base(lines: Lines, overlay_body: str) -> File:
    added = titles_in(outline(overlay_body)) - titles_in(Layout(lines).root)
    return File("".join([f"{_NOTE}{json.dumps(sorted(added), ensure_ascii=False)}\n", *lines]).encode())


def parts_base(lines: Lines, replaced: Iterable[str]) -> File:
    """The digests by which an overlay is known to lie beside its own base.

    Git can join one branch's overlay with another's newer base, and see no conflict. The overlay's copy of a
    part would then undo upstream's changes to that part.

    Every part has a line of its own below its name, so that branches which replace different parts merge.
    """
    digests = set(map(_words_digest, replaced))
    entries = (f"# {name!a}\n{it if it in digests else '-'}\n" for name, it in _parts_in(lines))
    return File("".join(entries).encode())


def _parts_in(lines: Lines) -> Iterator[tuple[str, str]]:
    """The name and the digest of each field, of each section, and of the text above its first subsection."""
    head, body, _, _ = split("".join(lines), PAGE)
    yield from ((key, _words_digest(value)) for key, value in head.values.items())
    for section in (root := outline(body), *(trail[-1] for trail in root.walk())):
        yield section.title, _words_digest(section)
        yield f"{section.title} (intro)", _words_digest(section.text)


def _words_digest(part: object) -> str:
    return part_digest(" ".join(str(part).split()))


def titles_in(root: Section) -> set[str]:
    return {trail[-1].title.casefold() for trail in root.walk()}


def read_page_base(draft: Draft) -> BasePage | None:
    if not (file := draft.base.get(PAGE)):
        return None
    path = file.stored_at or PAGE
    check_size(file.size, 2 * TEXT_BYTES, path)
    refuse_damaged(data := file.read(), path)
    lines = lines_of(decode(data, path))
    if not body_start(lines) and not body_start(lines[1:]):
        raise fault(path, 1, "this is not the whole text that adopt kept", "restore it from git")
    if lines[0].rstrip() == "---":
        return BasePage(lines, frozenset())
    parts = draft.base.get(PARTS, File(b"")).read().decode(errors="replace")
    digests = set(re.findall(r"(?m)^[0-9a-f]{12}\b", parts))
    if digests and digests - {digest for _, digest in _parts_in(lines[1:])}:
        cause = "this was written against another text than its base now holds, as after a merge in git"
        fix = f"take it and {FOLDER}/{draft.id}/SKILL.md.* from one branch, run `skillgen adopt`, "
        fix += "and make again any edit that is then missing"
        raise fault(draft.path, None, cause, fix)
    return BasePage(lines[1:], frozenset(map(_unquoted, re.findall(r'"((?:[^"\\]|\\.)*)"', lines[0]))))


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def read_file_base(draft: Draft, name: str) -> Lines:
    file = draft.base[f"{name}.txt"]
    if problems := resource_conflicts({name: file}):
        raise SkillgenError(*problems)
    return lines_in(file)


def file_base(name: str, upstream: File | None, mine: File | None) -> Tree:
    if upstream and mine and is_text(upstream) and is_text(mine):
        return {f"{name}.txt": File(upstream.read())}
    return {f"{name}.sha256": File(f"{digest_of(upstream)}\n".encode())}


def digest_of(file: File | None) -> str:
    return file.digest() if file else "absent"


def base_digest(draft: Draft, name: str) -> str:
    if text := draft.base.get(f"{name}.txt"):
        return text.digest()
    return draft.base[f"{name}.sha256"].read().decode("utf-8-sig", "replace").strip()


def is_text(file: File) -> bool:
    return file.size <= TEXT_BYTES and looks_like_text(file.read())


def lines_in(file: File) -> list[str]:
    """Whatever the encoding, `with_lines` gives the same bytes back."""
    return lines_of(file.read().replace(b"\r\n", b"\n").decode(errors="surrogateescape"))


def with_lines(file: File, lines: Lines) -> File:
    """The file with other text, and its own line endings."""
    old, data = file.read(), "".join(lines).encode(errors="surrogateescape")
    if old and not old.endswith(b"\n") and lines[-1:] == lines_in(file)[-1:]:
        data = data[:-1]
    return File(data.replace(b"\n", b"\r\n") if b"\r\n" in old else data, file.executable)
