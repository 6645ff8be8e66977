"""`targets`: the agents that skillgen can write for."""

from attrs import frozen

from skillgen.errors import slashed
from skillgen.model.targets import OTHER_NAMES, TARGETS
from skillgen.project.folders import user_folder


@frozen
class ListedTarget:
    name: str
    other_names: tuple[str, ...]
    folder: str
    user_folder: str | None
    """Where --global writes on this machine."""
    layout: str
    tested: bool
    """Whether skillgen's tests run the real agent."""


def list_targets() -> list[ListedTarget]:
    return [
        ListedTarget(
            name,
            tuple(other for other, meant in OTHER_NAMES.items() if meant == name),
            target.folder,
            (folder := user_folder(target)) and slashed(folder),
            target.layout,
            target.is_tested,
        )
        for name, target in TARGETS.items()
    ]
