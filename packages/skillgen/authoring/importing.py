"""Makes a pack of existing skills, and never overwrites a file."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from skillgen.authoring import scaffold
from skillgen.authoring.convert import Original, generated_among, originals, write_skills
from skillgen.authoring.scaffold import ELSEWHERE
from skillgen.build import build, reported
from skillgen.discovery.offer import path_in
from skillgen.errors import Problem, Report, fault, first_few
from skillgen.files.atomic import write_tree
from skillgen.files.read import is_within
from skillgen.files.tree import File, Tree
from skillgen.loader.data_formats import parse_data
from skillgen.manifest import SkillRecord
from skillgen.model.names import make_id
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.publish.contents import ADDRESS, folder_above, licences
from skillgen.publish.in_place import PLUGIN_MANIFESTS
from skillgen.request import Options, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.run import open_run
from skillgen.writer.disk import Disk
from skillgen.writer.user_files import create_files, refuse_existing

_MANIFEST_KEYS = ("name", "version", "description", "author", "license", "homepage", "repository")
_ADDRESS_KEYS = ("homepage", "repository", "url")


@frozen
class Imported:
    folder: str
    name: str
    templates: tuple[str, ...]
    ready_made: tuple[str, ...]
    licences: tuple[str, ...]
    warnings: tuple[Problem, ...]


def import_pack(options: Options, out: str, name: str | None, verbatim: bool) -> Imported:
    """`options` name one source, and may choose among its skills."""
    if name is not None:
        scaffold.pack_name(out, name)  # Raises for an invalid one.
    request = make_request(options | {"project": None}, not_input=())
    with open_run(request) as run:
        loaded = run.load()
        location = (pack := loaded.packs[-1]).location
        if pack.file:
            fix = 'copy it, or name it under "extends" in your own'
            raise fault(location.spec, None, "this is a pack already", fix)
        if is_within(os.path.realpath(out), os.path.realpath(location.folder)):
            cause = "this folder lies inside the source, which is never changed"
            raise fault(out, None, cause, "choose one outside it")
        refuse_existing(out, [PACK_FILE, "skills"], ELSEWHERE)
        generated = generated_among(pack.skills)
        loaded = _without_generated(loaded, generated, run.report)
        built = list(reported(build(loaded, run.folders), run.report))
        found = originals(built, generated)
        _warn_of_copies(pack, {it.skill.path for it in found}, request.exclude, run.report)
        notices = licences(pack, run.report)
        details = _from_manifest(pack)
        named = make_id(details.pop("name", ""))
        name = scaffold.pack_name(out, name or named or None)
        run.report.raise_errors()
        pack_file = scaffold.pack_file(name, more="layout: verbatim\n" if verbatim else "", given=details)
        proved = _create_pack(out, pack_file, found, notices, verbatim, location.folder)
    ready_made = tuple(original.skill.id for original in found if original.skill.id not in proved)
    return Imported(out, name, tuple(sorted(proved)), ready_made, tuple(notices), run.warnings)


def _from_manifest(pack: Pack) -> dict[str, Any]:
    """The values for pack.yaml in the manifest of the plugin that the skills belong to, if there is one."""
    source = pack.location.source
    folders = filter(None, [pack.location.folder, folder_above(pack)])
    paths = (os.path.join(folder, *name.split("/")) for folder in folders for name in PLUGIN_MANIFESTS)
    if not (path := next((it for it in paths if source.kind(it) == "file" and not source.is_link(it)), None)):
        return {}
    manifest = parse_data(source.read_bytes(path), path)
    if not isinstance(manifest, dict):
        raise fault(path, 1, "the plugin's manifest is no JSON object", "correct it")
    details: dict[str, Any] = _texts(manifest, _MANIFEST_KEYS)
    if isinstance(author := manifest.get("author"), dict) and _texts(author, ["name"]):
        details["author"] = _texts(author, ["name", "email", "url"])
    if isinstance(keywords := manifest.get("keywords"), list) and keywords:
        details["keywords"] = [it for it in keywords if isinstance(it, str)]
    return details


def _texts(values: Mapping[str, Any], keys: Sequence[str]) -> dict[str, str]:
    """Less an address that `bundle` would refuse, such as one with a login."""
    texts = {key: value for key in keys if isinstance(value := values.get(key), str) and value.strip()}
    return {key: text for key, text in texts.items() if key not in _ADDRESS_KEYS or ADDRESS.fullmatch(text)}


def _create_pack(
    out: str, pack_file: File, skills: Sequence[Original], notices: Tree, verbatim: bool, top: str
) -> set[str]:
    """Returns the ids that became templates. The forms are tried out in a scratch folder."""
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        write_tree(scratch, {PACK_FILE: pack_file})
        proved = write_skills(scratch, skills, verbatim, top)
        files = {it: file for it, file in notices.items() if not _holds(out, it, file.read())}
        files |= Disk(scratch).tree()
        # Written last, so that what a kill leaves is not taken for a whole pack.
        files[PACK_FILE] = files.pop(PACK_FILE)
        refuse_existing(out, sorted({path.partition("/")[0] for path in files}), ELSEWHERE)
        create_files(out, files, ELSEWHERE, is_copy=True)
    return proved


def _without_generated(loaded: Loaded, generated: Mapping[str, SkillRecord], report: Report) -> Loaded:
    """A copy of another pack's skill would get none of its updates, so it is made only when asked for."""
    pack, selection = loaded.packs[-1], loaded.selection
    if selection.only or not generated:
        return loaded
    owners = ", ".join(sorted({record.pack for record in generated.values()}))
    fix = 'name their packs under "extends" instead; to copy a skill all the same, name it with --skill'
    own = frozenset(draft.id for draft in pack.skills if draft.path not in generated)
    if not own:
        raise fault(pack.location.spec, None, f"skillgen wrote every skill here, from: {owners}", fix)
    skills = "1 skill" if len(generated) == 1 else f"{len(generated):,} skills"
    report.warn(pack.location.spec, None, f"left out {skills} that skillgen wrote, from: {owners}", fix)
    return loaded._replace(selection=selection._replace(only=own))


def _warn_of_copies(
    pack: Pack, taken: Collection[str | None], excluded: Collection[str], report: Report
) -> None:
    """A repository may have a build of a skill for each agent, but a pack has one."""
    unwanted = tuple(f"{name.rstrip('/')}/" for name in excluded)

    def is_wanted(folder: str) -> bool:
        return not f"{pack.name}/{path_in(folder, pack.location.folder)}/".startswith(unwanted)

    copies = pack.offer.copies
    ids = [it.id for it in pack.skills if it.path in taken and any(map(is_wanted, copies.get(it.key, ())))]
    if ids:
        cause = f"took the copy that Claude Code gets of: {first_few(ids)}"
        fix = "if other agents' copies differ, write those differences with `target` in a template"
        report.warn(pack.location.spec, None, cause, fix)


def _holds(folder: str, name: str, data: bytes) -> bool:
    return os.path.isfile(path := os.path.join(folder, name)) and Path(path).read_bytes() == data
