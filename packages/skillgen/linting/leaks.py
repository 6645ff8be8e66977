"""What no published file should hold: a secret, a personal path, or text that a reviewer cannot see."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from skillgen.files.invisible import invisible_runs, may_have_invisible
from skillgen.files.secret_scan import secrets_in
from skillgen.files.tree import looks_like_text
from skillgen.linting.rules import LINT_FILE, Hit
from skillgen.markdown.text import is_markdown

_HOMES = [
    re.compile(start + rb"([\w.-]{2,64})") for start in (rb"/Users/", rb"/home/", rb":\\{1,2}Users\\{1,2}")
]
_NOBODY = re.compile(
    rb"(?i).*(?:user|name|your|example|xxx|\.\.\.).*|me|you|foo|alice|bob|john|jane|dev|developer|test|shared"
    rb"|public|default|admin(?:istrator)?|root|app|node|runner|ubuntu|debian|vscode|vagrant|linuxbrew|jovyan"
    rb"|codespace|claude|agent|sandbox|site|deploy|git|jenkins|www|nonroot|pi|project|oai"
)


def secrets(data: bytes, allowed: Collection[str] = ()) -> Iterator[Hit]:
    """A message never repeats the secret: it would end up in a CI log. `allowed` holds fingerprints."""
    for secret in secrets_in(data):
        if secret.fingerprint not in allowed:
            fix = (
                'revoke and remove it. If it is made up, put "EXAMPLE" in the value, '
                f'or write "allow: [{secret.fingerprint}]" in a file {LINT_FILE} at the top of the repository'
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


def is_text(name: str, start: bytes) -> bool:
    """An agent reads a Markdown page even if it has a byte that no text has."""
    return is_markdown(name) or looks_like_text(start)


def invisible_characters(data: bytes) -> Iterator[Hit]:
    """The first in the file."""
    if not may_have_invisible(data):
        return
    text = data.decode("utf-8-sig", "replace")
    if match := next(invisible_runs(text), None):
        first = match[0][0]
        name = unicodedata.name(first, "unnamed").lower()
        message = f"U+{ord(first):04X} ({name}) is read by a model, but not seen by a reviewer"
        yield Hit("invisible-character", text.count("\n", 0, match.start()) + 1, message, "remove it")
