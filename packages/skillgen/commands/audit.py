"""`audit`: which skills are where, and whether the policies hold."""

import os
from collections.abc import Iterable
from contextlib import closing

from skillgen.auditing.find import find_projects
from skillgen.auditing.project import ProjectAudit
from skillgen.auditing.results import Audit
from skillgen.auditing.shared import Shared
from skillgen.errors import Report, fault
from skillgen.model.output import Progress, counted
from skillgen.request import StrPath, as_list, typed_path
from skillgen.sources.traffic import Traffic
from skillgen.trust.policy import read_policy


def audit(
    folders: StrPath | Iterable[StrPath] = ".",
    *,
    policy: StrPath | Iterable[StrPath] = (),
    progress: Progress | None = None,
) -> Audit:
    """Looks at each project at or below the folders, and changes none. `policy` names further policy files.

    A project that is broken has `errors`, and hides no other.
    """
    policies = [read_policy(typed_path(path)) for path in as_list(policy)]
    report, tops = Report(), [typed_path(it) for it in as_list(folders)]
    found: dict[str, tuple[str, list[str]]] = {}
    for top in tops:
        for root, agents_folders in find_projects(top, report).items():
            found.setdefault(os.path.realpath(root), (root, []))[1].extend(agents_folders)
    if not (found or report.errors):
        # A job that looks in the wrong place must not pass.
        fix = "give a project's top folder, or a folder of clones"
        raise fault(", ".join(tops), None, "there is no project and no agent's folder at or below this", fix)
    with closing(Shared()) as shared, Traffic():
        projects = tuple(
            ProjectAudit(root, policies, shared).audit(agents_folders)
            for root, agents_folders in counted(sorted(found.values()), progress)
        )
    return Audit(projects, tuple(report.errors))
