"""Reads the web addresses of GitHub, GitLab and their like. Touches neither disk nor network."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import SplitResult, unquote

GITHUB = "github.com"
_REPOSITORY = r"/(?P<repository>[^/@]+/[^/@]+?)(?:\.git)?"
_IN_GROUPS = r"/(?P<repository>[^/@]+(?:/(?!-/)[^/@]+?)+?)(?:\.git)?"
_PLACE = r"/(?P<place>.+?)"
_GITLAB_VIEW = rf"/-/(?:(?:tree|commits?|tags|releases(?!.*/downloads/))|(?P<file>blob|blame|raw)){_PLACE}"
_PAGES = {
    GITHUB: rf"{_REPOSITORY}(?:/(?:tree|commits?|releases/tag|(?P<file>blob|blame|raw)){_PLACE})?",
    "raw.githubusercontent.com": rf"{_REPOSITORY}(?P<file>/refs/heads|/refs/tags|){_PLACE}",
    "gitlab.com": rf"(?!/api/|.*/uploads/){_IN_GROUPS}(?:{_GITLAB_VIEW})?",
    "bitbucket.org": rf"{_REPOSITORY}(?:/src{_PLACE})?",
    "codeberg.org": rf"{_REPOSITORY}(?:/src/(?:branch|tag|commit){_PLACE})?",
}
"""The paths that show a repository, by host. Any other host may be a GitLab of its own."""
_ARCHIVE = re.compile(r"\.(?:tar(?:\.(?:gz|bz2|xz))?|tgz|zip)\Z", re.IGNORECASE)


class Page(NamedTuple):
    host: str
    """With its port."""
    repository: str
    place: str
    """A ref and then a folder. Only the repository can tell where the one ends, as both may hold slashes."""


def names_an_archive(path: str) -> bool:
    return _ARCHIVE.search(path) is not None


def site_of(address: str) -> str:
    """The address of a site, from that of its front page or its discovery index."""
    return re.sub(r"(?:/index\.html|/\.well-known/agent-skills(?:/index\.json)?)?/*\Z", "", address, count=1)


def page_at(url: SplitResult) -> Page | None:
    """What a browser shows at this address, if that is a repository or a part of one."""
    host, path = url.netloc.rpartition("@")[2].lower().removeprefix("www."), url.path.rstrip("/")
    found = re.fullmatch(_PAGES.get(host, _IN_GROUPS + _GITLAB_VIEW), path)
    if url.scheme not in ("https", "http") or not found:
        return None
    place, is_file = unquote(found["place"] or ""), found.groupdict().get("file") is not None
    if names_an_archive(path) or ("raw" in (*path.split("/"), host[:3]) and not _describes_a_pack(place)):
        # A committed file that is served as it is, and so a download.
        return None
    if (is_file or _describes_a_pack(place)) and "/" in place:
        place = posixpath.dirname(place)
    return Page(GITHUB if host == "raw.githubusercontent.com" else host, found["repository"], place)


def _describes_a_pack(path: str) -> bool:
    return posixpath.basename(path).lower() in ("skill.md", "skill.md.jinja", "pack.yaml", "readme.md")
