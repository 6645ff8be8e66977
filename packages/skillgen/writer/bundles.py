"""Plans one bundle in a folder that may hold other bundles, skills, and the user's files."""

from attrs import evolve

from skillgen.errors import Problem
from skillgen.files.tree import Tree
from skillgen.manifest.records import BundledFile, files_of
from skillgen.writer.compare import Comparison
from skillgen.writer.disk import Disk
from skillgen.writer.ownership import read_ownership
from skillgen.writer.plan import Plan


def plan_bundle(folder: str, bundle: str, wanted: Tree) -> Plan:
    """Files that an earlier run made under the name `bundle`, and that are not wanted now, are deleted."""
    disk = Disk(folder)
    ownership = read_ownership(disk)
    before = ownership.records.bundled
    others = {path: record for path, record in before.items() if record.bundle != bundle}
    # Line endings count, since a site's index holds the digests of its files as they are served.
    comparison = Comparison(disk, dict(files_of(before.values())), ownership.rivals, exact=True)
    # Sorted, a plugin's manifest is written before its skills, which are then never seen without it.
    changes, recorded = comparison.changes(
        dict(sorted(wanted.items())), sorted(before.keys() - others.keys() - wanted.keys())
    )
    after = others | {path: BundledFile(path, bundle, file.sha256) for path, file in recorded.items()}
    warnings = [
        Problem(
            f"{folder}/{change.path}",
            None,
            f'replaced the file of another bundle, "{others[change.path].bundle}"',
            "give each pack its own --out",
        )
        for change in changes
        if change.path in others
    ]
    if ownership.damage:
        warnings.append(ownership.damage)
    unchanged = len(wanted) - sum(1 for change in changes if change.new)
    return Plan(folder, changes, unchanged, ownership, evolve(ownership.records, bundled=after), [], warnings)
