"""Turns an address, as people paste it, into the one spelling of a source that is saved."""

import os
import re
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlsplit

from attrs import field, frozen

from skillgen.errors import Report, SkillgenError, fault
from skillgen.model.pack import CONFIG_FILE
from skillgen.sources.shapes import built_in_names, is_remote, path_of
from skillgen.sources.spec import (
    AZURE_PATH,
    COMMIT,
    GITHUB,
    SHORT_COMMIT,
    SourceSpec,
    has_credentials,
    is_loopback,
    names_an_archive,
    page_at,
    parse_remote,
    site_of,
    without_credentials,
    without_ref,
    written_ref,
)

_SHORT = re.compile(
    r"(?P<prefix>github:)?(?P<repository>[A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?"
    r"(?:/(?P<folder>[^@#:?]*))?(?:@(?P<at>[^#:?]+))?(?:#(?P<fragment>.*))?"
)
_SSH_ALIAS = re.compile(r"\w[\w.-]+:(?!\d+/|//)[^:?@#]*(?:/|\.git)[^:?]*")
_WITHOUT_SCHEME = re.compile(r"[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}(?::\d+)?/.*")
_DIRECTORY_PAGE = re.compile(
    r"(?:https?://)?(?:www\.)?skills\.sh/"
    r"(?:site/(?P<site>[\w-]+(?:\.[\w-]+)+)|(?!(?:site|p|b|api|docs)/)(?P<repository>[\w-]+/[\w.-]+))"
    r"(?:/(?P<skill>[\w.-]+))?/?(?:[?#].*)?"
)
"""A page of that directory shows a site or a GitHub repository. Its other paths name no owner."""


@frozen
class Pasted:
    source: str
    """As it is saved: without credentials."""
    skills: tuple[str, ...] = ()
    """Those that the address picks, as `owner/repo@skill` does."""
    login: str = field(default="", repr=False)
    """The address with the credentials that were typed, if there were any."""


def read_address(text: str, report: Report, may_ask: bool = True) -> Pasted:
    """Text that is no address, such as a built-in pack's name or the path of a folder, stays as it is.

    The server is asked only where the text can be read in two ways.
    """
    if _is_local(text) or not (found := _spelled_out(text.strip(), may_ask)):
        return Pasted(text)
    spec, skills = found
    source = parse_remote(spec)
    if not has_credentials(spec):
        return Pasted(_canonical(spec, source), skills)
    saved = _canonical(without_credentials(spec), source)
    public = parse_remote(saved)
    if may_ask and urlsplit(public.address).query != urlsplit(source.address).query:
        _insist_on_the_same_download(source, public)
    fix = "for later runs, give the login to git's credential helper, or put it in ~/.netrc"
    report.warn(public.spec, None, f"its credentials are not saved in {CONFIG_FILE}", fix)
    return Pasted(saved, skills, source.address)


def source_meant(text: str) -> SourceSpec | None:
    """The repository or download that an address leads to, though perhaps not its ref. No server is asked."""
    found = None if _is_local(text) else _spelled_out(text.strip(), may_ask=False)
    return parse_remote(found[0]) if found else None


def respelling(spec: str) -> str | None:
    """The fix for a pasted address that stands where only a source may. No server is asked."""
    try:
        if _is_local(spec) or not (found := _spelled_out(spec.strip(), may_ask=False)):
            return None
        source = _canonical(without_credentials(found[0]), parse_remote(found[0]))
    except SkillgenError:
        return None
    return f"write {source}" + "".join(f", with `skills: [{name}]`" for name in found[1])


def with_ref(spec: str, ref: str) -> str:
    """A repository's source at another ref, and otherwise as it is written."""
    text, mark, fragment = spec.strip().partition("#")
    return _at(without_ref(text), ref) + mark + fragment


def _is_local(text: str) -> bool:
    if is_remote(text):
        return False
    if text in built_in_names() or "\0" in text:
        return True
    return os.path.exists(path_of(text, "")) or os.path.isfile(path_of(text.partition("#")[0], ""))


def _spelled_out(text: str, may_ask: bool) -> tuple[str, tuple[str, ...]] | None:
    """A source that `parse_remote` reads, credentials and all, and the skills that the text picks."""
    if listed := _DIRECTORY_PAGE.fullmatch(text):
        source = f"https://{listed['site']}" if listed["site"] else f"github:{listed['repository']}"
        return source, (listed["skill"],) if listed["skill"] else ()
    if short := _SHORT.fullmatch(text):
        is_a_missing_file = not short["prefix"] and names_an_archive(text.partition("#")[0])
        return None if is_a_missing_file else _from_shorthand(short, may_ask)
    if text.startswith("gitlab:"):
        text = f"https://gitlab.com/{text.removeprefix('gitlab:')}"
    elif text.startswith("file:///") and not names_an_archive(text.partition("#")[0]):
        text = f"git+{text}"
    elif _WITHOUT_SCHEME.fullmatch(text):
        text = f"https://{text}"
    elif _SSH_ALIAS.fullmatch(text) and not is_remote(text):
        text = f"git+{text}"
    return (_from_url(text, may_ask), ()) if is_remote(text) else None


def _from_shorthand(short: re.Match[str], may_ask: bool) -> tuple[str, tuple[str, ...]]:
    base, at, fragment = f"github:{short['repository']}", short["at"], short["fragment"] or ""
    folder = (short["folder"] or "").strip("/").removesuffix("SKILL.md")
    ref, skill = (at, "") if short["prefix"] else ("", at)
    if fragment and "=" not in fragment and not ref:
        # Other installers write `#REF`, or `#REF@SKILL`.
        ref, _, after = fragment.partition("@")
        ref, skill = (fragment, skill) if re.match(r"v?\d+\.", after) else (ref, after or skill)
        fragment = ""
    elif skill and may_ask and _means_a_ref(parse_remote(base), skill):
        ref, skill = skill, ""
    if folder.startswith(("tree/", "blob/")):
        spec = _from_url(f"https://{GITHUB}/{short['repository']}/{folder}", may_ask)
    else:
        spec = _joined(_at(base, unquote(ref or "")), folder, fragment)
    return spec, (skill,) if skill else ()


def _means_a_ref(repository: SourceSpec, name: str) -> bool:
    """`owner/repo@NAME` picks a skill. Where there is no such skill, it may name a ref instead."""
    from skillgen.sources.git import list_refs
    from skillgen.sources.objects import holds_skill

    is_ref = SHORT_COMMIT.fullmatch(name) or list_refs(repository).commit_of(name)
    return bool(is_ref) and not holds_skill(repository, name)


def _from_url(text: str, may_ask: bool) -> str:
    try:
        url = urlsplit(text)
    except ValueError:
        return text
    # A browser adds anchors such as `#readme`, which are none of our options.
    options = url.fragment if "=" in url.fragment else ""
    if url.scheme in ("https", "http") and (azure := AZURE_PATH.fullmatch(url.path)):
        return text if names_an_archive(url.path) else _from_azure(url, azure, options)
    if page := page_at(url):
        login = url.netloc[: url.netloc.rfind("@") + 1]
        scheme = url.scheme if is_loopback(url.hostname or "") else "https"
        base = f"git+{scheme}://{login}{page.host}/{page.repository}.git"
        ref, folder = _ref_and_folder(parse_remote(base), page.place, may_ask)
        if url.path.endswith(".git") and not options:
            ref = url.fragment
        return _joined(_at(base, ref), folder, options)
    address = text.partition("#")[0]
    source = parse_remote(address)
    if source.kind == "git" and url.fragment and not (options or source.ref):
        return _at(address, url.fragment)
    return text if options or source.kind == "git" or names_an_archive(url.path) else address


def _from_azure(url: SplitResult, path: re.Match[str], options: str) -> str:
    """Its pages keep the folder and the ref in parameters. A branch starts with GB, a tag GT, a commit GC."""
    parameters = {name: values[0] for name, values in parse_qs(url.query).items()}
    folder = re.sub(r"(?i)/(?:skill|readme)\.md\Z", "", parameters.get("path", "")).strip("/")
    # A clone address has the organisation's name in the place of a user's, which is no credential.
    host = url.netloc.removeprefix(f"{url.path.split('/')[1]}@")
    ref = path["commit"] or parameters.get("version", "")[2:]
    return _joined(_at(f"git+{url.scheme}://{host}{path['repository']}", ref), folder, options)


def _ref_and_folder(repository: SourceSpec, place: str, may_ask: bool) -> tuple[str, str]:
    ref, _, folder = place.partition("/")
    if may_ask and folder and ref != "HEAD" and not COMMIT.fullmatch(ref):
        from skillgen.sources.git import list_refs

        ref, folder = list_refs(repository).split(place) or (ref, folder)
    return "" if ref == "HEAD" else ref, folder


def _at(base: str, ref: str) -> str:
    if not ref:
        return base
    # Where the plain spelling would be split at another "@", the ref's own are escaped.
    plain = quote(ref, safe="/@+")
    is_clear = written_ref(f"{base}@{plain}") == plain
    return f"{base}@{plain if is_clear else quote(ref, safe='/+')}"


def _joined(base: str, folder: str, options: str) -> str:
    folder = re.sub(r"[%&#\s]", lambda found: quote(found[0]), folder)
    fragment = "&".join(filter(None, [folder and f"subdirectory={folder}", options]))
    return f"{base}#{fragment}" if fragment else base


def _canonical(spec: str, source: SourceSpec) -> str:
    """`spec` has no credentials; `source` is what it was read as."""
    address = parse_remote(spec).address
    url = urlsplit(address)
    if source.kind != "git":
        base = address if url.query else site_of(address)
    elif url.scheme == "https" and url.netloc.lower() == GITHUB and url.path.strip("/").count("/") == 1:
        base = _at(f"github:{url.path.strip('/').removesuffix('.git')}", source.ref)
    elif "://" not in address:
        base = _at(address if is_remote(address) and not url.scheme else f"git+{address}", source.ref)
    else:
        base = _at(f"git+{address.rstrip('/')}", source.ref)
    return _joined(base, source.subdirectory, source.sha256 and f"sha256={source.sha256}")


def _insist_on_the_same_download(typed: SourceSpec, saved: SourceSpec) -> None:
    """Any parameter may be a secret, but without one that is not, the address may lead somewhere else."""
    from skillgen.sources.download import Refused, digest_at

    expected = digest_at(typed)
    try:
        if digest_at(saved) == expected:
            return
    except Refused as refusal:
        if refusal.wants_login:
            return
    cause = "it leads elsewhere without its parameters, which are not saved since any may be a secret"
    fix = f"if none is, list the whole address in {CONFIG_FILE} yourself; else download it, and add the file"
    raise fault(saved.key, None, cause, fix)
