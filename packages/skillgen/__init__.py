"""A compiler for Agent Skills. Each name is imported when it is first used, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgen.api.adopt import adopt
    from skillgen.api.author import import_skills, new_pack, new_skill
    from skillgen.api.bundle import bundle
    from skillgen.api.clean import clean
    from skillgen.api.init import init
    from skillgen.api.lint import lint
    from skillgen.api.packs import add, remove, update
    from skillgen.api.read import explain, list_skills, render, render_tree, resolve
    from skillgen.api.write import check, emit
    from skillgen.errors import ConflictError, Problem, SkillgenError
    from skillgen.model.skill import SkillTemplate
    from skillgen.model.tree import File

__version__ = "0.1.0"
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
    "list_skills",
    "new_pack",
    "new_skill",
    "remove",
    "render",
    "render_tree",
    "resolve",
    "update",
]

_MODULES = {
    "api.adopt": ("adopt",),
    "api.author": ("import_skills", "new_pack", "new_skill"),
    "api.bundle": ("bundle",),
    "api.clean": ("clean",),
    "api.init": ("init",),
    "api.lint": ("lint",),
    "api.packs": ("add", "remove", "update"),
    "api.read": ("explain", "list_skills", "render", "render_tree", "resolve"),
    "api.write": ("check", "emit"),
    "errors": ("ConflictError", "Problem", "SkillgenError"),
    "model.skill": ("SkillTemplate",),
    "model.tree": ("File",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"skillgen.{module}"), name)
        raise AttributeError(f"module 'skillgen' has no attribute {name!r}")
