"""The `read_file` action: one page of one of a skill's files."""

import posixpath

from skillgen.errors import fault, suggest
from skillgen.files.tree import File
from skillgen.model.skill import SKILL_FILE
from skillgen_agents.catalog import LoadedSkill
from skillgen_agents.reading.pages import read_page
from skillgen_agents.replies import ToolResult, more


def read_file(skill: LoadedSkill, typed: str, offset: int) -> ToolResult:
    # The path is only ever a key among the skill's vetted files, so no spelling of it can lead elsewhere.
    path = posixpath.normpath(typed.strip("`*").replace("\\", "/"))
    if skill.entry.path:
        path = path.removeprefix(skill.entry.path.replace("\\", "/") + "/")
    files = {SKILL_FILE: File(skill.body.encode(errors="replace")), **skill.files}
    inside = [name for name in files if path == "." or name.startswith(f"{path}/")]
    file = File("\n".join(inside).encode(errors="replace")) if inside else files.get(path)
    if file is None:
        cause = f'the skill "{skill.entry.name}" has no file "{typed[:200]}"'
        raise fault(None, None, cause, suggest(path, files, "Its files"))
    text, next_offset = read_page(file, path, offset)
    rest = more("The file goes on: use read_file", next_offset) if next_offset else ""
    metadata = {"name": skill.entry.name, "file_path": path, "next_offset": next_offset}
    return ToolResult(text + rest or "The file is empty.", {"skill_file": metadata})
