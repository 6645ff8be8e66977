"""Tells the resource files that must never be copied out of a pack."""

import os
import re

from skillgen.files.tree import File, Stored

_ENVIRONMENT = re.compile(r"\.env(?:rc|[-._~].*)?|.*\.env")
_EXAMPLE = re.compile("example|sample|template|dist|defaults")
_PERSONAL = (".netrc", ".git-credentials", ".pypirc", "settings.local.json")
_KEY_FILES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_KEY_STORES = (".p12", ".pfx", ".ppk", ".jks")
_KEY_BLOCK = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
# A page or a script that shows what a key looks like is not a key.
_PROSE = (".md", ".mdx", ".rst", ".html")
_LARGEST_KEY = 64 * 1024


def secret_kind(path: str, size: int) -> str | None:
    """What kind of secret the file is, in words; None for an ordinary file."""
    name = os.path.basename(path).lower().removesuffix(".jinja")
    if _ENVIRONMENT.fullmatch(name) and not _EXAMPLE.search(name):
        return "an environment file"
    if name in _PERSONAL:
        return "a file of logins or personal settings"
    if name in _KEY_FILES or name.endswith(_KEY_STORES):
        return "a private key"
    if size > _LARGEST_KEY or name.endswith(_PROSE):
        return None
    data = File(Stored(path, size)).read()
    if b"PRIVATE KEY" not in data:
        return None
    in_json = rb'"private_key":\s*"' + _KEY_BLOCK + rb"\\n[A-Za-z0-9+/]{20}"
    on_its_own = rb"(?m)^(?:\xef\xbb\xbf| *+)" + _KEY_BLOCK + rb"\s++[A-Za-z0-9+/]{4}"
    is_script = data.startswith(b"#!") or name.endswith((".py", ".js", ".ts", ".sh", ".go", ".rb"))
    return (
        "a private key"
        if not is_script and (re.search(on_its_own, data) or re.search(in_json, data))
        else None
    )
