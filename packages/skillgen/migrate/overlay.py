"""Converts an overlay that an earlier `adopt` wrote into edits, and whatever of the overlay is left.

Releases 0.2.0 and 0.3.0 applied such an overlay to a base, and merged the result with today's skill:

    overlays/ID.md                        has `based-on: .base`
    overlays/ID/.skillgen-NAME.needs-base says that the resource NAME has a base
    overlays/.base/ID/SKILL.md.txt        a line that lists the sections that the overlay adds, then the page
    overlays/.base/ID/SKILL.md.sha256     the digests of the parts that the overlay takes the place of
    overlays/.base/ID/NAME.txt            a resource's text
    overlays/.base/ID/NAME.sha256         or only its digest, or "absent"

Release 0.1.0 kept no base. Its `based-on` maps each part that the overlay replaces to a fingerprint.
"""

import copy
import hashlib
import os
import re
from collections.abc import Collection, Iterator

from attrs import evolve

from skillgen.edits.merge import as_typed, merge_file, page_file
from skillgen.errors import Problem, Report, SkillgenError, fault, slashed
from skillgen.files.read import check_size, decode
from skillgen.files.tree import File, Tree, same_file
from skillgen.limits import TEXT_BYTES
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.loader.resources import refuse_damaged, resource_conflicts
from skillgen.markdown.frontmatter import DROP, Frontmatter, changed_head, split
from skillgen.markdown.outline import Section, SectionFinder, outline
from skillgen.merge.layout import Layout, body_start
from skillgen.merge.line_diff import Hunk, Lines, diff, lines_of, patched
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft, EditedFile
from skillgen.model.skill import SKILL_FILE, Credit, SkillTemplate, text_list
from skillgen.model.targets import TARGETS
from skillgen.overlays.changes import FILE
from skillgen.overlays.combine import apply_alone
from skillgen.overlays.page import page_of, with_page
from skillgen.overlays.parse import replaces_body
from skillgen.overlays.parse_sections import without_intro
from skillgen.templating.render import Renderer

BASED_ON = "based-on"
BASES = ".base"
PAGE, PARTS = f"{SKILL_FILE}.txt", f"{SKILL_FILE}.sha256"
_NOT_ON_A_PAGE = ("when", "auto-load-triggers", "preloaded-by", "required")


def in_steps(
    old: Draft, renderer: Renderer, today: SkillTemplate, earlier: tuple[Credit, ...]
) -> list[Draft]:
    """For an overlay that must be converted anew for each target. The pack's own edits come after it."""
    later = Draft(old.id, old.path, NO_FRONTMATTER, b"", 1, False, {}, is_overlay=True, edits=old.edits)
    return [converted(old, renderer, today, earlier), later] if renderer.applies(old) else [later]


def converted(old: Draft, renderer: Renderer, today: SkillTemplate, earlier: tuple[Credit, ...]) -> Draft:
    """What is left of the overlay, with the rest as its only edits.

    `today` is the skill below the overlay, and has the `earlier` changes of other packs.
    """
    report, bases = Report(), bases_of(old)
    report.errors += _lost_bases(old)
    report.raise_errors()
    stale = stale_parts(old, today)
    for name in stale:
        cause = (
            f'"{name.removeprefix(FILE)}" of {today.id} has changed upstream, but this overlay replaces it'
        )
        fix = "run `skillgen adopt`, which merges the two if git has the old text; otherwise take over what "
        fix += f'you want of upstream\'s text, and delete "{BASED_ON}"'
        if renderer.pack.location.kind != "project":
            fix = "ask the author of the pack to bring the overlay up to date"
        report.warn(old.path, old.head.values.line(BASED_ON), cause, fix)

    values = {key: value for key, value, _, is_extra in renderer.entries(old, report) if not is_extra}
    removed = text_list("remove", values.get("remove", []), old.path, old.head.values.line("remove"))
    files: dict[str, File | None] = {it.removeprefix(FILE): None for it in removed if it.startswith(FILE)}
    files |= renderer.resources(old, report)
    edits = {}
    for name, mine in files.items():
        if _has_base(bases, name):
            edits[name] = EditedFile(_base_file(bases, name, today.resources.get(name), mine), mine)
        elif FILE + name in _fingerprints(old) and name in today.resources and not stale:
            edits[name] = EditedFile(File(today.resources[name].read()), mine)

    has_page = bool(old.source) and (PAGE in bases or bool(_fingerprints(old) and not stale))
    if has_page:
        edits[SKILL_FILE] = _edited_page(old, renderer, today, earlier, edits, report)
    report.raise_errors()
    left = _what_is_left(old, removed, edits)
    edits = {name: _as_typed(name, it, today) for name, it in sorted(edits.items()) if not same_file(*it)}
    return left._replace(edits=edits, warnings=(*old.warnings, *report.warnings), in_steps=None)


def _as_typed(name: str, edit: EditedFile, skill: SkillTemplate) -> EditedFile:
    """0.3.0 stored some paths as it emitted them, which would pass for a change of upstream's."""
    today = page_file(skill) if name == SKILL_FILE else skill.resources.get(name)
    if not (edit.base and edit.mine and today):
        return edit
    base, mine = (as_typed(it, name, today, skill, TARGETS["strict"]) for it in (edit.base, edit.mine))
    if base is edit.base:
        return edit
    # The first wins a tie, so the stored text changes only if that ends a conflict.
    choices = edit, EditedFile(base, mine)
    return min(choices, key=lambda it: len(merge_file(name, it.base, it.mine, today).clashes))


def without_based_on(old: Draft) -> Draft:
    """Nothing else knows the key. The text keeps it, and so the other entries keep their line numbers."""
    values = copy.copy(old.head.values)
    values.pop(BASED_ON, None)
    return old._replace(head=old.head._replace(values=values))


def _typed_head(old: Draft) -> Frontmatter:
    return split(str(old.head), old.path).head


def bases_of(old: Draft) -> Tree:
    """By their paths in `overlays/.base/ID/`."""
    folder = f"{BASES}/{old.id}/"
    return {path.removeprefix(folder): it for path, it in old.old_files.items() if path.startswith(folder)}


def _has_base(bases: Tree, name: str) -> bool:
    return f"{name}.txt" in bases or f"{name}.sha256" in bases


def _name_of(stored: str, draft: Draft) -> str:
    return stored.removesuffix(TEMPLATE_SUFFIX) if draft.templated else stored


def _lost_bases(old: Draft) -> Iterator[Problem]:
    """Applied as it stands, such an overlay would hold back upstream's changes without a word."""
    bases, values = bases_of(old), _typed_head(old).values
    based_on, line = values.get(BASED_ON, {}), values.line(BASED_ON)
    cause = f"the text that this was written against is missing: overlays/{BASES}/{old.id}/"
    if based_on == BASES and PAGE not in bases:
        fix = "restore it from git, or delete this line to apply the overlay as it stands, with no merge"
        yield Problem(old.path, line, cause + PAGE, fix)
    elif based_on != BASES and not isinstance(based_on, dict):
        yield Problem(
            old.path, line, f'"{BASED_ON}" must map sections and files to fingerprints', "remove it"
        )
    for stored, file in old.resources.items():
        folder, slash, name = stored.rpartition("/")
        mark = old.old_files.get(f"{old.id}/{folder}{slash}.skillgen-{name}.needs-base")
        if mark and not _has_base(bases, _name_of(stored, old)):
            fix = "restore it from git or from the clone that adopted the edit; "
            fix += f"to use this file as it stands, with no merge, delete {slashed(str(mark.stored_at))}"
            yield Problem(file.stored_at, None, f"{cause}{_name_of(stored, old)}.*", fix)


def _what_is_left(old: Draft, removed: Collection[str], moved: Collection[str]) -> Draft:
    """Its comments, and what it says of anything but the `moved` files."""
    typed, has_moved = _typed_head(old), SKILL_FILE in moved
    entries = {key: DROP for key in typed.values if has_moved and key not in _NOT_ON_A_PAGE}
    kept = [
        it for it in removed if (it.removeprefix(FILE) not in moved if it.startswith(FILE) else not has_moved)
    ]
    if has_moved or len(kept) < len(removed):
        entries["remove"] = kept or DROP
    text = changed_head(typed, entries) + ("" if has_moved else old.body)
    head, _, body_line, _ = split(text, old.path)
    resources = {name: it for name, it in old.resources.items() if _name_of(name, old) not in moved}
    gone = {f"{old.id}/{name}": it for name, it in old.resources.items() if name not in resources}
    if old.source:
        gone[os.path.basename(old.path)] = File(old.source)
    left = old._replace(head=head, source=text.encode(), body_line=body_line, resources=resources)
    return without_based_on(left._replace(old_files={**gone, **old.old_files}))


def _base_file(bases: Tree, name: str, today: File | None, mine: File | None) -> File | None:
    """Never executable: an overlay could set the exec bit, but not clear it."""
    text = bases.get(f"{name}.txt")
    # An empty base may be a damaged one. Merging by it would put one whole text below the other.
    if text and text.size:
        if problems := resource_conflicts({name: text}):
            raise SkillgenError(*problems)
        return File(text.read())
    digest = text.digest() if text else bases[f"{name}.sha256"].read().decode("utf-8-sig", "replace").strip()
    if digest == "absent":
        return None
    if same := next((it for it in (today, mine) if it and it.digest() == digest), None):
        return File(same.read())
    # Upstream has changed the file since. Any other bytes give that conflict, unless they are merged as text.
    return File(f"\0Only the SHA-256 of this file was kept: {digest}\n".encode())


def _edited_page(
    old: Draft,
    renderer: Renderer,
    today: SkillTemplate,
    earlier: tuple[Credit, ...],
    files: dict[str, EditedFile],
    report: Report,
) -> EditedFile:
    page: Lines = page_of(today)
    base = page
    if PAGE in bases_of(old):
        base, added = read_base_page(old)
        if not replaces_body(old):
            base = _with_named_sections(base, added, page, old, renderer.body(old, Report()))
    was = today if base == page else with_page(today, base, bases_of(old)[PAGE].stored_at or old.path)
    # A file that the overlay removes was there then, whatever has become of it.
    was = evolve(was, resources={**dict.fromkeys(files, File(b"")), **was.resources})
    _, mine = apply_alone(was, renderer, old, report, earlier)
    return EditedFile(File("".join(base).encode()), File("".join(mine).encode()))


def read_base_page(old: Draft) -> tuple[Lines, set[str]]:
    """The page, and the casefolded titles of the sections that the overlay adds to it."""
    bases = bases_of(old)
    path = bases[PAGE].stored_at or PAGE
    check_size(bases[PAGE].size, 2 * TEXT_BYTES, path)
    refuse_damaged(data := bases[PAGE].read(), path)
    lines = lines_of(decode(data, path))
    if not body_start(lines) and not body_start(lines[1:]):
        raise fault(path, 1, "this is not the whole text that adopt kept", "restore it from git")
    if lines[0].rstrip() == "---":
        return lines, set()
    note, *page = lines
    # Git could join one branch's overlay with another's newer base, and see no conflict.
    digests = re.findall(r"(?m)^[0-9a-f]{12}\b", bases.get(PARTS, File(b"")).read().decode(errors="replace"))
    if {*digests} - {_digest(" ".join(str(part).split())) for part in _parts_of(page, path)}:
        cause = "this was written against another text than its base now holds, as after a merge in git"
        fix = f"take it and overlays/{BASES}/{old.id}/SKILL.md.* from one branch, run `skillgen adopt`, "
        fix += "and make again any edit that is then missing"
        raise fault(old.path, None, cause, fix)
    return page, {re.sub(r"\\(.)", r"\1", it) for it in re.findall(r'"((?:[^"\\]|\\.)*)"', note)}


def _parts_of(page: Lines, path: str) -> Iterator[object]:
    """Each field's value, each section, and the text above each section's first subsection."""
    head, body, _, _ = split("".join(page), path)
    yield from head.values.values()
    for section in (root := outline(body), *(trail[-1] for trail in root.walk())):
        yield from (section, section.text)


def _with_named_sections(base: Lines, added: set[str], today: Lines, old: Draft, body: str) -> Lines:
    """The base, with each section that upstream has added since and that the user has named by hand."""
    values = old.head.values
    places = list(before.values()) if isinstance(before := values.get("before"), dict) else []
    lists = (values.get("replace", []), values.get("remove", []), places)
    selectors = [it for items in lists for it in text_list("a heading", items, old.path, None)]
    named = {step.strip().casefold() for selector in selectors for step in selector.split(" > ")}
    named |= _titles_in(outline(body, old.path))
    layout = Layout(base)
    if not (missing := named - added - _titles_in(layout.root)):
        return base
    needed = {at for at, trail in layout.trails.items() if trail[-1].title.casefold() in named}
    wanted = {
        at + line
        for at, trail in Layout(today).trails.items()
        if trail[-1].title.casefold() in missing
        for line in range(str(trail[-1]).count("\n"))
    }
    hunks, shift = [], 0
    for hunk in diff(base, today):
        if lines := tuple(line for at, line in enumerate(hunk.new, hunk.start + shift) if at in wanted):
            takes_heading = not needed.isdisjoint(range(hunk.start, hunk.end))
            hunks.append(Hunk(hunk.start, hunk.start, lines) if takes_heading else hunk)
        shift += hunk.growth
    return patched(base, hunks)


def _titles_in(root: Section) -> set[str]:
    return {trail[-1].title.casefold() for trail in root.walk()}


def stale_parts(old: Draft, skill: SkillTemplate) -> list[str]:
    """The parts that have only a fingerprint, and another one in this skill. A file's name follows FILE."""
    bases, stale = bases_of(old), []
    for selector, fingerprint in _fingerprints(old).items():
        name = selector.removeprefix(FILE)
        if name == selector:
            now = None if PAGE in bases else _section_fingerprint(selector, skill)
        else:
            is_replaced = name in skill.resources and name in old.resources and not _has_base(bases, name)
            now = skill.resources[name].digest()[:12] if is_replaced else None
        if now not in (None, fingerprint):
            stale.append(selector)
    return stale


def _fingerprints(old: Draft) -> dict[str, object]:
    return based_on if isinstance(based_on := _typed_head(old).values.get(BASED_ON), dict) else {}


def _section_fingerprint(selector: str, skill: SkillTemplate) -> str | None:
    """None unless the selector names exactly one section."""
    (parent, is_intro), root = without_intro(selector), outline(skill.content, skill.path)
    found = [trail[-1] for trail in SectionFinder(root).find(parent)] if parent else [root]
    return _digest(str(found[0].text if is_intro else found[0]).strip()) if len(found) == 1 else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
