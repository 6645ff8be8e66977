"""Writes small packs of templates, and resolves them."""

import skillgen
from tests.trees import write_tree


def pack(name, skills, more=""):
    files = {f"skills/{skill_id}/SKILL.md.jinja": text for skill_id, text in skills.items()}
    write_tree(name, {"pack.yaml": f"name: {name}\n{more}", **files})
    return name


def bodies(*packs, **options):
    return {found.id: found.content.strip() for found in skillgen.resolve(packs=packs, **options)}
