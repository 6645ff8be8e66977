"""A skill's fields and body as the lines of one page, the same for every target, and back again."""

from typing import Any

from attrs import evolve

from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.markdown.frontmatter import DROP, Frontmatter, as_typed, changed_head, split
from skillgen.markdown.text import OPENING_TITLE, trimmed
from skillgen.merge.fields import TOOLS, comparable
from skillgen.merge.line_diff import Lines, lines_of
from skillgen.model.names import title_of
from skillgen.model.skill import LAYOUT_KEYS, SkillTemplate, Spelling, typed_value
from skillgen.yaml.reader import comments_in


def fields_of(skill: SkillTemplate) -> dict[str, Any]:
    own = {"description": skill.description, TOOLS: skill.allowed_tools}
    return {key: value for key, value in own.items() if value} | dict(skill.fields)


def body_of(skill: SkillTemplate) -> str:
    """What follows the frontmatter."""
    if skill.ready_made:
        return skill.content
    return f"\n# {skill.name}\n" + (f"\n{skill.content}" if skill.content else "")


def page_of(skill: SkillTemplate, overlay: Frontmatter = NO_FRONTMATTER) -> list[str]:
    """A field keeps the spelling that it has in a ready-made skill, or in the `overlay` that set it."""
    head = skill.spelling.head if skill.spelling and skill.ready_made else NO_FRONTMATTER
    fields = fields_of(skill)
    entries: dict[str, Any] = {} if head.text else {"name": skill.id}
    for key in fields | head.values:
        value, old = fields.get(key), head.values.get(key)
        if key == "name" or (key in head.values and comparable(key, old) == comparable(key, value)):
            continue
        typed = as_typed(overlay, key)
        if value is None:
            entries[key] = DROP
        elif key == TOOLS:
            is_spaced = isinstance(old, str) and "," not in old and " " in old
            entries[key] = list(value) if isinstance(old, list) else (" " if is_spaced else ", ").join(value)
        elif typed and key not in ("replace", "remove") and _trimmed(overlay.values[key]) == value:
            entries[key] = typed
        else:
            entries[key] = value
    # A finished file with no frontmatter is given one, with a blank line below it.
    gap = "\n" if skill.ready_made and not head.opening else ""
    return lines_of(changed_head(head, entries) + gap + body_of(skill))


def with_page(skill: SkillTemplate, lines: Lines, path: str) -> SkillTemplate:
    """The skill keeps its files, triggers and roles. With no title to lay out, it becomes ready-made."""
    head, body, _, _ = split("".join(lines), path)
    values, title = head.values, OPENING_TITLE.match(body)
    description, tools = (typed_value(key, values.get(key, ""), path, None) for key in ("description", TOOLS))
    skill = evolve(
        skill,
        name=title[1].rstrip() if title else title_of(skill.id),
        description=description,
        allowed_tools=tools if TOOLS in values else None,
        fields={key: value for key, value in values.items() if key not in LAYOUT_KEYS},
    )
    if title and not skill.ready_made and body.lstrip("\n").startswith("# "):
        return evolve(skill, content=trimmed(body[title.end() :]))
    if skill.spelling:
        old = skill.spelling.head
        head = head._replace(is_verbatim=old.is_verbatim, keeps_name=old.keeps_name)
    return evolve(skill, content=body, spelling=Spelling(head, f"{head}{body}".encode()))


def comments_added(before: Lines, after: Lines) -> list[str]:
    """The YAML comments that the second page's frontmatter has, and the first one's lacks."""
    heads = (split("".join(page), "").head for page in (before, after))
    known, found = (comments_in(head.text) for head in heads)
    return [text for text in found if text not in known]


def _trimmed(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value
