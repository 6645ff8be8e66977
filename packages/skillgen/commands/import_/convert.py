"""Writes existing skills into a pack's folder, as templates wherever those render the same files."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from attrs import frozen

from skillgen.commands.import_.as_template import as_template, hint_lines
from skillgen.commands.new.scaffold import TEMPLATE_FILE
from skillgen.files.atomic import write_tree
from skillgen.files.read import read_bytes
from skillgen.files.tree import File, Tree
from skillgen.manifest.records import SkillRecord, read_manifest
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.request import Options, make_request
from skillgen.run import Built, open_run
from skillgen.templating.literal import literal


@frozen
class Original:
    skill: SkillTemplate
    emitted: bytes
    """The SKILL.md that a direct emit gives, which a template must give too."""
    triggers: Sequence[str]
    roles: Sequence[str]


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
        found.append(Original(skill, built.files[SKILL_FILE].read(), *hints))
    return found


def write_skills(folder: str, skills: Sequence[Original], verbatim: bool) -> set[str]:
    """Returns the ids that became templates. `folder` has its pack.yaml already."""
    tried: dict[str, Original] = {}
    for original in skills:
        if files := _verbatim_files(original) if verbatim else _typed_files(original):
            tried[original.skill.id] = original
            write_tree(folder, files)
    proved = _proved(folder, tried) if tried else set()
    for original in skills:
        skill = original.skill
        if skill.id not in proved:
            for part in ("skills", "overlays") if skill.id in tried else ():
                shutil.rmtree(os.path.join(folder, part, skill.id), ignore_errors=True)
            # The file as it was typed, so that each target gets what a direct emit would give it.
            data = read_bytes(str(skill.path)) if skill.ready_made else original.emitted
            write_tree(folder, _ready_made_files(original, data))
    return proved


def _verbatim_files(original: Original) -> Tree:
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
    """Reads the templates back and renders them, as `emit` will. One with a fault is not proved."""
    options = Options(packs=os.path.abspath(folder), project=None, skills=list(tried))
    with open_run(make_request(options, not_input=())) as run:
        return {
            built.skill.id
            for built in run.skills(run.load())
            if built.files.get(SKILL_FILE) == File(tried[built.skill.id].emitted)
            and built.skill.resources.keys() == tried[built.skill.id].skill.resources.keys()
        }
