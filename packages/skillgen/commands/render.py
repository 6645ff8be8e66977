"""`resolve`, `render` and `render_tree`: skills as values, with nothing written."""

from typing import Unpack

from skillgen.emitter.emit import describe, emit_skill
from skillgen.errors import Report, fault
from skillgen.files.tree import Tree
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import choose_targets
from skillgen.request import Options, make_request
from skillgen.run import open_run


def resolve(**options: Unpack[Options]) -> list[SkillTemplate]:
    """The selected skills as records, in id order, with variables and overlays applied."""
    with open_run(make_request(options), keep_files=True) as run:
        return [resolved.skill for resolved in run.resolve(run.load())]


def render(skill: SkillTemplate, target: str = "claude") -> Tree:
    """One record's files, by their paths inside the skill's folder."""
    return emit_skill(skill, describe(skill), choose_targets([target])[0], Report())


def render_tree(**options: Unpack[Options]) -> Tree:
    """What `emit` would write for one target, as values, by their paths inside the output folder."""
    with open_run(make_request(options), keep_files=True) as run:
        if len(run.folders) > 1:
            raise fault(None, None, "a tree is rendered for one target", "choose one with `targets`")
        return run.build(run.load())[0].tree()
