"""Writes existing skills into a pack's folder, as templates wherever those render the same files."""

import copy
import os
import re
import shutil
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from attrs import evolve, frozen

from skillgen.authoring.scaffold import TEMPLATE_FILE
from skillgen.build import Built, build, reported
from skillgen.emitter.frontmatter import block_lines
from skillgen.errors import SkillgenError
from skillgen.files.atomic import write_tree
from skillgen.files.read import read_bytes
from skillgen.files.tree import File, Tree
from skillgen.links.spell import Speller
from skillgen.manifest import SkillRecord, read_manifest
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.markdown.text import OPENING_TITLE
from skillgen.model.names import DEVICE_NAMES, is_id, title_of
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft
from skillgen.model.skill import CLAUDE_KEYS, SKILL_FILE, SPEC_KEYS, SkillTemplate, typed_value
from skillgen.model.targets import DEFAULT_TARGET, TARGETS
from skillgen.request import Options, make_request
from skillgen.run import open_run
from skillgen.templating.render import literal
from skillgen.yaml.reader import Items, read_yaml
from skillgen.yaml.writer import entry

_TITLE = re.compile(r"\n# (\S.*)\n(?:\n|\Z)")
_LINKED_SKILL = re.compile(rb"(?:\.\.|skills)(?=/([a-z0-9-]{1,64})/)")


@frozen
class Original:
    skill: SkillTemplate
    emitted: bytes
    """The SKILL.md that a direct emit gives, which a template must give too."""
    triggers: Sequence[str]
    roles: Sequence[str]
    has_paths: bool
    """Whether its paths are written anew for each place where it lands."""


def generated_among(drafts: Iterable[Draft]) -> dict[str, SkillRecord]:
    """By path, what the manifest beside it says of each skill that skillgen wrote."""
    manifest_of = cache(read_manifest)
    records = {
        draft.path: manifest_of(os.path.dirname(os.path.dirname(os.path.abspath(draft.path)))).get(draft.id)
        for draft in drafts
    }
    return {path: record for path, record in records.items() if record}


def originals(skills: Sequence[Built], generated: Mapping[str, SkillRecord]) -> list[Original]:
    """A skill that skillgen wrote gets its triggers and roles back from the manifest beside it."""
    found = []
    for built in (built for built in skills if built.files):
        skill = built.skill
        record = generated.get(str(skill.path))
        hints = (record.triggers, record.roles) if record else (skill.auto_load_triggers, skill.preloaded_by)
        has_paths = Speller(skill, TARGETS["strict"]).skill_as_spelled() != skill
        # Unlike a path from the source's root, one in Claude Code's spelling is found again in the pack.
        skill = Speller(skill, DEFAULT_TARGET, as_source=True).skill_as_spelled()
        found.append(Original(skill, built.files[SKILL_FILE].read(), *hints, has_paths))
    return found


def write_skills(folder: str, skills: Sequence[Original], verbatim: bool, top: str) -> set[str]:
    """Writes each in the first form that gives the same files. Returns the ids that became templates.

    `folder` has its pack.yaml already. `top` is the folder of the source.
    """
    renamed = _named_after_folders(skills, top) if verbatim else {}
    in_own_folder = _write_proved(folder, list(renamed.values()), _verbatim_files)
    templates = {name for name, it in renamed.items() if it.skill.id in in_own_folder}
    others = [it for it in skills if it.skill.id not in templates]
    templates |= _write_proved(folder, others, _verbatim_files if verbatim else _typed_files)
    others = [it for it in skills if it.skill.id not in templates]
    as_saved = _write_proved(folder, others, _files_as_saved)
    for original in others:
        if original.skill.id not in as_saved:
            write_tree(folder, _ready_made_files(original, original.emitted))
    return templates


def _named_after_folders(skills: Sequence[Original], top: str) -> dict[str, Original]:
    """By its name, each skill that can keep a folder of another name, with that folder's name as its id."""
    folders = {it.skill.id: os.path.dirname(str(it.skill.path)) for it in skills}
    names = Counter([*folders, *map(os.path.basename, folders.values())])
    repaired = [it.emitted for it in skills]
    repaired += [file.read() for it in skills for file in it.skill.resources.values() if not file.stored_at]
    linked = {name for text in repaired for name in _LINKED_SKILL.findall(text)}
    return {
        it.skill.id: evolve(it, skill=evolve(it.skill, id=name))
        for it in skills
        if is_id(name := os.path.basename(folders[it.skill.id])) and names[name] == 1
        if name not in DEVICE_NAMES and os.path.normpath(folders[it.skill.id]) != os.path.normpath(top)
        # Links from other skills now lead to the folder that `emit` would give it.
        if it.skill.id.encode() not in linked
    }


def _write_proved(folder: str, skills: Sequence[Original], files_of: Callable[[Original], Tree]) -> set[str]:
    """Returns the ids of those that `emit` gives back unchanged. The others are taken out again."""
    tried: dict[str, Original] = {}
    for original in skills:
        if files := files_of(original):
            tried[original.skill.id] = original
            write_tree(folder, files)
    proved = _proved(folder, tried) if tried else set()
    for skill_id in tried.keys() - proved:
        for part in ("skills", "overlays"):
            shutil.rmtree(os.path.join(folder, part, skill_id), ignore_errors=True)
    return proved


def _files_as_saved(original: Original) -> Tree:
    """With the author's own bytes each target gets what a direct emit gives it, unless a link was repaired.

    Empty if those are the emitted bytes, which need no proof.
    """
    data = read_bytes(str(original.skill.path)) if original.skill.ready_made else original.emitted
    return {} if data == original.emitted else _ready_made_files(original, data)


def _verbatim_files(original: Original) -> Tree:
    """Empty for a skill with paths, since a verbatim template would give every agent the same ones."""
    if original.has_paths:
        return {}
    return _template_files(original.skill, literal(original.emitted.decode())) | _hints_overlay(original)


def _typed_files(original: Original) -> Tree:
    """Empty for a skill that is plainly in another layout."""
    skill = original.skill
    text = skill.ready_made and as_template(skill, original.triggers, original.roles)
    return _template_files(skill, text) if text else {}


def _template_files(skill: SkillTemplate, text: str) -> Tree:
    """Beside a template a `*.jinja` file would be rendered. An overlay's folder hands it on untouched."""
    return {f"skills/{skill.id}/{TEMPLATE_FILE}": File(text.encode())} | {
        f"{'overlays' if name.endswith(TEMPLATE_SUFFIX) else 'skills'}/{skill.id}/{name}": file
        for name, file in skill.resources.items()
    }


def _ready_made_files(original: Original, data: bytes) -> Tree:
    skill = original.skill
    files = {
        f"skills/{skill.id}/{name}": file
        for name, file in {SKILL_FILE: File(data), **skill.resources}.items()
    }
    return files | _hints_overlay(original)


def _hints_overlay(original: Original) -> Tree:
    """The triggers and roles that the skill's own text does not have."""
    skill = original.skill
    own = (skill.auto_load_triggers, skill.preloaded_by) if skill.ready_made else ((), ())
    lines = hint_lines(original.triggers, original.roles)
    if not lines or (original.triggers, original.roles) == own:
        return {}
    return {f"overlays/{skill.id}.md": File("\n".join(["---", *lines, "---", ""]).encode())}


def _proved(folder: str, tried: dict[str, Original]) -> set[str]:
    """Reads the skills back and renders them, as `emit` will. One with a fault is not proved."""
    options = Options(packs=os.path.abspath(folder), project=None, skills=list(tried))
    with open_run(make_request(options, not_input=())) as run:
        return {
            built.skill.id
            for built in reported(build(run.load(), run.folders), run.report)
            if built.files.get(SKILL_FILE) == File(tried[built.skill.id].emitted)
            and built.skill.resources.keys() == tried[built.skill.id].skill.resources.keys()
        }


def hint_lines(triggers: Sequence[str], roles: Sequence[str]) -> list[str]:
    """The two fields that no layout carries."""
    hints = {"auto-load-triggers": triggers, "preloaded-by": roles}
    return [entry(key, _flow(words)) for key, words in hints.items() if words]


def as_template(skill: SkillTemplate, triggers: Sequence[str], roles: Sequence[str]) -> str | None:
    """None for a file that is plainly in another layout."""
    head = skill.spelling.head if skill.spelling else None
    title = _TITLE.match(skill.content)
    if not (head and title and skill.description):
        return None
    opening = "|\n" if block_lines(skill.description, DEFAULT_TARGET) else '"'
    if not head.text.partition("\n")[2].startswith(f"description: {opening}"):
        return None
    body, description = skill.content[title.end() :], literal(skill.description)
    lines = []
    if title[1] != title_of(skill.id) or OPENING_TITLE.match(body):
        lines.append(entry("title", literal(title[1])))
    if block := block_lines(description, DEFAULT_TARGET):
        lines += ["description: |", *(f"  {line}" if line else "" for line in block)]
    else:
        lines.append(entry("description", description))
    if skill.allowed_tools:
        lines.append(entry("allowed-tools", _flow([literal(tool) for tool in skill.allowed_tools])))
    lines += hint_lines([literal(word) for word in triggers], [literal(word) for word in roles])
    return "\n".join(["---", *lines, *_other_fields(skill, head), "---", literal(body)])


def _other_fields(skill: SkillTemplate, head: Frontmatter) -> list[str]:
    """`extra:` holds the whole run from the first unknown field to the last, since their order is kept."""
    spelled = [_spelled(key, value, head) for key, value in skill.fields.items()]
    unknown = [place for place, item in enumerate(skill.fields.items()) if not _is_known(*item)]
    if unknown:
        run = slice(unknown[0], unknown[-1] + 1)
        spelled[run] = ["extra:", *(textwrap.indent(text, "  ") for text in spelled[run])]
    return spelled


def _is_known(key: str, value: Any) -> bool:
    """Whether a template takes the field at its top level, and hands it on unchanged."""
    try:
        return key in (*SPEC_KEYS, *CLAUDE_KEYS) and typed_value(key, value, "", None) is value
    except SkillgenError:
        return False


def _spelled(key: str, value: Any, head: Frontmatter) -> str:
    """As it was typed, where that still reads right once its tags are wrapped."""
    escaped = _escaped(value)
    _, start, end = head.values.spans.get(key, (0, 0, 0))
    typed = literal(head.text[start:end].rstrip("\n"))
    with suppress(SkillgenError):
        if read_yaml(f"{typed}\n", "") == {key: escaped}:
            return typed
    return entry(key, escaped)


def _escaped(value: Any) -> Any:
    if isinstance(value, str):
        return literal(value)
    escaped = copy.copy(value)
    for key in value if isinstance(value, dict) else range(len(value)):
        escaped[key] = _escaped(value[key])
    return escaped


def _flow(words: Sequence[str]) -> Items:
    items = Items(flow=True)
    items += words
    return items
