"""A finished SKILL.md as a record."""

import os

from skillgen.errors import Report, SkillgenError, fault
from skillgen.loader.discovery import find_skills
from skillgen.loader.drafts import read_skill_draft
from skillgen.loader.resources import Bounds
from skillgen.markdown.text import OPENING_TITLE
from skillgen.model.names import title_of
from skillgen.model.pack import Draft
from skillgen.model.skill import LAYOUT_KEYS, SKILL_FILE, PackKind, SkillTemplate, Spelling, typed_value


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
