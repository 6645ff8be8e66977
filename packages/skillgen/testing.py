"""Snapshot tests of packs, for pytest with syrupy. A snapshot is a folder of plain files.

def test_my_pack(snapshot):
    assert_snapshot(snapshot, "snapshots/claude", packs=".")
"""

import os
from collections.abc import Iterator
from typing import Any, Unpack

from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.base import AbstractSyrupyExtension

from skillgen.errors import fault
from skillgen.files.tree import File, Tree
from skillgen.model.skill import SKILL_FILE
from skillgen.publish.withheld import render_committed
from skillgen.request import Options
from skillgen.writer.apply import carry_out
from skillgen.writer.diff import unified_diff
from skillgen.writer.disk import Disk
from skillgen.writer.generated import plan_exactly
from skillgen.writer.plan import Change

__all__ = ["TreeExtension", "assert_snapshot"]


def assert_snapshot(
    snapshot: SnapshotAssertion, folder: str | os.PathLike[str], **options: Unpack[Options]
) -> None:
    """Fails unless `folder` holds exactly what `emit` would write, less its manifest and what git ignores.

    `options` are those of `emit`. Relative paths start at the test file's folder. No `skillgen.yaml` is read
    unless `project` is given.
    """
    __tracebackhide__ = True
    start = os.path.dirname(snapshot.test_location.filepath)
    packs = options.get("packs", ())
    options["packs"] = [
        path if os.path.exists(path := os.path.normpath(os.path.join(start, pack))) else pack
        for pack in ([packs] if isinstance(packs, str | os.PathLike) else packs)
    ]
    project = options.get("project")
    options["project"] = None if project is None else os.path.join(start, project)
    # As the output folder, it is refused if an update would overwrite the pack's own sources.
    options["out"] = location = os.path.normpath(os.path.join(start, folder))
    assertion = snapshot.use_extension(TreeExtension)
    if assertion(name=location) != render_committed(options):
        advice = f"{location} differs from the render; if that is meant, run pytest --snapshot-update"
        raise AssertionError("\n".join([advice, *assertion.get_assert_diff()]))


class TreeExtension(AbstractSyrupyExtension):
    """Stores a tree of skills in the folder that the snapshot's `name` gives, seen from the test file."""

    write_immediately = True

    @classmethod
    def get_location(cls, *, test_location: Any, index: Any) -> str:
        if not isinstance(index, str):
            raise fault(None, None, "a tree snapshot needs a folder", 'write snapshot(name="snapshots/x")')
        folder = os.path.normpath(os.path.join(os.path.dirname(test_location.filepath), index))
        if str(cls.snapshot_dirname) in folder.split(os.sep):
            raise fault(folder, None, "syrupy deletes files that it does not know here", "use another folder")
        return folder

    @classmethod
    def get_snapshot_name(cls, *, test_location: Any, index: Any = 0) -> str:
        return str(test_location.snapshot_name)

    @classmethod
    def matches_test_location(cls, **_: Any) -> bool:
        return True

    def serialize(self, data: Tree, **_: Any) -> Any:
        # Windows has no exec bit to compare.
        return {path: File(file.read(), file.executable and os.name != "nt") for path, file in data.items()}

    def read_snapshot_data_from_location(self, *, snapshot_location: str, **_: Any) -> Any:
        if not os.path.isdir(snapshot_location):
            return None
        disk = Disk(snapshot_location)
        found = {path: disk.look(path) for path in disk.files()}
        # A symlink is a difference, whatever it leads to.
        return self.serialize(
            {path: it if isinstance(it, File) else File(b"(a symlink)\n") for path, it in found.items()}
        )

    @classmethod
    def write_snapshot_collection(cls, *, snapshot_collection: SnapshotCollection, **_: Any) -> None:
        folder = snapshot_collection.location
        tree: Any = next(iter(snapshot_collection)).data
        os.makedirs(folder, exist_ok=True)
        names, wanted = sorted(os.listdir(folder)), {path.partition("/")[0] for path in tree}
        # A mistyped folder must not cost anyone their files.
        for name in names:
            if name not in wanted and not os.path.isfile(os.path.join(folder, name, SKILL_FILE)):
                fix = "remove it yourself, or give the snapshot a folder of its own"
                raise fault(os.path.join(folder, name), None, "not a skill, so it is not deleted", fix)
        plan = plan_exactly(folder, tree)
        # Whoever updates a snapshot means to drop the old one, so it needs no backup.
        carry_out([plan._replace(changes=[change._replace(conflict=None) for change in plan.changes])])

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        new, old = serialized_data or {}, snapshot_data or {}
        for path in sorted(new.keys() | old.keys()):
            if path not in old or path not in new:
                yield f"{path}: {'missing from the snapshot' if path in new else 'no longer rendered'}"
            elif old[path] != new[path]:
                diff = unified_diff(Change("update", path, new[path], old[path]), path, exact=True)
                yield from diff.replace("\r", "\\r").split("\n")[:-1]

    # Only a test names a tree's folder, so syrupy has no place to search for unused ones.
    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        return SnapshotCollections()

    def read_snapshot_collection(self, *, snapshot_location: str) -> SnapshotCollection:
        return SnapshotCollection(location=snapshot_location)

    def delete_snapshots(self, **_: Any) -> None:
        return None
