"""What no published file should hold: a secret, a personal path, or text that a reviewer cannot see."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from skillgen.files.secret_scan import secrets_in
from skillgen.linting.rules import Hit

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
_ASCII = bytes(range(128))
# Emoji, Persian and other scripts need these between letters of their own.
_JOINERS = re.compile("[\u200c-\u200f\U000e0100-\U000e01ef]")
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")


def secrets(data: bytes, allowed: Collection[str] = ()) -> Iterator[Hit]:
    """A message never repeats the secret: it would end up in a CI log. `allowed` holds fingerprints."""
    for secret in secrets_in(data):
        if secret.fingerprint not in allowed:
            fix = (
                'revoke and remove it. If it is made up, put "EXAMPLE" in the value, '
                f'or write "lint: {{allow: [{secret.fingerprint}]}}" in pack.yaml'
            )
            yield Hit("secret", secret.line, f"this looks like {secret.kind}", fix, secret.fingerprint)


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
    # Most files are nearly all ASCII, which is far quicker to drop than to search.
    if not _INVISIBLE.search(data.translate(None, _ASCII).decode(errors="replace")):
        return
    text = data.decode("utf-8-sig", "replace")
    if match := next(invisible_runs(text), None):
        first = match[0][0]
        name = unicodedata.name(first, "unnamed").lower()
        message = f"U+{ord(first):04X} ({name}) is read by a model, but not seen by a reviewer"
        yield Hit("invisible-character", text.count("\n", 0, match.start()) + 1, message, "remove it")


def invisible_runs(text: str) -> Iterator[re.Match[str]]:
    """Each run of characters that a person does not see, but for those that a script or a flag needs."""
    for match in _INVISIBLE.finditer(text):
        start, end = match.span()
        before = text[max(start - 1, 0) : start]
        is_needed = _JOINERS.fullmatch(match[0]) and not (before + text[end : end + 1]).isascii()
        if not (is_needed or _FLAG.fullmatch(before + match[0])):
            yield match
