"""What a folder with no `pack.yaml` offers: a pack further down, or its skills less those held back."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skillgen.errors import Report, first_few
from skillgen.files.read import exists, read_bytes
from skillgen.loader.copies import Copies, sort_out
from skillgen.loader.discovery import find_skills
from skillgen.loader.plugins import Plugins
from skillgen.model.names import TEST_FOLDERS
from skillgen.model.pack import PACK_FILE, Candidate, Draft, Pack
from skillgen.model.targets import Target
from skillgen.yaml.reader import as_flag

INTERNAL = "internal"
SAMPLE = "among tests, examples or docs"
UNLISTED = "not in the plugin manifest"

_SAMPLES = frozenset([*TEST_FOLDERS, "example", "examples", "template", "templates"])
_DOCS = ("doc", "docs")


class OnOffer(NamedTuple):
    candidate: Candidate
    copies: Copies


def pack_below(folder: str) -> str | None:
    """The folder of the one pack that lies below a folder with no `pack.yaml`."""
    if exists(os.path.join(folder, PACK_FILE)):
        return None
    packs: list[str] = []
    list(find_skills(folder, Report(), os.path.realpath(folder), below_root=True, packs=packs))
    return only_pack(packs, folder)


def only_pack(packs: Sequence[str], top: str) -> str | None:
    """`packs` are the folders below `top` that have a `pack.yaml`, which other tools use as a name too."""
    found = [folder for folder in packs if not is_sample(path_in(folder, top)) and _looks_like_a_pack(folder)]
    return found[0] if len(found) == 1 else None


def is_sample(path: str) -> bool:
    return not _SAMPLES.isdisjoint(path.lower().split("/"))


def _looks_like_a_pack(folder: str) -> bool:
    if any(os.path.isdir(os.path.join(folder, part)) for part in ("skills", "overlays", "edits")):
        return True
    path = os.path.join(folder, PACK_FILE)
    return not os.path.islink(path) and b"extends:" in read_bytes(path)


def path_in(path: str, top: str) -> str:
    """For a file or a folder whose path was built from `top`."""
    return path[len(top) :].replace(os.sep, "/").strip("/") or "."


def path_in_pack(pack: Pack, draft: Draft) -> str:
    """The path of a skill's folder from its pack's."""
    return path_in(os.path.dirname(draft.path), pack.location.folder)


def is_internal(fields: Mapping[str, Any]) -> bool:
    metadata = fields.get("metadata")
    return isinstance(metadata, dict) and bool(as_flag(metadata.get("internal")))


def on_offer(
    heads: Mapping[str, Draft],
    paths: Sequence[str],
    plugins: Plugins,
    targets: Sequence[Target],
    shunned: set[str],
) -> list[OnOffer]:
    """`heads` are the skills that were read, by path; `paths` are those of all that were found."""
    has_skills_folder = any(path.startswith("skills/") for path in paths)
    samples = {path for path in paths if _is_among_samples(path, plugins, has_skills_folder)}
    if len(samples) == len(paths):
        samples = set()
    ids = {draft.id for draft in heads.values()}
    by_id: dict[str, list[str]] = {}
    for path, draft in heads.items():
        # One agent's build may have a name of its own, in a folder that is named after the skill.
        folder = path.rpartition("/")[2]
        is_build = path.startswith(".") and folder != draft.id and folder in ids
        by_id.setdefault(folder if is_build else draft.id, []).append(path)

    unlisted = set(filter(plugins.leave_out, heads)) if len(paths) > 1 else set()

    def why_held_back(path: str, same_id: Sequence[str]) -> str:
        if is_internal(heads[path].head.values):
            return INTERNAL
        if path in samples:
            return SAMPLE
        if path not in unlisted:
            return ""
        # A manifest names one agent's build, and so stands for the others too.
        is_listed = any(it not in unlisted and it not in samples for it in same_id)
        return "" if is_listed and path.startswith(".") else UNLISTED

    offers = []
    for skill_id, same_id in by_id.items():
        by_reason: dict[str, list[str]] = {}
        for path in same_id:
            by_reason.setdefault(why_held_back(path, same_id), []).append(path)
        for reason, group in by_reason.items():
            for copies in sort_out(group, targets, shunned) if len(group) > 1 else [Copies(group[0])]:
                offers.append(OnOffer(Candidate(skill_id, (copies.main, *copies.others), reason), copies))
    return offers


def _is_among_samples(path: str, plugins: Plugins, has_skills_folder: bool) -> bool:
    """A skill, a plugin or a category below skills/ may itself be called "docs"."""
    *above, name = path.lower().split("/")
    if not above:
        return has_skills_folder and name in _SAMPLES
    for depth, folder in enumerate(above):
        if folder in TEST_FOLDERS or folder in ("example", "examples"):
            return True
        is_topic = "skills" in above[:depth]
        if folder in (*_SAMPLES, *_DOCS) and not is_topic:
            return not plugins.is_root(os.path.join(plugins.top, *path.split("/")[: depth + 1]))
    return False


def held_back_note(held_back: Sequence[Candidate], copies: int) -> str:
    """One line that counts what is not on offer; empty if all is."""
    parts = []
    for reason in dict.fromkeys(it.held_back for it in held_back):
        names = [it.id for it in held_back if it.held_back == reason]
        parts.append(f"{len(names)} {reason} ({first_few(names)})")
    if copies:
        parts.append(f"{copies} further {'copy' if copies == 1 else 'copies'}")
    return f"left out: {'; '.join(parts)}" if parts else ""
