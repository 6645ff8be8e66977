"""A compiler for Agent Skills. Each name is imported when it is first used, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgen.commands.add import add
    from skillgen.commands.adopt import adopt, settle
    from skillgen.commands.audit import audit
    from skillgen.commands.bundle import bundle
    from skillgen.commands.clean import clean
    from skillgen.commands.diff import diff
    from skillgen.commands.emit import check, emit
    from skillgen.commands.init import init
    from skillgen.commands.lint import lint
    from skillgen.commands.list_ import list_offered, list_skills, list_targets
    from skillgen.commands.new import import_skills, new_pack, new_skill
    from skillgen.commands.remove import remove
    from skillgen.commands.schema import schema
    from skillgen.commands.show import explain, render, render_tree, resolve, show
    from skillgen.commands.update import outdated, update
    from skillgen.errors import ConflictError, Problem, SkillgenError
    from skillgen.files.tree import File
    from skillgen.model.skill import SkillTemplate

__version__ = "0.4.0"
__all__ = [
    "ConflictError",
    "File",
    "Problem",
    "SkillTemplate",
    "SkillgenError",
    "add",
    "adopt",
    "audit",
    "bundle",
    "check",
    "clean",
    "diff",
    "emit",
    "explain",
    "import_skills",
    "init",
    "lint",
    "list_offered",
    "list_skills",
    "list_targets",
    "new_pack",
    "new_skill",
    "outdated",
    "remove",
    "render",
    "render_tree",
    "resolve",
    "schema",
    "settle",
    "show",
    "update",
]

_MODULES = {
    "commands.add": ("add",),
    "commands.adopt": ("adopt", "settle"),
    "commands.audit": ("audit",),
    "commands.diff": ("diff",),
    "commands.bundle": ("bundle",),
    "commands.clean": ("clean",),
    "commands.emit": ("check", "emit"),
    "commands.init": ("init",),
    "commands.lint": ("lint",),
    "commands.list_": ("list_offered", "list_skills", "list_targets"),
    "commands.new": ("import_skills", "new_pack", "new_skill"),
    "commands.remove": ("remove",),
    "commands.schema": ("schema",),
    "commands.show": ("explain", "render", "render_tree", "resolve", "show"),
    "commands.update": ("outdated", "update"),
    "errors": ("ConflictError", "Problem", "SkillgenError"),
    "model.skill": ("SkillTemplate",),
    "files.tree": ("File",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"skillgen.{module}"), name)
        raise AttributeError(f"module 'skillgen' has no attribute {name!r}")
