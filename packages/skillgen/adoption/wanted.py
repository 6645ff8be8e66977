"""What a skill should become: today's render, with the edits of every copy merged into it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from skillgen.adoption.blocks import ClashError, blocks_of, differing, joined, merge_blocks, name_of, taken
from skillgen.adoption.copies import Copy
from skillgen.adoption.merge import merge_text
from skillgen.adoption.naming import Names, cannot_tell, clash
from skillgen.adoption.originals import Originals, before_appends
from skillgen.adoption.pages import CLASH, Page, body_of, comments_in, fields_of, merge_value, read_page
from skillgen.adoption.trial import files_for
from skillgen.errors import ConflictError, Problem, Report, fault
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.tree import File, Tree, looks_like_text
from skillgen.text.frontmatter import Frontmatter


class Wanted(NamedTuple):
    fields: dict[str, Any]
    body: str
    resources: Tree
    comments: tuple[str, ...] = ()
    """What the user wrote in the frontmatter that is no field."""
    head: Frontmatter | None = None
    """How the user spelled the frontmatter."""


def wanted_from_edits(
    skill: SkillTemplate, copies: Sequence[Copy], originals: Originals, names: Names, report: Report
) -> Wanted:
    today = wanted = Wanted(fields_of(skill), body_of(skill), dict(skill.resources))
    merged: list[Copy] = []
    for copy in (copy for copy in copies if copy.changed):
        rendered = files_for(skill, copy.target)
        # Each copy meets upstream alone first, so that a clash is laid at the right door.
        own = today._replace(resources=today.resources | _resources(copy, rendered, originals, names))
        if SKILL_FILE in copy.changed:
            own = _with_page(own, copy, rendered[SKILL_FILE], originals.get(copy.path()), names, report)
        wanted = _together(today, own, wanted, [*merged, copy]) if merged else own
        merged.append(copy)
    return wanted


def wanted_whole(copies: Sequence[Copy], originals: Originals) -> Wanted:
    """For the user's own skill, and for one that no pack has: the folder as it stands."""
    whole = [copy for copy in copies if SKILL_FILE in copy.files]
    if not whole:
        cause = f"no pack has this skill any more, and its {SKILL_FILE} is gone"
        raise fault(f"{copies[0].folder}/{copies[0].id}", None, cause, "move the files that you want to keep")
    first, *others = sorted(whole, key=lambda copy: SKILL_FILE not in copy.changed)
    page = read_page(first.files[SKILL_FILE].read(), first.path())
    fields = {key: value for key, value in page.fields.items() if key != "name"}
    resources = {name: file for name, file in first.files.items() if name != SKILL_FILE}
    wanted = Wanted(fields, page.body, resources, head=page.head)
    for other in others:
        if SKILL_FILE in other.changed:
            mine = read_page(other.files[SKILL_FILE].read(), other.path())
            original = originals.get(other.path())
            base = read_page(original.read(), other.path()) if original else None
            if not base and mine.body.strip() != page.body.strip():
                raise _differently([first, other], ["the text"])
            before = Wanted(base.fields, base.body, {}) if base else Wanted({}, mine.body, {})
            comments = tuple(comments_in(mine.head.text, mine.head.values))
            own = Wanted(mine.fields, mine.body, {}, comments)
            wanted = _together(before, own, wanted, [first, other])
    for other in (copy for copy in copies if copy is not first):
        for name in other.changed.keys() - {SKILL_FILE}:
            if first.changed.get(name, other.changed[name]) != other.changed[name]:
                raise _differently([first, other], [name])
            wanted.resources[name], first = other.files[name], _noting(first, name, other)
    return wanted._replace(fields={key: value for key, value in wanted.fields.items() if key != "name"})


def _noting(copy: Copy, name: str, other: Copy) -> Copy:
    return copy._replace(changed=copy.changed | {name: other.changed[name]})


def _with_page(
    today: Wanted, copy: Copy, rendered: File, original: File | None, names: Names, report: Report
) -> Wanted:
    path = copy.path()
    mine, now = read_page(copy.files[SKILL_FILE].read(), path), read_page(rendered.read(), path)
    if mine.fields.get("name", copy.id) != copy.id:
        fix = f'put "{copy.id}" back; for a new skill, copy the folder into .skillgen/skills/'
        raise fault(path, mine.head.values.line("name"), "a skill's name must equal its folder", fix)
    mine.fields["name"] = copy.id
    my_blocks, blocks = blocks_of(mine.body), blocks_of(today.body)
    parts = names.parts(path, mine.body, today.body)
    names.check_fields(path, [*mine.fields, *now.fields])
    original = original or (before_appends(copy, mine, parts, blocks) if parts else None)
    base = read_page(original.read(), path) if original else now
    if not original:
        mine = _named_only(mine, now, names, path, report)
        my_blocks = taken(blocks, my_blocks, parts)
    fields = _fields(base.fields, mine.fields, today.fields, now.fields)
    fields |= {key: mine.fields.get(key) for key in names.fields if fields.get(key) is CLASH}
    base_blocks = blocks_of(base.body) if original else blocks
    clashing: list[str] = []
    try:
        try:
            merged = merge_blocks(base_blocks, my_blocks, blocks)
        except ClashError as error:
            merged = merge_blocks(base_blocks, my_blocks, taken(blocks, my_blocks, parts & {*error.parts}))
    except ClashError as error:
        clashing = [name_of(part, blocks, my_blocks) for part in error.parts]
        if not clashing:
            fix = "put the sections back in their order, adopt the other edits, then move them again"
            raise ConflictError(Problem(path, None, "you and upstream both moved sections", fix)) from None
    if (keys := [key for key, value in fields.items() if value is CLASH]) or clashing:
        raise clash(path, Names(clashing, keys))
    known = comments_in(base.head.text, base.head.values)
    comments = tuple(text for text in comments_in(mine.head.text, mine.head.values) if text not in known)
    body = joined(merged, my_blocks if merged is my_blocks and original else blocks)
    return Wanted(_given(fields), body, today.resources, comments, mine.head)


def _named_only(mine: Page, now: Page, names: Names, path: str, report: Report) -> Page:
    """With no original, a difference is the user's only where the user says so."""
    my_blocks, blocks = blocks_of(mine.body), blocks_of(now.body)
    parts = names.parts(path, mine.body, now.body)
    keys = [key for key in mine.fields | now.fields if mine.fields.get(key) != now.fields.get(key)]
    others = Names(
        [name_of(part, my_blocks, blocks) for part in differing(my_blocks, blocks) if part not in parts],
        [key for key in keys if key not in names.fields],
    )
    if others.flags and not (names.sections or names.fields):
        raise cannot_tell(path, others)
    if others.flags:
        report.warn(path, None, f"not named, so taken from the pack: {others.words}")
    return mine._replace(fields=_given(now.fields | {key: mine.fields.get(key) for key in names.fields}))


def _fields(base: dict[str, Any], mine: dict[str, Any], into: dict[str, Any], now: dict[str, Any]) -> Any:
    """`now` is `into` as the copy's target shows it, with a made description or with fields moved."""
    merged = dict(into)
    for key in (key for key in base | mine if base.get(key) != mine.get(key)):
        theirs = now if key == "description" or key not in ("metadata", *into) else into
        merged[key] = merge_value(key, base.get(key), mine.get(key), theirs.get(key))
    return merged


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _resources(copy: Copy, rendered: Tree, originals: Originals, names: Names) -> Tree:
    files: Tree = {}
    unknown: list[str] = []
    clashing: list[str] = []
    for name in (name for name in copy.changed if name != SKILL_FILE):
        file, now, original = copy.files[name], rendered.get(name), originals.get(copy.path(name))
        recorded = copy.recorded(name)
        if now and recorded and now.digest() not in (recorded, copy.changed[name]):
            merged = _merged_file(original, file, now) if original else None
            if not merged and name not in names.files:
                (clashing if original else unknown).append(name)
            file = merged or file
        files[name] = file
    if clashing:
        raise clash(copy.path(clashing[0]), Names(files=clashing + unknown))
    if unknown:
        raise cannot_tell(copy.path(unknown[0]), Names(files=unknown))
    return files


def _merged_file(base: File, mine: File, theirs: File) -> File | None:
    executable = mine.executable
    if base.digest() in (mine.digest(), theirs.digest()):
        return (theirs if base.digest() == mine.digest() else mine)._replace(executable=executable)
    versions = [file.read() for file in (base, mine, theirs)]
    if not all(map(looks_like_text, versions)):
        return None
    # Latin-1 carries any bytes through unchanged.
    text = merge_text(*(data.replace(b"\r\n", b"\n").decode("latin-1") for data in versions))
    if text is None:
        return None
    return File(text.replace("\n", "\r\n" if b"\r\n" in versions[2] else "\n").encode("latin-1"), executable)


def _together(base: Wanted, mine: Wanted, theirs: Wanted, copies: list[Copy]) -> Wanted:
    """The edits of one more copy, added to those of the copies before it."""
    fields = _fields(base.fields, mine.fields, theirs.fields, theirs.fields)
    resources: dict[str, File | None] = dict(theirs.resources)
    for name, file in mine.resources.items():
        before, other = base.resources.get(name), theirs.resources.get(name)
        if file is not before:
            is_free = not other or other is before or other.digest() == file.digest()
            resources[name] = file if is_free else before and other and _merged_file(before, file, other)
    clashes = [
        key
        for key, value in (fields | resources).items()
        if value is CLASH or (key in resources and not value)
    ]
    blocks = blocks_of(theirs.body)
    try:
        body = joined(merge_blocks(blocks_of(base.body), blocks_of(mine.body), blocks), blocks)
    except ClashError as error:
        clashes += [name_of(part, blocks) for part in error.parts] or ["the order of sections"]
    if clashes:
        raise _differently(copies, clashes)
    files = {name: file for name, file in resources.items() if file}
    return Wanted(_given(fields), body, files, theirs.comments + mine.comments, theirs.head or mine.head)


def _differently(copies: list[Copy], parts: Iterable[str]) -> ConflictError:
    *earlier, last = (f"{copy.folder}/{copy.id}" for copy in copies)
    cause = f"edited differently here and in {', '.join(earlier)}: {', '.join(parts)}"
    return ConflictError(Problem(last, None, cause, "make the copies agree, or delete the one not needed"))
