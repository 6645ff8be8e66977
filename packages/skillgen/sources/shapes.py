"""What can be told of a source string at a glance, with no URL parser to import."""

import re

_REMOTE = re.compile(r"\s*(?:[A-Za-z][A-Za-z0-9+.-]+://|github:|git\+\w+:)")


def is_remote(spec: str) -> bool:
    return _REMOTE.match(spec) is not None


def masked(spec: str) -> str:
    """A source that could not be read, for a message: whatever could be a credential is starred out."""
    scheme = found[0] if (found := _REMOTE.match(spec)) else ""
    rest = spec[len(scheme) :]
    before, at, after = rest.rpartition("@")
    if at and (scheme or ":" in before[2:]):
        host, slash, path = before.partition("/")
        # After a well-formed host and a path, an "@" brings in a ref.
        is_ref = slash and "@" not in path and re.fullmatch(r"(?:.*@)?[\w.-]*(?::\d+)?", host)
        user = "***@" * ("@" in host)
        rest = f"{user}{host.rpartition('@')[2]}/{path}@{after}" if is_ref else f"***@{after}"
    return scheme + re.sub(r"(?s)\?.+", "?***", rest)[:300]
