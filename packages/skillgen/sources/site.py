"""Reads a site that lists its skills in a discovery index, as those that `bundle` makes do."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin, urlsplit

from attrs import evolve, frozen

from skillgen.errors import SkillgenError, fault
from skillgen.files.atomic import patiently, replace
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES, RESOURCE_BYTES
from skillgen.model.skill import SKILL_FILE
from skillgen.sources.archive import unpack_archive
from skillgen.sources.download import Refused, download
from skillgen.sources.spec import SourceSpec, is_loopback, names_an_archive, site_of
from skillgen.sources.unpack import Listing, archive_digest, too_large, too_many

_INDEX = "/.well-known/agent-skills/index.json"
_AT_ONCE = 8
_TELL_OWNER = "ask the site's owner to publish it again"
_FIELDS = {
    "name": r"[A-Za-z0-9][\w-]{0,127}",
    "type": "skill-md|archive",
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
    """Saves what the address gives, or else the index of the site that is there. Whether it is the index."""
    url, refusal = urlsplit(source.address), None
    try:
        download(source, path)
    except Refused as error:
        refusal = error
    may_be_a_site = not (url.query or names_an_archive(url.path))
    if may_be_a_site and (refusal.status < 500 if refusal else _first_byte(path) in b"<{"):
        try:
            download(_index_of(source), index := f"{path}.index")
        except Refused as error:
            if error.status != 404:
                raise
        else:
            # Some hosts answer every address with their front page.
            if _first_byte(index) == b"{":
                replace(index, path)
                return True
        if not refusal and _first_byte(path) == b"<":
            cause = f"this is a web page, not an archive, and its site has no {_INDEX[1:]}"
            raise fault(source.key, None, cause, f"if it is a repository, write git+{source.key}")
    if refusal:
        raise refusal
    return False


def unpack_site(source: SourceSpec, index: str, folder: str) -> Listing:
    """Each skill goes into `skills/<name>`, once it has the digest that the index gives."""
    skills, listing, size = _read_index(source, index), Listing(), 0
    os.makedirs(os.path.join(folder, "skills"))

    def download_skill(skill: _Listed) -> str:
        download(_source_of(skill, source), path := f"{index}.{skill.name}.skill")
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


def _index_of(source: SourceSpec) -> SourceSpec:
    return evolve(source, address=site_of(source.address) + _INDEX)


def _read_index(source: SourceSpec, path: str) -> list[_Listed]:
    if os.path.getsize(path) > RESOURCE_BYTES // 8:
        raise _bad_index(source, "it is too large")
    try:
        with open(path, "rb") as file:
            entries = json.load(file).get("skills")
    except (ValueError, RecursionError):
        raise _bad_index(source, "it is not valid JSON") from None
    if not isinstance(entries, list):
        raise _bad_index(source, 'it has no list of "skills"')
    skills: dict[str, _Listed] = {}
    for number, entry in enumerate(entries, 1):
        for name, pattern in _FIELDS.items():
            value = entry.get(name) if isinstance(entry, dict) else None
            if not (isinstance(value, str) and re.fullmatch(pattern, value)):
                raise _bad_index(source, f'skill {number} has no valid "{name}"')
        skill = _Listed(*(entry[name] for name in _FIELDS))
        if skills.setdefault(skill.name.lower(), skill) is not skill:
            raise _bad_index(source, f'it lists "{skill.name}" twice')
    return list(skills.values())


def _source_of(skill: _Listed, site: SourceSpec) -> SourceSpec:
    """A relative address keeps the site's login. No index may point to plain http, or into this machine."""
    try:
        url = urlsplit(address := urljoin(_index_of(site).address, skill.url))
    except ValueError:
        raise _bad_index(site, f'the address of "{skill.name}" is not valid') from None
    is_here = is_loopback(url.hostname or "")
    if (is_here and not site.on_this_machine) or url.scheme not in ("https", "http" if is_here else "https"):
        raise _bad_index(site, f'the address of "{skill.name}" is not an https address on the web')
    return evolve(site, address=address, key=f"{site.key}/skills/{skill.name}", on_this_machine=is_here)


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
