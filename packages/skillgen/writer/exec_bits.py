"""Windows cannot set an exec bit, but git can record one."""

from skillgen.errors import Problem
from skillgen.files import tree
from skillgen.writer.plan import Plan


def lost_exec_bits(plan: Plan) -> list[Problem]:
    """A warning for each new script, whose commit would differ from one made on another system."""
    if not tree.IS_WINDOWS:
        return []
    cause = "this is a script, and Windows cannot mark it as executable"
    return [
        Problem(f"{plan.folder}/{change.path}", None, cause, "commit it with `git add --chmod=+x`")
        for change in plan.changes
        if change.action == "create" and change.new and change.new.executable
    ]
