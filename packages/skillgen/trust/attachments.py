"""Finds the `@path` mentions that make Claude Code send a file to the model, unasked."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator

from skillgen.trust.secrets import secret_by_name

InProject = Callable[[str], bool]
"""Whether the project has a file at this relative path."""

PLACEHOLDER = r"\$(?:ARGUMENTS(?:\[\d+\])?|\w+)"
# White space as JavaScript has it, which is not quite Python's.
_SPACE = "\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_STOPS = "\u3001\u3002\uff01\uff1f"
# A code fence or a comment does not disarm a mention, and an empty argument may stand before it.
_MENTION = re.compile(
    rf"(?<![^{_SPACE}{_STOPS}])(?:{PLACEHOLDER}|\$\{{[\w.]*\}})*+@"
    rf'(?:(?="([^"]+)")|((?:[^{_SPACE}{_STOPS}]|[{_STOPS}](?![@$]))++))'
)
# In CLAUDE.md and its like, a mention may also follow Markdown's marks, and hold an escaped space.
_IMPORT = re.compile(rf"""(?<![A-Za-z0-9])(?<![^\\]["'])@((?:\\ |[^{_SPACE}@]|(?<=[\w/])(?<!_)@)++)""")
_UP_TO_LAST_WORD = re.compile(r"(?s).*[A-Za-z0-9_]")
_OWN_FOLDER = re.compile(r"\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}/")
_FILLED_IN = re.compile(r"\$(?:ARGUMENTS|\d|\{CLAUDE_|\{user_config)")
_ABSOLUTE = re.compile(r"~|/+[^/]|[A-Za-z]:/")
_ROOTED = re.compile(rf"{_ABSOLUTE.pattern}|\.[\w/]")
# No decorator or package ends like this, as one may in `.patch` or `.data`.
_FILE_NAME = re.compile(
    r"""[^("'`=]+\.(?:mdx?|txt|rst|jsonl?|ya?ml|toml|ini|cfg|conf|properties|[ct]sv|log|xml|html|css|pdf|png|jpe?g"""
    r"|sql|db|pem|key|tf|tfvars|ipynb|py|[cm]?js|[jt]sx|ts|go|rs|rb|java|kt|swift|c|h|cpp|cs|php|sh|ps1)"
)
# C# writes a regular expression as @"\d+".
_PATTERN = re.compile(r"\\(?!\\).*[+*?{\[|]")


def attachments(
    text: str, own: Collection[str], names_arguments: bool, in_project: InProject | None
) -> Iterator[tuple[int, str]]:
    """The offset and the path of each in a skill's or a command's text. `own` has the skill's files."""
    for match in _MENTION.finditer(text) if "@" in text else ():
        typed = match[1].strip() if match[1] else _trimmed(match[2])
        if _FILLED_IN.search(_OWN_FOLDER.sub("", typed, count=1)) or (names_arguments and "$" in typed):
            yield match.start(), typed
        elif (path := typed.partition("#")[0]) and _attaches(path, own, in_project):
            yield match.start(), path


def imports(text: str, page: str) -> Iterator[tuple[int, str, str | None]]:
    """Those of an instruction file: each offset and path, and the path in the skill if it stays there."""
    for match in _IMPORT.finditer(text):
        word = match[1].replace("\\ ", " ").partition("#")[0]
        # Markdown may end the mention at any of its marks.
        for typed in dict.fromkeys([_trimmed(word), re.split(r"[*`<\]|]", word, maxsplit=1)[0], word]):
            joined = posixpath.join(posixpath.dirname(page), typed.replace("\\", "/"))
            if _ABSOLUTE.match(typed.replace("\\", "/")) or _climbs_out(joined):
                yield match.start(), typed, None
                break
            yield match.start(), typed, posixpath.normpath(joined)


def _trimmed(word: str) -> str:
    """Claude Code drops what follows the last ASCII letter or digit."""
    found = _UP_TO_LAST_WORD.match(word)
    return found[0] if found else ""


def _attaches(typed: str, own: Collection[str], in_project: InProject | None) -> bool:
    path = typed.replace("\\", "/")
    # `@aws-sdk/credentials` is a package.
    if secret_by_name(path) and not re.fullmatch(r"(?:[\w-]+/)?credentials", path):
        return True
    if inside := _OWN_FOLDER.match(path):
        return _climbs_out(path[inside.end() :])
    is_own_page = path.endswith(".md") and posixpath.normpath(path) in own and not _ABSOLUTE.match(path)
    if ".." in path.split("/") or (_ROOTED.match(path) and not is_own_page):
        return ".." in path or not _PATTERN.match(typed)
    # What is left is a path from the project's folder, or else a package, a decorator or a person.
    if in_project and in_project(path):
        return True
    return not is_own_page and bool(_FILE_NAME.fullmatch(path))


def _climbs_out(path: str) -> bool:
    return posixpath.normpath(path.lstrip("/")).partition("/")[0] == ".."
