"""Reads a site that lists its skills in a discovery index, as those that `bundle` makes do."""

import json
import os
import re
import tarfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from attrs import evolve, frozen

from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.atomic import patiently, replace
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES, RESOURCE_BYTES
from skillgen.model.skill import SKILL_FILE
from skillgen.sources.archive import unpack_archive
from skillgen.sources.download import Refused, download
from skillgen.sources.spec import SourceSpec, is_loopback, names_an_archive, site_of
from skillgen.sources.unpack import Listing, archive_digest, too_large, too_many

_INDEX = "/.well-known/agent-skills/index.json"
_INDEX_OF_0_1 = "/.well-known/skills/index.json"
_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
_TYPES = ("skill-md", "archive")
_AT_ONCE = 8
_TELL_OWNER = "ask the site's owner to publish it again"
_FIELDS = {
    "name": r"[A-Za-z0-9][\w-]{0,127}",
    "type": "|".join(_TYPES),
    "url": r"[^\x00-\x1f]+",
    "digest": "sha256:[0-9a-fA-F]{64}",
}


@frozen
class _Listed:
    name: str
    type: str
    url: str
    digest: str


def download_archive_or_index(source: SourceSpec, path: str) -> bool:
    """Saves what the address gives, or else the index of the site that is there. Whether it is the index.

    A site of version 0.1 is saved as an archive of its files, since its index has no digests to pin them by.
    """
    url, refusal = urlsplit(source.address), None
    try:
        download(source, path)
    except Refused as error:
        refusal = error
    may_be_a_site = not (url.query or names_an_archive(url.path))
    if may_be_a_site and (refusal.status < 500 if refusal else _first_byte(path) in b"<{"):
        if address := _download_index(source, index := f"{path}.index"):
            entries, lists_files = _read_index(source, index)
            if lists_files:
                _archive_files(source, address, entries, path)
                return False
            if address != _index_of(source):
                raise _bad_index(source, f"one of version 0.2 belongs at {_INDEX[1:]}")
            replace(index, path)
            return True
        if not refusal and _first_byte(path) == b"<":
            cause = f"this is a web page, not an archive, and its site has no {_INDEX[1:]}"
            raise fault(source.key, None, cause, f"if it is a repository, write git+{source.key}")
    if refusal:
        raise refusal
    return False


def unpack_site(source: SourceSpec, index: str, folder: str, report: Report) -> Listing:
    """Each skill goes into `skills/<name>`, once it has the digest that the index gives."""
    skills, listing, size = _listed_skills(source, index, report), Listing(), 0
    os.makedirs(os.path.join(folder, "skills"))

    def download_skill(skill: _Listed) -> str:
        download(
            _source_of(skill.name, skill.url, source, _index_of(source)),
            path := f"{index}.{skill.name}.skill",
        )
        return path

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for start in range(0, len(skills), _AT_ONCE):
            some = skills[start : start + _AT_ONCE]
            for skill, path in zip(some, pool.map(download_skill, some), strict=True):
                top = os.path.join(folder, "skills", skill.name)
                files = _unpack_skill(skill, path, top, f"{source.key}/skills/{skill.name}")
                listing |= {f"skills/{skill.name}/{name}": item for name, item in files.items()}
                size += sum(os.lstat(os.path.join(top, name)).st_size for name in files)
                if size > ARCHIVE_BYTES:
                    raise too_large(source.key)
                if len(listing) > ARCHIVE_ENTRIES:
                    raise too_many(source.key)
    return listing


def _first_byte(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(512).removeprefix(b"\xef\xbb\xbf").lstrip()[:1]


def _index_of(source: SourceSpec) -> str:
    return site_of(source.address) + _INDEX


def _download_index(source: SourceSpec, path: str) -> str | None:
    """Returns its address, if the site has one."""
    refusals = []
    for address in (_index_of(source), site_of(source.address) + _INDEX_OF_0_1):
        try:
            download(evolve(source, address=address), path)
        except Refused as refusal:
            # A bucket says 403 of a file that it does not have.
            if refusal.status not in (403, 404):
                raise
            refusals.append(refusal)
        else:
            # Some hosts answer every address with their front page.
            if _first_byte(path) == b"{":
                return address
    if refusals and refusals[0].wants_login:
        raise refusals[0]
    return None


def _read_index(source: SourceSpec, path: str) -> tuple[list[Any], bool]:
    """Its entries, and whether they list files, as those of version 0.1 do."""
    if os.path.getsize(path) > RESOURCE_BYTES // 8:
        raise _bad_index(source, "it is too large")
    try:
        with open(path, "rb") as file:
            index = json.load(file)
    except (ValueError, RecursionError):
        raise _bad_index(source, "it is not valid JSON") from None
    if (schema := index.get("$schema", _SCHEMA)) != _SCHEMA:
        cause = f"the site's index has a $schema that this release does not know: {json.dumps(schema)[:200]}"
        raise fault(source.key, None, cause, "upgrade skillgen, or ask the site's owner for version 0.2.0")
    if not isinstance(entries := index.get("skills"), list):
        raise _bad_index(source, 'it has no list of "skills"')
    if len(entries) > ARCHIVE_ENTRIES:
        raise too_many(source.key)
    entries = [it if isinstance(it, dict) else {} for it in entries]
    return entries, "$schema" not in index and any("files" in it and "url" not in it for it in entries)


def _field(source: SourceSpec, number: int, entry: dict[str, Any], name: str) -> str:
    if isinstance(value := entry.get(name), str) and re.fullmatch(_FIELDS[name], value):
        return value
    raise _bad_index(source, f'skill {number} has no valid "{name}"')


def _archive_files(site: SourceSpec, index: str, entries: list[Any], path: str) -> None:
    """The same files always give the same bytes. `index` is the address of the index."""
    files: dict[str, SourceSpec] = {}
    for number, entry in enumerate(entries, 1):
        name, listed = _field(site, number, entry, "name"), entry.get("files")
        if not (isinstance(listed, list) and listed and all(map(_is_inside, listed))):
            raise _bad_index(site, f'skill {number} has no valid "files"')
        files |= {f"{name}/{it}": _source_of(name, f"{name}/{quote(it)}", site, index) for it in listed}
        if len(files) > ARCHIVE_ENTRIES:
            raise too_many(site.key)
    names, top = sorted(files), evolve(site, subdirectory="").name
    parts = [f"{path}.{number}" for number in range(_AT_ONCE)]
    with ThreadPoolExecutor(_AT_ONCE) as pool, tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for start in range(0, len(names), _AT_ONCE):
            some = names[start : start + _AT_ONCE]
            list(pool.map(download, [files[name] for name in some], parts))
            for name, part in zip(some, parts, strict=False):
                member = tarfile.TarInfo(f"{top}/skills/{name}")
                member.size = os.path.getsize(part)
                if archive.offset + member.size > ARCHIVE_BYTES:
                    raise too_large(site.key)
                with open(part, "rb") as file:
                    archive.addfile(member, file)


def _is_inside(path: object) -> bool:
    return (
        isinstance(path, str) and path.isprintable() and {"", ".", ".."}.isdisjoint(re.split(r"[/\\]", path))
    )


def _listed_skills(source: SourceSpec, path: str, report: Report) -> list[_Listed]:
    skills: dict[str, _Listed] = {}
    for number, entry in enumerate(_read_index(source, path)[0], 1):
        if isinstance(kind := entry.get("type"), str) and kind not in _TYPES:
            name, kind = (json.dumps(it)[:100] for it in (entry.get("name"), kind))
            report.warn(source.key, None, f"the skill {name} is left out, since its type {kind} is not known")
            continue
        skill = _Listed(*(_field(source, number, entry, name) for name in _FIELDS))
        if skills.setdefault(skill.name.lower(), skill) is not skill:
            raise _bad_index(source, f'it lists "{skill.name}" twice')
    return list(skills.values())


def _source_of(name: str, given: str, site: SourceSpec, index: str) -> SourceSpec:
    """A relative address keeps the site's login. No index may point to plain http, or into this machine."""
    try:
        url = urlsplit(address := urljoin(index, given))
    except ValueError:
        raise _bad_index(site, f'the address of "{name}" is not valid') from None
    is_here = is_loopback(url.hostname or "")
    if (is_here and not site.on_this_machine) or url.scheme not in ("https", "http" if is_here else "https"):
        raise _bad_index(site, f'the address of "{name}" is not an https address on the web')
    return evolve(site, address=address, key=f"{site.key}/skills/{name}", on_this_machine=is_here)


def _unpack_skill(skill: _Listed, path: str, folder: str, label: str) -> Listing:
    digest = archive_digest(path)
    if f"sha256:{digest}" != skill.digest.lower():
        cause = "its file does not have the digest that the site's index gives"
        raise fault(label, None, cause, f"the site may be changing: run again, or {_TELL_OWNER}")
    if skill.type == "skill-md":
        os.mkdir(folder)
        replace(path, os.path.join(folder, SKILL_FILE))
        return {SKILL_FILE: ("file", digest)}
    listing = unpack_archive(path, folder, label)
    patiently(lambda: os.remove(path))
    return listing


def _bad_index(source: SourceSpec, why: str) -> SkillgenError:
    return fault(source.key, None, f"the site's index cannot be used: {why}", _TELL_OWNER)
