"""Downloads one file."""

import base64
import netrc
import os
import tempfile
import time
import urllib.request
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from typing import IO, Any
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from skillgen import __version__
from skillgen.errors import Problem, SkillgenError, fault
from skillgen.limits import ARCHIVE_BYTES, KIB, MIB
from skillgen.sources.spec import STALL_SECONDS, SourceSpec, is_loopback
from skillgen.sources.unpack import archive_digest, too_large

_AGAIN = "check the address and the network, then run again"
_GIVE_LOGIN = "give a login for this host in ~/.netrc, on a `machine` line; its `default` login is never sent"
_LOGIN_REFUSED = "it did not accept the login: correct that, in the address or in ~/.netrc"
_PASSING = (408, 429, 500, 502, 503, 504)
_WAITS = (0.5, 2, 4)
"""Seconds before each further try, unless the server asks for more."""
_LONGEST_WAIT = 30


class Refused(SkillgenError):
    """The server answered, but not with the file."""

    status = 0
    retry_after = 0

    @property
    def wants_login(self) -> bool:
        return self.status in (401, 403)


def download(source: SourceSpec, path: str) -> None:
    for wait in _WAITS:
        try:
            return _download_once(source, path)
        except Refused as refusal:
            if refusal.status not in _PASSING or refusal.retry_after > _LONGEST_WAIT:
                raise
            time.sleep(max(wait, refusal.retry_after))
    return _download_once(source, path)


def digest_at(source: SourceSpec) -> str:
    with tempfile.TemporaryDirectory(prefix="skillgen-") as folder:
        download(source, path := os.path.join(folder, "download"))
        return archive_digest(path)


def _download_once(source: SourceSpec, path: str) -> None:
    url = urlsplit(source.address)
    address = url._replace(
        netloc=url.netloc.rpartition("@")[2], path=_quoted(url.path), query=_quoted(url.query)
    )
    direct = [urllib.request.ProxyHandler({})] if source.on_this_machine else []
    try:
        request = urllib.request.Request(address.geturl(), headers={"User-Agent": f"skillgen/{__version__}"})
        # A file of logins that cannot be read matters only if the server then wants one.
        with suppress(SkillgenError):
            if login := _login(source):
                request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login).decode()}")
        opener = urllib.request.build_opener(_Redirects(source), *direct)
        with opener.open(request, timeout=STALL_SECONDS) as response, open(path, "wb") as file:
            _copy(response, file, source)
    except HTTPError as error:
        error.close()
        raise _refused(source, error) from None
    except (OSError, HTTPException, ValueError) as error:
        raise fault(source.key, None, _cause(getattr(error, "reason", error)), _AGAIN) from None


def _refused(source: SourceSpec, error: HTTPError) -> Refused:
    fix = _AGAIN
    # Some hosts say that a private file does not exist.
    if error.code in (401, 403, 404):
        try:
            has_login = _login(source) is not None
        except SkillgenError as unread:
            fix = unread.problems[0].cause
        else:
            if error.code != 404:
                fix = _LOGIN_REFUSED if has_login else _GIVE_LOGIN
    refusal = Refused(Problem(source.key, None, f"the server answered with status {error.code}", fix))
    refusal.status = error.code
    with suppress(ValueError):
        refusal.retry_after = int(error.headers.get("Retry-After", ""))
    return refusal


def _cause(error: object) -> str:
    if isinstance(error, TimeoutError):
        return f"the server stalled for {STALL_SECONDS} seconds"
    if isinstance(error, OSError):
        return f"cannot download it: {error.strerror or error}"
    # The words of other errors may repeat the address, credentials and all.
    cut_short = type(error).__name__ == "IncompleteRead"
    return "the download was cut short" if cut_short else "the address or the server's answer is not valid"


def _quoted(text: str) -> str:
    return quote(text, safe="%/:=&?~+!$,;'@()*[]")


def _login(source: SourceSpec) -> bytes | None:
    url = urlsplit(source.address)
    if url.username or url.password:
        return unquote(f"{url.username or ''}:{url.password or ''}").encode()
    names = [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]
    if not (path := next(filter(os.path.exists, map(os.path.expanduser, names)), None)):
        return None
    try:
        # Given a path, the library takes a file of any mode, as curl and git do.
        logins = {host.lower(): login for host, login in netrc.netrc(path).hosts.items()}
    except (OSError, ValueError, netrc.NetrcParseError) as error:
        # The parser's own words may repeat a password.
        line = f", near line {error.lineno}" if isinstance(error, netrc.NetrcParseError) else ""
        cause = (
            f"no login was sent, since {path} cannot be read{line}: keep to `machine`, `login` and `password`"
        )
        raise fault(None, None, cause) from None
    # Not its `default` login: a pack can name any host.
    found = logins.get(url.hostname or "") if url.hostname != "default" else None
    return f"{found[0]}:{found[2]}".encode() if found else None


def _copy(response: HTTPResponse, file: IO[bytes], source: SourceSpec) -> None:
    promised, size = response.length, 0
    checked_at, checked_size = time.monotonic(), 0
    while max(size, promised or 0) <= ARCHIVE_BYTES:
        if not (chunk := response.read1(MIB)):
            if promised is not None and size < promised:
                cause = f"the download was cut short, at {size:,} of {promised:,} bytes"
                raise fault(source.key, None, cause, _AGAIN)
            return
        size += file.write(chunk)
        # A byte now and then would keep the socket's own timeout from ever firing.
        if size - checked_size >= KIB:
            checked_at, checked_size = time.monotonic(), size
        elif time.monotonic() - checked_at > STALL_SECONDS:
            raise TimeoutError
    raise too_large(source.key)


class _Redirects(urllib.request.HTTPRedirectHandler):
    def __init__(self, source: SourceSpec) -> None:
        self.source = source

    def redirect_request(
        self, req: urllib.request.Request, fp: IO[bytes], code: int, msg: str, headers: Any, newurl: str
    ) -> urllib.request.Request | None:
        # The handler would otherwise read a redirect's body, however long.
        fp.close()
        url = urlsplit(newurl)
        stays_here = self.source.on_this_machine and is_loopback(url.hostname or "")
        if url.scheme != "https" and not (url.scheme == "http" and stays_here):
            cause = f"the server redirects to plain {url.scheme}, which can be changed on its way here"
            raise fault(self.source.key, None, cause, "use an address that stays on https")
        request = super().redirect_request(req, fp, code, msg, headers, newurl)
        if request and url[:2] == urlsplit(req.full_url)[:2] and (login := req.get_header("Authorization")):
            request.add_unredirected_header("Authorization", login)
        return request
