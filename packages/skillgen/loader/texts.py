"""A quick look at a skill's files, which spares most skills the search for references."""

import os

from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.model.pack import Draft

PLUGIN_ROOT = "CLAUDE_PLUGIN_ROOT"
SCRIPTS = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".sh", ".bash", ".zsh", ".rb", ".ps1")


def is_text(name: str, file: File) -> bool:
    """Whether it is a page or a script, in which references are looked for."""
    return name.endswith((".md", *SCRIPTS)) and file.size <= TEXT_BYTES


def may_leave(data: bytes, path: str | None) -> bool:
    """Whether a text may refer to something outside its skill. Behind a symlink, any link does."""
    if b"../" in data or PLUGIN_ROOT.encode() in data:
        return True
    return b"](" in data and (b"](/" in data or os.path.islink(path or ""))


def may_need_repair(draft: Draft) -> bool:
    # A page is left on disk only if `may_leave` has passed it.
    if not draft.on_disk and may_leave(draft.source, draft.path):
        return True
    return any(
        may_leave(it.read(), it.stored_at) for name, it in draft.resources.items() if is_text(name, it)
    )
