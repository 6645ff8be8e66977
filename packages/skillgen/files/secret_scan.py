"""Finds tokens, keys and passwords in bytes."""

import hashlib
import re
from collections.abc import Iterator

from attrs import frozen

# Each pattern starts with a literal, which `re` finds many times faster than a choice or a boundary.
_TOKENS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        ("an AWS access key", rb"AKIA[A-Z0-9]{16}\b"),
        ("a GitHub token", rb"gh[pousr]_[A-Za-z0-9]{36,255}"),
        ("a GitHub token", rb"github_pat_\w{50,255}"),
        ("a GitLab token", rb"glpat-[\w-]{20,255}"),
        ("a Google API key", rb"AIza[\w-]{35}"),
        ("a Slack token", rb"xox[abprs]-[0-9]{8,20}-[\w-]{16,255}"),
        ("a Slack webhook", rb"hooks\.slack\.com/services/T\w{6,20}/B\w{6,20}/\w{20,40}"),
        ("a model provider's API key", rb"sk-(?:(?:ant|proj|svcacct|or)-[\w-]{32,255}|[A-Za-z0-9]{32,255})"),
        ("a Google client secret", rb"GOCSPX-[\w-]{28}"),
        ("a Stripe key", rb"sk_live_[A-Za-z0-9]{20,255}"),
        ("an npm token", rb"npm_[A-Za-z0-9]{36}\b"),
        ("a PyPI token", rb"pypi-AgE[\w-]{50,255}"),
        ("a Hugging Face token", rb"hf_[A-Za-z0-9]{34}\b"),
        ("a private key", rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,99}[A-Za-z0-9+/]{60}"),
    ]
]
MADE_UP = re.compile(rb"(?i)example|your|dummy|placeholder|redacted|xxxxx|000000|123456|abcdef")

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


def tokens_in(data: bytes) -> Iterator[tuple[str, re.Match[bytes]]]:
    """Each with its kind in words, such as "a GitHub token". A placeholder is none."""
    for kind, pattern in _TOKENS:
        for match in pattern.finditer(data):
            start = match.start()
            if not (data[max(start - 1, 0) : start].isalnum() or MADE_UP.search(match[0])):
                yield kind, match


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
