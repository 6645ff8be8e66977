"""How a path is spelled in a message, a result or a stored file."""

import os


def with_slashes(path: str) -> str:
    """Forward slashes on every system, as git shows paths. Windows opens such a path too."""
    return path.replace(os.sep, "/")
