"""Finds tokens, keys and passwords in the bytes of a file."""

import hashlib
import re
from collections.abc import Iterator

from attrs import frozen

from skillgen.sources.tokens import MADE_UP, tokens_in

_URL_PASSWORD = re.compile(
    rb"://[\w.%-]{1,64}:([\w.%+!*~-]{12,128})@(?!localhost|127\.|[\w.-]{0,64}example)\w"
)
_SETTINGS = [
    ("an AWS secret key", re.compile(name + rb"""["']?[ \t]*[=:][ \t]*["']?([A-Za-z0-9/+]{40})(?![\w/+])"""))
    for name in (rb"aws_secret_access_key", rb"AWS_SECRET_ACCESS_KEY")
] + [("an npm token", re.compile(rb":_authToken=([\w+/=-]{32,255})"))]
# Keys of one type all start alike, so the fingerprint must take in the rest.
_REST_OF_KEY = re.compile(rb"[^-]{0,16384}")
_LAYOUT = re.compile(rb"\s|\\[rn]")


@frozen
class Secret:
    kind: str
    """In words: "a GitHub token"."""
    line: int
    fingerprint: str
    """Made from the value alone, so it survives a move to another line or file, and fits no other value."""


def secrets_in(data: bytes) -> Iterator[Secret]:
    """In the order of the file. No field repeats the secret, so each is safe to print."""
    found: dict[int, tuple[str, bytes]] = {}
    for start, kind, value in _candidates(data):
        found.setdefault(start, (kind, value))
    line, position = 1, 0
    for start, (kind, value) in sorted(found.items()):
        line, position = line + data.count(b"\n", position, start), start
        # The letter keeps YAML from reading a fingerprint as a number.
        yield Secret(kind, line, f"s{hashlib.sha256(value).hexdigest()[:12]}")


def _candidates(data: bytes) -> Iterator[tuple[int, str, bytes]]:
    for kind, match in tokens_in(data):
        value = match[0]
        if value.startswith(b"PRIVATE KEY") and (rest := _REST_OF_KEY.match(data, match.end())):
            value = _LAYOUT.sub(b"", value + rest[0])
        yield match.start(), kind, value
    for kind, pattern in _SETTINGS:
        for match in pattern.finditer(data):
            if re.search(b"[0-9]", match[1]) and not MADE_UP.search(match[1]):
                yield match.start(1), kind, match[1]
    for match in _URL_PASSWORD.finditer(data):
        is_mixed = all(re.search(kind, match[1]) for kind in (b"[a-z]", b"[A-Z]", b"[0-9]"))
        if is_mixed and not MADE_UP.search(match[1]) and b"pass" not in match[1].lower():
            yield match.start(1), "a password in a URL", match[1]
