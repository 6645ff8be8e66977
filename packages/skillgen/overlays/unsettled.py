"""The warnings about an edit that needs the user's decision. `emit`, `check` and `update` fail on them."""

from skillgen.errors import Problem


class Unsettled(Problem):
    """An edit and upstream changed the same lines. Meanwhile the skill is resolved with the edit's lines."""

    skill_id: str


class HeldBack(Problem):
    """An overlay with no base text replaces a part that upstream has changed since."""

    skill_id: str
