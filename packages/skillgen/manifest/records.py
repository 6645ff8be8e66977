"""The format of `.skillgen-manifest.json`, which says which files of an output folder are ours."""

import json
import os
import re
from typing import Any, NamedTuple

from attrs import frozen

from skillgen.errors import fault
from skillgen.files.read import decode, exists, read_bytes
from skillgen.limits import RESOURCE_BYTES
from skillgen.model.names import is_id

FORMAT = 1
OWN_PREFIX = ".skillgen-"
MANIFEST = ".skillgen-manifest.json"
PENDING = ".skillgen-pending.json"
"""The next manifest. It is written before any skill is, and renamed once all are."""


_ESCAPES = re.compile(r"(?:^|/)[. ]*(?:/|\Z)|[\\:\x00]")
_FIX = "restore it from git, or delete it: the next emit records each file that equals its render"


class Recorded(NamedTuple):
    sha256: str
    """Of the file, with the CRLF of text counted as LF."""
    executable: bool
    crlf: bool = False
    """Whether the pack's own file has CRLF, which tells its change of line endings from git's."""


@frozen
class SkillRecord:
    pack: str
    source: str
    """Tells apart packs that do not name themselves; a digest, so that no path or URL is given away."""
    version: str
    triggers: tuple[str, ...]
    roles: tuple[str, ...]
    files: dict[str, Recorded]


Manifest = dict[str, SkillRecord]


def read_manifest(folder: str, name: str = MANIFEST) -> Manifest:
    """The skills that skillgen wrote to a folder, by id; none if it has no manifest."""
    path = os.path.join(folder, name)
    return parse_manifest(read_bytes(path, RESOURCE_BYTES), path) if exists(path) else {}


def generated_ids(folder: str) -> set[str]:
    """The skills that are ours in a folder, those of an interrupted run included."""
    return {*read_manifest(folder), *read_manifest(folder, PENDING)}


def parse_manifest(data: bytes, path: str) -> Manifest:
    try:
        raw = json.loads(decode(data, path))
        if raw["format"] != FORMAT:
            cause = f"manifest format {raw['format']} is not known to this skillgen, which reads {FORMAT}"
            raise fault(path, 1, cause, "upgrade skillgen")
        return {skill_id: _entry(skill_id, entry) for skill_id, entry in raw["skills"].items()}
    except json.JSONDecodeError as error:
        raise fault(path, error.lineno, f"the manifest is not valid JSON: {error.msg}", _FIX) from None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise fault(path, 1, f"the manifest is damaged: {error}", _FIX) from None


def _entry(skill_id: str, raw: Any) -> SkillRecord:
    files = {}
    for path, file in raw["files"].items():
        if not is_id(skill_id) or _ESCAPES.search(path):
            raise ValueError(f'"{skill_id}/{path}" is not a path inside a skill')
        files[path] = Recorded(file["sha256"], file["executable"], file.get("crlf", False))
    entry = SkillRecord(
        raw["pack"], raw["source"], raw["version"], tuple(raw["triggers"]), tuple(raw["roles"]), files
    )
    # Joining is the quickest proof that all of these are text.
    "".join((entry.pack, entry.source, entry.version, *entry.triggers, *entry.roles))
    return entry


def dump_manifest(manifest: Manifest) -> bytes:
    """Sorted, one skill a line, so that a diff names the skills that changed."""
    encode = json.JSONEncoder(check_circular=False).encode
    lines = []
    for skill_id, entry in sorted(manifest.items()):
        files = {
            path: ({"crlf": True} if file.crlf else {})
            | {"executable": file.executable, "sha256": file.sha256}
            for path, file in sorted(entry.files.items())
        }
        raw = {
            "files": files,
            "pack": entry.pack,
            "roles": entry.roles,
            "source": entry.source,
            "triggers": entry.triggers,
            "version": entry.version,
        }
        lines.append(f'    "{skill_id}": {encode(raw)}')
    skills = ",\n".join(lines)
    return f'{{\n  "format": {FORMAT},\n  "skills": {{\n{skills}\n  }}\n}}\n'.encode()
