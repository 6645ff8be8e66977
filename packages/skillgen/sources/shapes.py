"""What can be told of a source string at a glance, with no URL parser to import."""

import hashlib
import os
import re

import skillgen_templates
from skillgen.model.pack import Location

BUILT_IN = os.path.join(os.path.dirname(skillgen_templates.__file__), "packs")
SOURCE_FOLDER = ".pack"
"""Where a repository that also holds the built plugin keeps its pack."""

_REMOTE = re.compile(r"\s*(?:[A-Za-z][A-Za-z0-9+.-]+://|github:|git\+\w+:)")
_SCP = re.compile(r"\s*(?:git\+)?(?:\w[\w.+-]*@\w|(?<=git\+)\w[\w.-])[\w.-]*:")
"""`USER@HOST:PATH`, or `git+HOST:PATH` for a host whose user is in the ssh configuration."""
# Only messages need these, so they are not compiled on every start.
_LOCAL = r"(?:[./\\~]|[A-Za-z]:[/\\])[^?:=]*|[\w -]+(?:/[^?:=@]*)?"
_WITH_A_SKILL = r"[\w-]+/[\w./-]+@[\w-]+"
_OUR_OPTIONS = r"(?:#(?:subdirectory|sha256)=[^&?#=]*(?:&(?:subdirectory|sha256)=[^&?#=]*)?)?\Z"
_PLAIN = r"[^?#&;=:]*(?::\d{1,5}/[^?#&;=:]*)?"
"""A host, a port and a path, up to the first mark that may bring in a credential."""
_BEFORE_A_REF = r"\w+(?:[.-]\w+)*\.\w+(?::\d+)?/[\w./-]+|/[\w.-]+/[\w./-]+"


def is_remote(spec: str) -> bool:
    return bool(_REMOTE.match(spec) or _SCP.match(spec))


def is_beside_its_plugin(location: Location) -> bool:
    """Whether a fetched pack is the source of the skills that its repository also holds as they are built."""
    return bool(location.root) and os.path.basename(location.folder) == SOURCE_FOLDER


def built_in_names() -> list[str]:
    return sorted(os.listdir(BUILT_IN))


def path_of(spec: str, base: str) -> str:
    # A path typed on Windows must work for the rest of the team.
    return os.path.normpath(os.path.join(base, os.path.expanduser(spec.replace("\\", "/"))))


def without_tokens(text: str) -> str:
    """A digest stands for each token of a well-known shape. An address inside another loses its login."""
    if "/http" in text:
        text = re.sub(r"(/https?://)[^/@\s]+@", r"\1", text)
    # Few texts have so long a word, so few runs compile the shapes.
    if not re.search(r"[\w-]{20}", text):
        return text
    from skillgen.files.secret_scan import tokens_in

    for _, match in tokens_in(text.encode(errors="replace")):
        # A name such as glpat-rotation-for-gitlab has a token's shape, but only lower-case letters.
        if re.search(b"[A-Z0-9]", match[0]):
            text = text.replace(match[0].decode(), f"token-{hashlib.sha256(match[0]).hexdigest()[:12]}")
    return text


def masked(spec: str) -> str:
    """A source that could not be read, for a message. Only what cannot be a credential is shown."""
    spec = without_tokens(spec)
    options = found[0] if (found := re.search(_OUR_OPTIONS, spec[-300:])) else ""
    text = spec.removesuffix(options)
    if re.fullmatch(_LOCAL, text) or re.fullmatch(_WITH_A_SKILL, text):
        return spec[:300]
    scheme = found[0] if (found := _REMOTE.match(text)) else ""
    before, at, after = text[len(scheme) :].rpartition("@")
    if re.search("[?#&;=]", before):
        # This "@" may end a password or stand inside a parameter, so neither side of it is safe.
        return f"{scheme}***"
    if at and not re.fullmatch(_BEFORE_A_REF, f"/{before}" if scheme == "github:" else before):
        before = "***"
    plain = found[0] if (found := re.match(_PLAIN, after)) else ""
    hidden = "" if plain == after else "***"
    return f"{scheme}{before}{at}{plain}"[:300] + hidden + options
