"""What a snapshot holds."""

from skillgen.commands.bundle.withheld import load_unignored
from skillgen.errors import Report, fault
from skillgen.files.tree import Tree
from skillgen.request import Options, make_request
from skillgen.run import open_run


def render_committed(options: Options) -> Tree:
    """Like `render_tree`, less what git ignores: a snapshot is committed, and must hold in every clone."""
    with open_run(make_request(options), keep_files=True) as run:
        if len(run.folders) > 1:
            raise fault(None, None, "a snapshot is of one target", "choose one with `targets`")
        # A pack that git ignores whole is one that the test itself has made or fetched.
        return run.build(load_unignored(run, Report(), keeps_ignored_packs=True))[0].tree()
