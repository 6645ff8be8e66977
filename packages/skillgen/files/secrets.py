"""Tells the files that must never be copied: credentials, and what editors leave behind."""

import os
import re

from skillgen.files.tree import File

_ENVIRONMENT = re.compile(r"\.env(?:rc|[-._~].*)?|.*\.env|\.dev\.vars")
_EXAMPLE = re.compile("example|sample|template|dist|defaults")
_LOGINS = re.compile(
    r"[._]netrc|\.(?:git-credentials|npmrc|pypirc|pgpass|my\.cnf|mylogin\.cnf|htpasswd|s3cfg|boto|dockercfg"
    r"|vault-token|terraformrc|databrickscfg|authinfo|claude\.json|(?:bash|zsh|python|psql|mysql)_history)"
    r"|pgpass\.conf|kubeconfig|settings\.local\.json|\.?credentials(?:\.(?:json|toml|ya?ml|tfrc\.json))?"
    r"|application_default_credentials\.json|client_secret[^/]*\.json|.*\.(?:tfstate(?:\.backup)?|kdbx|keytab)"
)
# These names are ordinary in any other folder.
_LOGINS_BY_FOLDER = re.compile(
    r"\.(?:ssh|gnupg)/[^/]+|\.aws/config|\.azure/[^/]*token[^/]*"
    r"|\.docker/config\.json|\.kube/config|gh/hosts\.yml|\.codex/auth\.json"
    r"|\.gemini/oauth_creds\.json|\.?composer/auth\.json|\.m2/settings\.xml|\.streamlit/secrets\.toml"
)
_KEY_FILES = re.compile(r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|.*\.(?:p12|pfx|ppk|jks|keystore)")
_KEY_BLOCK = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
# A page or a script that shows what a key looks like is not a key.
_PROSE = (".md", ".mdx", ".rst", ".html")
_LARGEST_KEY = 64 * 1024
# Vim, Emacs, nano, Kate, JetBrains, Office and LibreOffice, then `patch`, `git mergetool` and `sed -i.bak`.
_EDITOR_FILES = re.compile(
    r"\..+\.sw[a-p]|.+\.sw[op]|.+~|#.+#|\.#.+|.+\.(?:save(?:\.\d+)?|kate-swp)|.+___jb_(?:tmp|old)___|~\$.+"
    r"|\.~lock\..+#|.+\.(?:orig|rej|bak)",
    re.DOTALL,
)


def is_editor_file(name: str) -> bool:
    """Whether a file of this name is a swap, lock or backup file, which may hold text since deleted."""
    return bool(_EDITOR_FILES.fullmatch(name))


def secret_by_name(path: str) -> str | None:
    """Like `secret_kind`, for a file that cannot be read. The path's last folder counts too."""
    folder, name = os.path.split(path.lower().removesuffix(".jinja"))
    if _ENVIRONMENT.fullmatch(name) and not _EXAMPLE.search(name):
        return "an environment file"
    if _KEY_FILES.fullmatch(name):
        return "a private key"
    if _LOGINS.fullmatch(name) or (
        _LOGINS_BY_FOLDER.fullmatch(f"{os.path.basename(folder)}/{name}") and not _EXAMPLE.search(name)
    ):
        return "a file of logins or personal settings"
    return None


def secret_kind(path: str, file: File) -> str | None:
    """What kind of secret the file is, in words; None for an ordinary file."""
    if kind := secret_by_name(path):
        return kind
    name = os.path.basename(path).lower().removesuffix(".jinja")
    if file.size > _LARGEST_KEY or name.endswith(_PROSE):
        return None
    data = file.read()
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
