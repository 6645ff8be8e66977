"""Reads a source string that names a repository or an archive. Touches neither disk nor network."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import ip_address
from typing import Literal, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from attrs import evolve, frozen

from skillgen.errors import SkillgenError, fault, suggest
from skillgen.model.names import make_id
from skillgen.sources.shapes import is_remote, masked, without_tokens

STALL_SECONDS = 30
"""How long a server may send next to nothing."""
GIVE_LOGIN = "leave it out of the URL; give it to git's credential helper, or put it in ~/.netrc"
COMMIT = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
SHORT_COMMIT = re.compile("[0-9a-fA-F]{7,64}")

_FORMS = "write git+https://HOST/PATH[@REF], USER@HOST:PATH, github:OWNER/REPO[@REF] or an https archive"
_GITHUB = re.compile(r"github:(\w[\w.-]*/[\w.-]+?)(?:\.git)?/?(@.*)?")
_SCP = re.compile(
    r"(?:git\+)?(?!(?:https?|ssh|git|file):)(?P<login>(?:(?P<user>\w[\w.+-]*)@)?\w[\w.-]*):(?!//)(?P<path>[^:?]+)"
)
AZURE_PATH = re.compile(r"(?P<repository>.*/_git/[^/@]+)(?:/commit/(?P<commit>[0-9a-f]{40}))?/?")
_STARTS_A_REF = re.compile(r"(?<=\.git)@|(?<!/)@(?=[^/]*@)|@(?=[^@]*\Z)")
_BAD_REF = re.compile(r"\A[-+/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|[/.]\Z|\A\Z")
_PUBLIC_PARAMETER = re.compile(
    r"(?:ref|ref_type|sha|tag|v|version|format|path|raw|dl|download)(?:=[\w./%+-]*)?"
)
"""These choose a version or a format. Any other parameter may be a credential, whatever its name."""
_CHANGING_PARAMETER = re.compile(r"token|key|sig|secret|pass|auth|credential|jwt|expires|^x-", re.IGNORECASE)
"""These differ between two signed addresses of one file, which must keep one pin."""
_SUFFIX = re.compile(r"\.(?:tar(?:\.(?:gz|bz2|xz))?|tgz|zip|git)\Z", re.IGNORECASE)
_VERSION = re.compile(
    r"(?:\A|[-_])(?:v\d+(?:\.\d+)*|\d+(?:\.\d+)+)(?:[-+.]?(?:a|alpha|b|beta|rc|dev|post)\.?\d*)?\Z"
)
# What GitHub and GitLab put after a repository's path to name the archive of one ref.
_ARCHIVE_OF_REF = re.compile(r"/(?:archive/refs/|-/archive/|archive/[0-9a-f]{40}\.).*")
_SAYS_NOTHING = ("skills", "skill", "pack", "packs", "agent-skills", "claude", "agents", "")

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


@frozen
class SourceSpec:
    """Only `address` may hold credentials; every other field is safe to print and to store."""

    kind: Literal["git", "download", "file"]
    address: str
    key: str
    """What is fetched, and so what the lock pins: the source without its `#` part."""
    identity: str
    """The same for every ref or version of the source, however it is spelled."""
    ref: str = ""
    subdirectory: str = ""
    sha256: str = ""
    on_this_machine: bool = True

    def __repr__(self) -> str:
        return f"<SourceSpec {self.spec}>"

    @property
    def spec(self) -> str:
        options = {"sha256": self.sha256, "subdirectory": self.subdirectory}
        fragment = "&".join(f"{name}={value}" for name, value in options.items() if value)
        return f"{self.key}#{fragment}" if fragment else self.key

    @property
    def name(self) -> str:
        """For a pack that does not name itself: `acme/skills` is `acme-skills`, not one more `skills`."""
        path = self.identity.partition("?")[0].replace(os.sep, "/")
        *_, owner, last = ["", *map(make_id, path.split("/"))]
        inner = [name for name in map(make_id, self.subdirectory.split("/")) if name not in _SAYS_NOTHING]
        if inner:
            return inner[-1]
        if self.kind == "download" and re.fullmatch(r"\w+://[^/?]+/?", self.key):
            return owner or "pack"
        return (
            make_id(f"{owner}-{last}") if last in _SAYS_NOTHING and self.kind == "git" else last
        ) or "pack"


def remote_sources(specs: Iterable[str]) -> Iterator[SourceSpec]:
    """Without the local ones, and without the bad ones, which the loader reports with their lines."""
    for spec in filter(is_remote, specs):
        with suppress(SkillgenError):
            yield parse_remote(spec)


def keys_in(specs: Iterable[str]) -> set[str]:
    return {source.key for source in remote_sources(specs)}


def parse_remote(spec: str) -> SourceSpec:
    """For a string of which `is_remote` holds."""
    text, _, fragment = spec.strip().partition("#")
    if re.search("[\x00-\x1f\x7f\ud800-\udfff]", spec.strip()):
        raise _bad(spec, "it holds a control character", "type it again")
    if text.startswith("github:"):
        if not (short := _GITHUB.fullmatch(text)):
            raise _bad(spec, "it names no repository", "write github:OWNER/REPO[@REF][#subdirectory=DIR]")
        source = evolve(_from_url(f"git+https://github.com/{short[1]}.git{short[2] or ''}", spec), key=text)
    elif scp := _SCP.fullmatch(text):
        # No ssh:// address says the same to every server, so git gets this one as it was typed.
        source = _from_url(_as_url(scp), spec)
        address = without_ref(text).removeprefix("git+")
        source = evolve(source, address=address, key=text)
    else:
        source = _from_url(text, spec)
    source = evolve(source, key=without_tokens(source.key), identity=without_tokens(source.identity))
    return _with_options(source, fragment, spec)


def parse_archive(path: str, spec: str, fragment: str) -> SourceSpec:
    """For an archive on this machine. Its identity is a path, as a folder's is."""
    folder, name = os.path.split(os.path.realpath(path))
    identity = os.path.join(folder, _unversioned(name) or name)
    return _with_options(
        SourceSpec("file", path, spec.removesuffix(f"#{fragment}"), identity), fragment, spec
    )


def without_credentials(spec: str) -> str:
    """A valid remote source, as it may be saved: unlike `SourceSpec.key`, it keeps public parameters."""
    source, (text, mark, fragment) = parse_remote(spec), spec.strip().partition("#")
    if _needs_a_token(spec):
        raise _bad(spec, "it holds a login or a token that would have to be saved", GIVE_LOGIN)
    query = _public(text.partition("?")[2])
    return source.key.partition("?")[0] + (f"?{query}" if query else "") + mark + fragment


def has_credentials(spec: str) -> bool:
    """Whether it holds what `without_credentials` takes out or refuses. Raises for an invalid URL."""
    if not is_remote(spec):
        return False
    url = urlsplit(parse_remote(spec).address)
    has_login = _public_host(url, url.scheme) != url.netloc
    return has_login or _public(url.query) != url.query or _needs_a_token(spec)


def _needs_a_token(spec: str) -> bool:
    """Whether one stands in a part of a valid source without which it would be another source."""
    url = urlsplit(spec.strip())
    host = _public_host(url, url.scheme.removeprefix("git+"))
    needed = f"{host}{url.path}?{_public(url.query)}#{url.fragment}"
    return without_tokens(needed) != needed


def _as_url(scp: re.Match[str]) -> str:
    """Only to check it and to tell sources apart. A forge's paths start at its root, a person's at home."""
    home = "" if scp["user"] in (None, "git") or scp["path"].startswith(("/", "~")) else "~/"
    return f"git+ssh://{scp['login']}/{home}{scp['path'].lstrip('/')}"


def written_ref(text: str) -> str | None:
    """That of a repository's source, given without its `#` part."""
    return split_ref(urlsplit(_as_url(scp) if (scp := _SCP.fullmatch(text)) else text))[1]


def without_ref(text: str) -> str:
    ref = written_ref(text)
    return text if ref is None else text[: -len(ref) - 1]


def split_ref(url: SplitResult) -> tuple[str, str | None]:
    """A repository's path, and its ref as written. Both may hold an "@", though no path on GitHub does."""
    is_github = url.scheme == "github" or url.hostname == GITHUB
    found = re.search("@" if is_github else _STARTS_A_REF, url.path)
    return (url.path[: found.start()], url.path[found.end() :]) if found else (url.path, None)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _from_url(text: str, spec: str) -> SourceSpec:
    try:
        url = urlsplit(text)
        host, port = url.hostname or "", url.port
    except ValueError:
        fix = 'a port is a number, a path starts with "/", and a password is percent-encoded'
        raise _bad(spec, "its host or port is not valid", fix) from None
    scheme = url.scheme.removeprefix("git+")
    is_git = url.scheme.startswith("git") or scheme == "ssh" or bool(re.search(r"\.git(@|/?\Z)", url.path))
    is_git = is_git or (host == GITHUB and split_ref(url)[0].strip("/").count("/") == 1)
    is_git = is_git or bool(AZURE_PATH.fullmatch(split_ref(url)[0]) and not names_an_archive(url.path))
    if not is_git and page_at(url):
        raise _bad(spec, "it is a web page", _FORMS)
    if "." not in host and not is_loopback(host) and host and re.search(r"@[\w-]+\.[\w.:-]+/", url.path):
        raise _bad(spec, 'its login seems to hold a "/"', "percent-encode it as %2F")
    if scheme != "file" and re.search(r"&[\w-]+=", url.path):
        raise _bad(spec, "it has a parameter in its path", 'write "?" before the first parameter')
    if scheme not in (("https", "http", "ssh", "git", "file") if is_git else ("https", "http")):
        raise _bad(spec, "it is no kind of source that skillgen reads", _FORMS)
    if scheme != "file" and not re.fullmatch(r"[\w:][\w.:-]*", host):
        raise _bad(spec, "it has no valid host", _FORMS)
    if host in (".", "..", "~"):
        raise _bad(spec, "its path is not absolute", "write git+file:// and then the whole path")
    if scheme in ("http", "git") and not is_loopback(host):
        raise _bad(spec, f"plain {scheme} can be changed on its way here", "use https")
    path, ref = split_ref(url) if is_git else (url.path, None)
    if ref is not None and _BAD_REF.search(unquote(ref)):
        cause = "its ref looks like an option" if ref.startswith("-") else "its ref is not valid"
        raise _bad(spec, cause, 'after the "@", write a branch, a tag or a commit')
    if is_git and (url.query or not path.strip("/")):
        raise _bad(spec, "it names no repository", _FORMS)
    # A parameter can be a credential under any name, so none is ever shown.
    query = _lasting(url.query)
    query = query and f"?{hashlib.sha256(query.encode()).hexdigest()[:12]}"
    place = unquote(path).rstrip("/")
    if is_git:
        place = place.removesuffix("/.git").removesuffix(".git")
    else:
        place = "/".join(filter(None, map(_unversioned, _ARCHIVE_OF_REF.sub("", place).split("/"))))
    return SourceSpec(
        "git" if is_git else "download",
        f"{scheme}://{url.netloc}{path}" + (f"?{url.query}" if url.query else ""),
        f"{url.scheme}://{_public_host(url, scheme)}{url.path}{query}",
        f"{host or 'localhost'}{f':{port}' if port else ''}/{place.lstrip('/')}{query}",
        unquote(ref or ""),
        on_this_machine=scheme == "file" or is_loopback(host),
    )


def _public_host(url: SplitResult, scheme: str) -> str:
    """An ssh user's name is part of the address; over http, a token often stands in its place."""
    user = f"{url.username}@" if scheme == "ssh" and url.username else ""
    return user + url.netloc.rpartition("@")[2]


def _public(query: str) -> str:
    return "&".join(filter(_PUBLIC_PARAMETER.fullmatch, query.split("&")))


def _lasting(query: str) -> str:
    return "&".join(it for it in query.split("&") if not _CHANGING_PARAMETER.search(it.partition("=")[0]))


def _unversioned(name: str) -> str:
    return _VERSION.sub("", _SUFFIX.sub("", name))


def _with_options(source: SourceSpec, fragment: str, spec: str) -> SourceSpec:
    known = ("subdirectory",) if source.kind == "git" else ("subdirectory", "sha256")
    for option in filter(None, fragment.split("&")):
        name, _, value = option.partition("=")
        if name not in known:
            fix = suggest(name, known, "Write NAME=VALUE with")
            raise _bad(spec, 'what follows its "#" is not known', fix)
        if name == "sha256":
            if not re.fullmatch("[0-9a-fA-F]{64}", value):
                raise _bad(spec, "its sha256 is not 64 hexadecimal digits", "copy the whole digest")
            source = evolve(source, sha256=value.lower())
            continue
        parts = [part for part in re.split(r"[/\\]", unquote(value)) if part not in ("", ".")]
        if ".." in parts or re.search("[:\0]", "".join(parts)):
            raise _bad(spec, "its subdirectory leaves it", "give a path from the top of the source")
        source = evolve(source, subdirectory="/".join(parts))
    return source


def _bad(spec: str, why: str, fix: str) -> SkillgenError:
    return fault(None, None, f'cannot use the source "{masked(spec)}": {why}', fix)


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
    page = r"/index\.html|/\.well-known/(?:agent-)?skills(?:/index\.json)?"
    return re.sub(rf"(?:{page})?/*\Z", "", address, count=1)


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
