"""Reads one skill folder or overlay file into a draft."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from attrs import evolve

from skillgen.discovery.find import Found, find_skills
from skillgen.errors import Problem, Repaired, Report, SkillgenError, fault, suggest
from skillgen.files.read import decode
from skillgen.files.source import DISK, Source
from skillgen.files.tree import Tree
from skillgen.loader.resources import (
    Bounds,
    checked_target,
    held,
    measured,
    read_resources,
    refuse_damaged,
    resource_conflicts,
)
from skillgen.markdown.frontmatter import Document, Frontmatter, split
from skillgen.markdown.text import OPENING_TITLE
from skillgen.model.names import ID_RULE, is_id, make_id, title_of, unportable
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft, Pack, each_changed
from skillgen.model.skill import (
    ATTRIBUTES,
    CLAUDE_KEYS,
    LAYOUT_KEYS,
    POLICY_FILE,
    SKILL_FILE,
    SPEC_KEYS,
    PackKind,
    SkillTemplate,
    Spelling,
    typed_value,
)
from skillgen.yaml.reader import Map, Plain, is_null
from skillgen.yaml.repair import prose_cut_at_hash
from skillgen.yaml.writer import reads_as_text

_COMMON_KEYS = (*ATTRIBUTES, *SPEC_KEYS, *CLAUDE_KEYS, "when", "extra")
_TEMPLATE_KEYS = ("name", *_COMMON_KEYS)
_OVERLAY_KEYS = ("replace", "remove", "append", "before", "based-on", *_COMMON_KEYS)
NO_FRONTMATTER = Frontmatter("", "", "", Map())


def read_skill_draft(found: Found, bounds: Bounds, pack: Pack | None = None) -> Draft:
    """Never raises: the draft carries its faults. `pack` says how a template is to be read."""
    report = Report()
    entry = found.skill_files[0]
    path, templated = entry.path, entry.name.lower().endswith(TEMPLATE_SUFFIX)
    verbatim = templated and pack is not None and pack.is_verbatim
    document, source, skill_id = Document(NO_FRONTMATTER, "", 1, []), b"", found.id
    try:
        if len(found.skill_files) > 1:
            raise fault(path, None, f"{found.skill_files[1].name} stands beside it", "keep one of the two")
        if found.is_outside:
            checked_target(found.folder, bounds)
        if entry.is_symlink():
            checked_target(path, bounds)
        data = bounds.source.read_bytes(path)
        with report.collecting():
            refuse_damaged(data, path, "delete the skill's folder")
        if report.errors:
            return _damaged_draft(found, data, templated, report.errors)
        if verbatim:
            source = decode(data, path).encode()
            _check_folder(_folder_name(found), path, report)
        elif templated:
            document, source, _ = _parse(data, path)
            _check_template(document.head, _folder_name(found), path, report)
        else:
            document, source, resaved = _parse(data, path)
            skill_id = found.id or _ready_made_id(found, document, path)
            _note_other_repairs(document, entry.name, resaved)
        _warn_of_repairs(document, path, report)
    except SkillgenError as error:
        report.errors += error.problems
    skill_id = skill_id or _folder_id(found)
    problems = tuple(report.errors), tuple(report.warnings)
    head, body_line = document.head, document.body_line
    draft = Draft(
        skill_id,
        path,
        head,
        source,
        body_line,
        templated,
        {},
        *problems,
        verbatim,
        is_link=entry.is_symlink(),
    )
    return with_resources(draft, found, bounds)


def with_resources(draft: Draft, found: Found, bounds: Bounds) -> Draft:
    """Completes a draft that was read without `found.others`."""
    if not found.others:
        return draft
    report, resources = Report(), {}
    with report.collecting():
        resources = read_resources(found.folder, found.others, bounds, report)
        report.errors += unportable_files(resources, found.folder)
        if draft.templated:
            report.errors += _template_conflicts(resources)
    errors, warnings = (*draft.errors, *report.errors), (*draft.warnings, *report.warnings)
    return draft._replace(resources=resources, errors=errors, warnings=warnings)


def read_overlay_draft(
    skill_id: str, path: str, has_file: bool, resources: Tree, report: Report, source: Source = DISK
) -> Draft:
    """`report` holds the overlay's problems so far. With no file, `path` is its folder of resources."""
    document, text = Document(NO_FRONTMATTER, "", 1, []), b""
    if has_file:
        with report.collecting():
            data = source.read_bytes(path)
            refuse_damaged(data, path)
            document, text, _ = _parse(data, path)
            _check_keys(document.head, _OVERLAY_KEYS, path, report)
            _warn_of_repairs(document, path, report)
    templated = path.endswith(TEMPLATE_SUFFIX)
    if templated:
        report.errors += _template_conflicts(resources)
    problems = tuple(report.errors), tuple(report.warnings)
    head, body_line = document.head, document.body_line
    return Draft(skill_id, path, head, text, body_line, templated, resources, *problems, is_overlay=True)


def hold_what_builds_read(packs: tuple[Pack, ...]) -> tuple[Pack, ...]:
    """Reads the resources that a build looks into, so that it needs no disk. Others are only streamed.

    For packs whose skills have their final ids and files.
    """
    counts = Counter(draft.id for pack in packs for draft in (*pack.skills, *pack.overlays))
    merged: dict[str, set[str]] = {}
    for overlay in (it for pack in packs for it in pack.overlays):
        names = merged.setdefault(overlay.id, set())
        names.update(overlay.edits)
        if overlay.old_files:
            names.update(name.removesuffix(TEMPLATE_SUFFIX) for name in overlay.resources)

    def each(drafts: tuple[Draft, ...]) -> tuple[Draft, ...]:
        return tuple(_holding(it, merged.get(it.id, ()), counts[it.id] > 1) for it in drafts)

    return each_changed(packs, lambda it: evolve(it, skills=each(it.skills), overlays=each(it.overlays)))


def _holding(draft: Draft, merged: Collection[str], is_compared: bool) -> Draft:
    """`merged` names the files that are merged by line. It `is_compared` with another skill or an overlay."""
    if not (draft.resources or draft.builds or draft.old_files):
        return draft
    resources = {}
    for name, file in draft.resources.items():
        if name in merged or name == POLICY_FILE or (draft.templated and name.endswith(TEMPLATE_SUFFIX)):
            file = held(file)
        resources[name] = measured(file) if is_compared else file
    builds = {target: _holding(it, merged, is_compared) for target, it in draft.builds.items()}
    old_files = {name: measured(held(file)) for name, file in draft.old_files.items()}
    return draft._replace(resources=resources, builds=builds, old_files=old_files)


def as_ready_made(template: Draft, text: str) -> Draft:
    """What a verbatim template rendered, as if it were a finished SKILL.md in the template's place."""
    path, report = template.path, Report()
    document = split(text, path)
    _note_other_repairs(document, SKILL_FILE, False)
    _warn_of_repairs(document, path, report)
    source = f"{document.head}{document.body}".encode()
    warnings = (*template.warnings, *report.warnings)
    head, line, resources = document.head, document.body_line, template.resources
    return Draft(
        template.id, path, head, source, line, False, resources, (), warnings, False, template.member
    )


def unportable_files(resources: Tree, folder: str) -> list[Problem]:
    found = unportable([SKILL_FILE, *resources])
    return [Problem(os.path.join(folder, name), None, why, "rename it") for name, why in found]


def _damaged_draft(found: Found, data: bytes, templated: bool, errors: list[Problem]) -> Draft:
    """Keeps the skill's id where it can still be read, so that selecting and excluding it work as before."""
    path, skill_id = found.skill_files[0].path, _folder_id(found)
    if not templated:
        with suppress(SkillgenError):
            skill_id = _ready_made_id(found, _parse(data, path)[0], path)
    return Draft(found.id or skill_id, path, NO_FRONTMATTER, b"", 1, templated, {}, tuple(errors))


def _template_conflicts(resources: Tree) -> list[Problem]:
    """Rendering could hide their markers. Other resources are checked once overlays have replaced theirs."""
    return resource_conflicts({name: it for name, it in resources.items() if name.endswith(TEMPLATE_SUFFIX)})


def _parse(data: bytes, path: str) -> tuple[Document, bytes, bool]:
    """The file, its bytes after repairs, and whether it had a byte-order mark or CR line endings."""
    document = split(decode(data, path), path)
    resaved = b"\r" in data or data.startswith(b"\xef\xbb\xbf")
    if resaved or document.repairs:
        data = f"{document.head}{document.body}".encode()
    return document, data, resaved


def _folder_name(found: Found) -> str:
    return os.path.basename(os.path.abspath(found.folder))


def _folder_id(found: Found) -> str:
    return make_id(_folder_name(found)) or _folder_name(found)


def _ready_made_id(found: Found, document: Document, path: str) -> str:
    values = document.head.values
    name = values.get("name")
    if is_id(name) and not is_null(name):
        if isinstance(name, Plain) and not reads_as_text(name):
            document.repairs.append((values.line("name") or 1, "quoted the name, which is not text in YAML"))
        return str(name)
    line = values.line("name") or 1
    wrong = "it has no name" if is_null(name) else f'the name "{name}" is not a valid id'
    if not (skill_id := make_id(_folder_name(found))):
        raise fault(path, line, f"{wrong}, and none can be made from the folder's name", ID_RULE)
    document.repairs.append((line, f'{wrong}, so it is named "{skill_id}" after its folder'))
    return skill_id


def _note_other_repairs(document: Document, file_name: str, resaved: bool) -> None:
    """The emitter makes these; they are noted here so that a file gets one warning for all."""
    values, repairs = document.head.values, document.repairs
    description, line = values.get("description"), values.line("description") or 1
    if is_null(description) or not str(description).strip():
        repairs.append((line, "it has no description, so one is made from the body"))
    elif isinstance(description, Plain) and not reads_as_text(description):
        repairs.append((line, "quoted the description, which is not text in YAML"))
    if (dashes := document.head.text.find("---")) >= 0:
        line = document.head.text.count("\n", 0, dashes) + 2
        repairs.append((line, 'escaped a "---", at which Claude Code would end the frontmatter'))
    if resaved:
        repairs.append((1, "written with LF line endings and no byte-order mark"))
    if file_name != SKILL_FILE:
        repairs.append((1, f"renamed to {SKILL_FILE}"))


def _warn_of_repairs(document: Document, path: str, report: Report) -> None:
    if document.repairs:
        cause = "repaired: " + "; ".join(text for _, text in document.repairs)
        report.warnings.append(Repaired(path, document.repairs[0][0], cause))


def _check_folder(name: str, path: str, report: Report) -> None:
    if not is_id(name):
        report.error(path, 1, f'the folder "{name}" is not a valid skill id', f"rename it: {ID_RULE}")


def _check_template(head: Frontmatter, folder_name: str, path: str, report: Report) -> None:
    values = head.values
    _check_folder(folder_name, path, report)
    if is_id(folder_name) and values.get("name", folder_name) != folder_name:
        cause = f'the name "{values["name"]}" differs from the folder, which is a template\'s id'
        report.error(path, values.line("name"), cause, 'remove it, or write "title:" to set the heading')
    _check_keys(head, _TEMPLATE_KEYS, path, report)


def _check_keys(head: Frontmatter, known: tuple[str, ...], path: str, report: Report) -> None:
    values = head.values
    # Which of an author's own fields are prose is not known, so these are not repaired.
    for key in ("metadata", "extra"):
        report.warnings += prose_cut_at_hash(values.get(key), head.text, path)
    for key in values:
        if key not in known:
            fix = suggest(key, known, 'Put a field of your own under "extra:". Known keys')
            report.error(path, values.line(key), f'unknown key "{key}"', fix)
    extra = values.get("extra")
    if isinstance(extra, Map):
        for key in extra:
            if key in LAYOUT_KEYS or (key in values and key in (*SPEC_KEYS, *CLAUDE_KEYS)):
                fix = "give it once, at the top level"
                report.error(path, extra.line(key), f'"{key}" cannot stand under "extra"', fix)
    elif not is_null(extra):
        report.error(
            path, values.line("extra"), '"extra" must be a mapping', 'indent "key: value" lines under it'
        )


def read_skill(folder: str | os.PathLike[str], with_resources: bool = True) -> SkillTemplate:
    """The one ready-made skill in a folder, repaired as `emit` would repair it."""
    folder = os.fspath(folder)
    found = next(find_skills(folder, Report()), None)
    if not found or found.folder != folder:
        raise fault(folder, None, f"the folder has no {SKILL_FILE}", "give the folder that holds that file")
    draft = read_skill_draft(
        found if with_resources else found._replace(others=[]), Bounds(os.path.realpath(folder))
    )
    if draft.templated:
        raise fault(
            draft.path, None, "this is a template", "run `skillgen emit`, and give the emitted folder"
        )
    return ready_made_record(draft)


def ready_made_record(draft: Draft, source: PackKind = "project", pack: str = "project") -> SkillTemplate:
    if draft.errors:
        raise SkillgenError(*draft.errors)
    values, data = draft.head.values, draft.source
    body = draft.head.body_of(data)
    title = OPENING_TITLE.match(body)
    typed = {
        key: typed_value(key, values[key], draft.path, values.line(key))
        for key in ("description", "allowed-tools", "auto-load-triggers", "preloaded-by")
        if key in values
    }
    return SkillTemplate(
        id=draft.id,
        name=title[1].rstrip() if title else title_of(draft.id),
        source=source,
        source_pack_id=pack,
        content=body,
        description=typed.get("description"),
        allowed_tools=typed.get("allowed-tools"),
        auto_load_triggers=typed.get("auto-load-triggers") or (),
        preloaded_by=typed.get("preloaded-by") or (),
        fields={key: value for key, value in values.items() if key not in LAYOUT_KEYS},
        resources=draft.resources,
        path=draft.path,
        spelling=Spelling(draft.head, data, body),
    )
