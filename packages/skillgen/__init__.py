"""A compiler for Agent Skills. Each name is imported when it is first used, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgen.commands.adopt.command import adopt, settle
    from skillgen.commands.bundle import bundle
    from skillgen.commands.clean import clean
    from skillgen.commands.emit import check, emit
    from skillgen.commands.explain import explain
    from skillgen.commands.import_ import import_skills
    from skillgen.commands.init import init
    from skillgen.commands.lint import lint
    from skillgen.commands.list_ import list_skills
    from skillgen.commands.new import new_pack, new_skill
    from skillgen.commands.packs.add import add
    from skillgen.commands.packs.offered import list_offered
    from skillgen.commands.packs.outdated import outdated
    from skillgen.commands.packs.remove import remove
    from skillgen.commands.packs.update import update
    from skillgen.commands.render import render, render_tree, resolve
    from skillgen.commands.schema import schema
    from skillgen.commands.show import show
    from skillgen.commands.targets import list_targets
    from skillgen.errors import ConflictError, Problem, SkillgenError
    from skillgen.files.tree import File
    from skillgen.model.skill import SkillTemplate

__version__ = "0.3.0"
__all__ = [
    "ConflictError",
    "File",
    "Problem",
    "SkillTemplate",
    "SkillgenError",
    "add",
    "adopt",
    "bundle",
    "check",
    "clean",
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
    "commands.adopt.command": ("adopt", "settle"),
    "commands.import_": ("import_skills",),
    "commands.new": ("new_pack", "new_skill"),
    "commands.bundle": ("bundle",),
    "commands.clean": ("clean",),
    "commands.explain": ("explain",),
    "commands.list_": ("list_skills",),
    "commands.show": ("show",),
    "commands.targets": ("list_targets",),
    "commands.packs.offered": ("list_offered",),
    "commands.schema": ("schema",),
    "commands.init": ("init",),
    "commands.lint": ("lint",),
    "commands.packs.add": ("add",),
    "commands.packs.remove": ("remove",),
    "commands.packs.update": ("update",),
    "commands.packs.outdated": ("outdated",),
    "commands.render": ("render", "render_tree", "resolve"),
    "commands.emit": ("check", "emit"),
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
