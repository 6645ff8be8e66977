"""Writes the first files of a new pack or skill."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from skillgen.errors import fault
from skillgen.files.tree import File, Tree
from skillgen.linting.rules import PLACEHOLDERS, TRIGGER_PLACEHOLDERS
from skillgen.loader.evals import EVALS
from skillgen.model.names import ID_RULE, is_id, make_id, title_of
from skillgen.model.pack import PACK_FILE
from skillgen.project.config import is_pack_folder
from skillgen.project.listed_packs import saved_spelling, shown
from skillgen.publish.contents import json_file
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.sources.spec import GIVE_LOGIN, has_credentials
from skillgen.templating.render import literal
from skillgen.writer.user_files import create_files, refuse_existing
from skillgen.yaml.writer import entry

TEMPLATE_FILE = "SKILL.md.jinja"
ELSEWHERE = "choose a new or empty folder"

_VARIABLES = """\
vars:
  changelog_file:
    default: CHANGELOG.md
    help: The file that lists what changed in each release
"""
_EXAMPLE = """\
---
title: Changelog Entry
description: |
  Adds an entry to the changelog for a change that users will notice.
  Do NOT auto-load for: commit messages, internal refactoring.
auto-load-triggers: [changelog, release notes]
---
Write for someone who uses the project and has not read the diff.

## Procedure

1. Read the last few entries in `{{ changelog_file }}`, and follow their form.
2. Add one line under the unreleased heading: what a user can now do, or what no longer goes wrong.
3. If the change breaks something, say what the user must do about it.
"""
_README = """\
# {name}

A pack of Agent Skills for skillgen. In this folder:

| Command | Job |
|---|---|
| `skillgen new skill ID` | start a skill in `skills/ID/` |
| `skillgen lint` | find what would break an agent |
| `skillgen show ID` | see what users get |
| `skillgen emit --watch` | try the skills here, as you write them |
| `skillgen bundle --format pack --out dist` | make an archive to publish |
"""
# It has only what agents read, since a verbatim pack hands on every line of it.
_SKILL = """\
---
{description}
---

# {title}

{result}

## Procedure

1. {steps}
2. {check}
"""


def create_pack(folder: str, name: str | None, extends: Sequence[str]) -> list[str]:
    """Returns the new paths. A README that is there already is kept."""
    files = pack_files(pack_name(folder, name), extends)
    if os.path.lexists(os.path.join(folder, "README.md")):
        del files["README.md"]
    refuse_existing(folder, [PACK_FILE], ELSEWHERE)
    fix = f"{ELSEWHERE}, or make a pack of existing skills with `skillgen import`"
    refuse_existing(folder, sorted({name.partition("/")[0] for name in files}), fix)
    create_files(folder, files, fix)
    return [os.path.normpath(os.path.join(folder, name)) for name in files]


def create_skill(folder: str, skill_id: str, description: str | None) -> list[str]:
    """`folder` is a pack's. Returns the new paths, the template's first."""
    if not is_pack_folder(folder):
        cause = f"this is not a pack: it has no {PACK_FILE}"
        raise fault(folder, None, cause, "create one with `skillgen new pack`")
    files = {f"skills/{skill_id}/{TEMPLATE_FILE}": _skill_template(skill_id, description)}
    # A project's own pack is never bundled, and so cannot be tested.
    can_be_tested = os.path.exists(os.path.join(folder, PACK_FILE))
    if can_be_tested and not os.path.lexists(os.path.join(folder, EVALS, skill_id)):
        prompts = [{"query": text, "should_trigger": it} for text, it in TRIGGER_PLACEHOLDERS.items()]
        files[f"{EVALS}/{skill_id}/triggers.json"] = json_file(prompts)
    refuse_existing(os.path.normpath(os.path.join(folder, "skills")), [skill_id], fix := "choose another id")
    create_files(folder, files, fix)
    return [os.path.normpath(os.path.join(folder, name)) for name in files]


def as_parent(spec: str, folder: str) -> str:
    """A path is typed from the current folder, but pack.yaml reads it from the pack's."""
    if has_credentials(spec):
        raise fault(shown(spec), None, f"its login or token would be published in {PACK_FILE}", GIVE_LOGIN)
    return saved_spelling(spec, folder)


def pack_name(folder: str, given: str | None) -> str:
    above, last = os.path.split(os.path.abspath(folder))
    name = make_id(os.path.basename(above) if last == SOURCE_FOLDER else last) if given is None else given
    if not is_id(name):
        cause = (
            "no pack name can be made from this folder's"
            if given is None
            else f'"{name}" is not a valid name'
        )
        raise fault(folder, None, cause, f"give one with --name: {ID_RULE}")
    return name


def pack_file(name: str, extends: Sequence[str] = (), more: str = "", given: Mapping[str, Any] = {}) -> File:
    values = {"name": name, "version": "0.1.0", "description": f"{title_of(name)} skills.", **given}
    lines = [entry(*item) for item in values.items()]
    if extends:
        lines.append(entry("extends", list(extends)))
    return File(("\n".join(lines) + "\n" + more).encode())


def pack_files(name: str, extends: Sequence[str], more: str = "") -> Tree:
    return {
        PACK_FILE: pack_file(name, extends, more + _VARIABLES),
        "README.md": File(_README.format(name=name).encode()),
        f"skills/changelog-entry/{TEMPLATE_FILE}": File(_EXAMPLE.encode()),
    }


def _skill_template(skill_id: str, description: str | None) -> File:
    title = title_of(skill_id)
    description = literal(description) if description else f"{title}: {PLACEHOLDERS['purpose']}"
    text = _SKILL.format(title=title, description=entry("description", description), **PLACEHOLDERS)
    return File(text.encode())
