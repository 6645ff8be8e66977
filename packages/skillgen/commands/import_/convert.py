"""Writes existing skills into a pack's folder, as templates wherever those render the same files."""

import os
import shutil
from collections.abc import Sequence
from functools import cache

from attrs import frozen

from skillgen.commands.import_.as_template import as_template, hint_lines
from skillgen.commands.scaffold import TEMPLATE_FILE
from skillgen.files.atomic import write_tree
from skillgen.files.read import read_bytes
from skillgen.files.tree import File, Tree
from skillgen.manifest.records import read_manifest
from skillgen.model.pack import TEMPLATE_SUFFIX
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.request import Options, make_request
from skillgen.run import Built, open_run


@frozen
class Original:
    skill: SkillTemplate
    emitted: bytes
    """The SKILL.md that a direct emit gives, which a template must give too."""
    triggers: Sequence[str]
    roles: Sequence[str]


def originals(skills: Sequence[Built]) -> list[Original]:
    """A skill that skillgen wrote gets its triggers and roles back from the manifest beside it."""
    manifest_of = cache(read_manifest)
    found = []
    for built in (built for built in skills if built.files):
        skill = built.skill
        record = manifest_of(os.path.dirname(os.path.dirname(os.path.abspath(str(skill.path))))).get(skill.id)
        hints = (record.triggers, record.roles) if record else (skill.auto_load_triggers, skill.preloaded_by)
        found.append(Original(skill, built.files[SKILL_FILE].read(), *hints))
    return found


def write_skills(folder: str, skills: Sequence[Original]) -> set[str]:
    """Returns the ids that became templates. `folder` has its pack.yaml already."""
    tried: dict[str, Original] = {}
    for original in skills:
        skill = original.skill
        if not skill.ready_made:
            write_tree(folder, _ready_made_files(original, original.emitted))
        elif text := as_template(skill, original.triggers, original.roles):
            tried[skill.id] = original
            write_tree(folder, _template_files(skill, text))
    proved = _proved(folder, tried) if tried else set()
    for original in skills:
        skill = original.skill
        if skill.ready_made and skill.id not in proved:
            for part in ("skills", "overlays") if skill.id in tried else ():
                shutil.rmtree(os.path.join(folder, part, skill.id), ignore_errors=True)
            # The file as it was typed, so that each target gets what a direct emit would give it.
            write_tree(folder, _ready_made_files(original, read_bytes(str(skill.path))))
    return proved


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
    own = (skill.auto_load_triggers, skill.preloaded_by) if skill.ready_made else ((), ())
    if (original.triggers, original.roles) != own and (
        lines := hint_lines(original.triggers, original.roles)
    ):
        files[f"overlays/{skill.id}.md"] = File("\n".join(["---", *lines, "---", ""]).encode())
    return files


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
