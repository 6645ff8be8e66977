"""Tells when skills are out of date because another release of skillgen has another built-in pack.

No lock pins such a pack. Its version rises with every change, and the manifests hold the version that wrote.
"""

import os

from skillgen import __version__
from skillgen.errors import Problem, Report
from skillgen.files.read import read_text
from skillgen.load import load
from skillgen.manifest import PackVersion, read_records
from skillgen.model.pack import CONFIG_FILE, PACK_FILE
from skillgen.model.values import Version, is_version
from skillgen.run import Run
from skillgen.sources.shapes import BUILT_IN, built_in_names
from skillgen.yaml.reader import read_yaml


def changed_built_ins(run: Run) -> list[Problem]:
    records = (it for folder in run.folders for it in read_records(folder).records)
    written = {it for it in records if isinstance(it, PackVersion) and it.pack in built_in_names()}
    others = sorted(it for it in written if is_version(it.version) and it.version != _version_of(it.pack))
    used: list[str] = []
    # A pack of the user's may have a built-in one's name.
    with Report().collecting():
        packs = load(run.inputs, run.sources, Report()).packs if others else ()
        used = [pack.name for pack in packs if os.path.dirname(pack.location.folder) == BUILT_IN]
    return [_told(it, run) for it in others if it.pack in used]


def _version_of(name: str) -> str:
    path = os.path.join(BUILT_IN, name, PACK_FILE)
    return str(read_yaml(read_text(path), path)["version"])


def _told(written: PackVersion, run: Run) -> Problem:
    now = _version_of(written.pack)
    versions = f"version {written.version} wrote the skills, and skillgen {__version__} has {now}"
    if Version(now) < Version(written.version):
        cause = f'a newer skillgen has changed the built-in pack "{written.pack}": {versions}'
        return Problem(None, None, cause, "upgrade skillgen")
    cause = f'an upgrade of skillgen changed the built-in pack "{written.pack}": {versions}'
    fix = f"run `{run.project.command('emit')}`; `requires` in {CONFIG_FILE} keeps a team on one release"
    return Problem(None, None, cause, fix)
