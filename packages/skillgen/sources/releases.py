"""Tells release tags from others, and which is the newest."""

import re
from collections.abc import Iterable

from attrs import frozen

_TAG = re.compile(
    r"(?P<prefix>(?:.*?[\W_])??[vV]?)(?P<version>\d{4}-\d\d-\d\d|\d{1,20}(?:\.\d{1,20})*)"
    r"(?P<early>[-._]?(?:a|b|rc|alpha|beta|pre|preview|dev|next|canary|nightly|snapshot)(?:[-.\d][\w.-]*)?)?"
    r"(?:\+[\w.-]+)?",
    re.IGNORECASE,
)


@frozen
class _Version:
    prefix: str
    """Such as `v` or `lib@`. A repository may release several things, each under its own."""
    numbers: tuple[int, ...]
    is_release: bool


def newer_release(tag: str, tags: Iterable[str]) -> str | None:
    """The newest release that has the tag's prefix, if that is newer than the tag."""
    if not (current := _version(tag)):
        return None
    releases = [
        (version.numbers, name)
        for name in tags
        if (version := _version(name)) and version.is_release and version.prefix == current.prefix
        # A build number or a date, as in 20240131, is no later version of 1.2.
        if len(version.numbers) > 1 or len(current.numbers) == 1
    ]
    numbers, name = max(releases, default=((), ""))
    is_newer = numbers > current.numbers or (numbers == current.numbers and not current.is_release)
    return name if is_newer else None


def _version(tag: str) -> _Version | None:
    if not (found := _TAG.fullmatch(tag)):
        return None
    return _Version(found["prefix"], tuple(map(int, re.split("[.-]", found["version"]))), not found["early"])
