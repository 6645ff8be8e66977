"""`add`: lists packs in `skillgen.yaml`, and pins them."""

import os
from collections.abc import Iterable, Mapping

from attrs import evolve

from skillgen.commands.pack_changes import (
    PackChanges,
    as_edited,
    changes_made,
    config_text,
    consented_build,
    save_changes,
)
from skillgen.errors import Report
from skillgen.loader.graph import PackReference
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.model.powers import Ask
from skillgen.project.config import Project
from skillgen.project.edit import with_item, with_item_replaced, with_value
from skillgen.project.listed_packs import identity_of, saved_spelling, shown
from skillgen.request import StrPath, as_list, make_request
from skillgen.run import open_run
from skillgen.sources.locate import path_of
from skillgen.sources.shapes import is_remote
from skillgen.writer.edits import look_at


def add(
    sources: StrPath | Iterable[StrPath],
    *,
    exclude: str | Iterable[str] = (),
    vars: Mapping[str, str] | None = None,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Lists packs in `skillgen.yaml` and pins them, if the project still resolves with them.

    Another ref or version of a listed source takes its place. `exclude` and `vars` are saved too.
    """
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old = run.project
        text, typed = _with_sources(old, as_list(sources), run.report)
        for name in dict.fromkeys(as_list(exclude)):
            if name not in dict(old.listed("exclude")):
                text = with_item(text, "exclude", name, old.config_path)
        for name, value in (vars or {}).items():
            text = with_value(text, "vars", name, value, old.config_path)
        edited = evolve(run, project=as_edited(old, text))
        # This run still fetches with the credentials that were typed, and a new source has no line yet.
        references = [
            PackReference(typed[it.spec], it.base) if it.spec in typed else it
            for it in run.request.inputs.references(edited.project)
        ]
        found = consented_build(edited, edited.load(references), yes, ask)
        save_changes(old, text, found, seen)
    return changes_made(old, edited, found)


def _with_sources(project: Project, specs: list[str], report: Report) -> tuple[str, dict[str, str]]:
    """The new text of `skillgen.yaml`, and how each source that it gained was typed."""
    path, root, text = project.config_path, project.root, config_text(project)
    listed = [spec for spec, _ in project.listed("packs")]
    typed = {}
    for spec in specs:
        saved = saved_spelling(spec, root, report, not project.is_personal)
        typed[saved] = spec.strip() if is_remote(spec) else saved
        twins = [n for n, it in enumerate(listed) if identity_of(it, root) == identity_of(saved, root)]
        if not twins:
            text = with_item(text, "packs", saved, path)
            listed.append(saved)
        elif shown(listed[twins[0]]) != shown(saved) and not os.path.isdir(path_of(saved, root)):
            text = with_item_replaced(text, "packs", twins[0], saved, path)
            listed[twins[0]] = saved
    return text, typed
