"""A quick look at a skill's files, which spares most skills the search for references."""

import os
import re

from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.model.pack import Draft

PLUGIN_ROOT = "CLAUDE_PLUGIN_ROOT"
SKILL_DIR = "${CLAUDE_SKILL_DIR}"
SCRIPTS = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".sh", ".bash", ".zsh", ".rb", ".ps1")
_PLUGIN_ROOT = PLUGIN_ROOT.encode()
# "../" or "](/". Looking for the slash first is several times quicker.
_OUTWARD = re.compile(rb"/(?:(?<=\.\./)|(?<=\]\(/))")


def is_page_or_script(name: str, file: File) -> bool:
    """Whether it is a page or a script, in which references are looked for."""
    return name.endswith((".md", *SCRIPTS)) and file.size <= TEXT_BYTES


def may_leave(data: bytes, path: str | None) -> bool:
    """Whether a text may refer to something outside its skill. Behind a symlink, any link does."""
    if _OUTWARD.search(data) or _PLUGIN_ROOT in data:
        return True
    return b"]" in data and os.path.islink(path or "") and b"](" in data


def may_need_repair(draft: Draft) -> bool:
    if may_leave(draft.source, draft.path):
        return True
    return any(
        may_leave(it.read(), it.stored_at)
        for name, it in draft.resources.items()
        if is_page_or_script(name, it)
    )
