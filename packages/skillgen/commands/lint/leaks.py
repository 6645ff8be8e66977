"""What no published file should hold: a secret, a personal path, or text that a reviewer cannot see."""

import re
import unicodedata
from collections.abc import Iterator

from skillgen.commands.lint.rules import Hit

# Each pattern starts with a literal, which `re` finds many times faster than a choice or a boundary.
_SECRETS = [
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
        ("a Stripe key", rb"sk_live_[A-Za-z0-9]{20,255}"),
        ("an npm token", rb"npm_[A-Za-z0-9]{36}\b"),
        ("a PyPI token", rb"pypi-AgE[\w-]{50,255}"),
        ("a Hugging Face token", rb"hf_[A-Za-z0-9]{34}\b"),
        ("a private key", rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,99}[A-Za-z0-9+/]{60}"),
    ]
]
_URL_PASSWORD = re.compile(
    rb"://[\w.%-]{1,64}:([\w.%+!*~-]{12,128})@(?!localhost|127\.|[\w.-]{0,64}example)\w"
)
_MADE_UP = re.compile(rb"(?i)example|your|dummy|placeholder|redacted|xxxxx|000000|123456|abcdef")
_HOMES = [
    re.compile(start + rb"([\w.-]{2,64})") for start in (rb"/Users/", rb"/home/", rb":\\{1,2}Users\\{1,2}")
]
_NOBODY = re.compile(
    rb"(?i).*(?:user|name|your|example|xxx|\.\.\.).*|me|you|foo|alice|bob|john|jane|dev|developer|test|shared"
    rb"|public|default|admin(?:istrator)?|root|app|node|runner|ubuntu|debian|vscode|vagrant|linuxbrew|jovyan"
    rb"|codespace|claude|agent|sandbox|site|deploy|git|jenkins|www|nonroot|pi|project|oai"
)
_INVISIBLE = re.compile(
    "[\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]+"
)
# Emoji, Persian and other scripts need these between letters of their own.
_JOINERS = re.compile("[\u200c-\u200f\U000e0100-\U000e01ef]")
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")


def secrets(data: bytes) -> Iterator[Hit]:
    """A message never repeats the secret: it would end up in a CI log."""
    found = {
        match.start(): kind
        for kind, pattern in _SECRETS
        for match in pattern.finditer(data)
        if not data[max(match.start() - 1, 0) : match.start()].isalnum() and not _MADE_UP.search(match[0])
    }
    for match in _URL_PASSWORD.finditer(data):
        is_mixed = all(re.search(kind, match[1]) for kind in (b"[a-z]", b"[A-Z]", b"[0-9]"))
        if is_mixed and not _MADE_UP.search(match[1]) and b"pass" not in match[1].lower():
            found.setdefault(match.start(1), "a password in a URL")
    line, position = 1, 0
    for start, kind in sorted(found.items()):
        line, position = line + data.count(b"\n", position, start), start
        fix = 'revoke and remove it; in an example, put "EXAMPLE" in the value'
        yield Hit("secret", line, f"this looks like {kind}", fix)


def personal_paths(data: bytes) -> Iterator[Hit]:
    """The first in the file."""
    for pattern in _HOMES:
        for match in pattern.finditer(data):
            before = data[max(match.start() - 1, 0) : match.start()]
            in_longer_path = match[0].startswith(b"/") and (before.isalnum() or before in (b".", b"}", b"~"))
            is_folder = data[match.end() : match.end() + 1] in (b"/", b"\\")
            if is_folder and not in_longer_path and not _NOBODY.fullmatch(match[1]):
                message = f"a path in the home folder of {match[1].decode()} works on one machine only"
                line = data.count(b"\n", 0, match.start()) + 1
                yield Hit("personal-path", line, message, "write a relative path, or start it with ~/")
                return


def invisible_characters(data: bytes) -> Iterator[Hit]:
    """The first in the file."""
    if data.isascii():
        return
    text = data.decode("utf-8-sig", "replace")
    for match in _INVISIBLE.finditer(text):
        start, end = match.span()
        before = text[max(start - 1, 0) : start]
        is_needed = _JOINERS.fullmatch(match[0]) and not (before + text[end : end + 1]).isascii()
        if not (is_needed or _FLAG.fullmatch(before + match[0])):
            name = unicodedata.name(text[start], "unnamed").lower()
            message = f"U+{ord(text[start]):04X} ({name}) is read by a model, but not seen by a reviewer"
            yield Hit("invisible-character", text.count("\n", 0, start) + 1, message, "remove it")
            return
