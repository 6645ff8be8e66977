"""What a skill and its files may be called."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

ID_RULE = "use 1 to 64 lower-case letters, digits and single hyphens, such as my-skill"

_ID = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
DEVICE_NAMES = frozenset(
    ["con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))]
)


def is_id(text: object) -> bool:
    return isinstance(text, str) and len(text) <= 64 and _ID.fullmatch(text) is not None


def make_id(text: str) -> str:
    """The nearest valid id; empty if the text has no Latin letter or digit."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))[:64].rstrip("-")


def has_other_script(text: str) -> bool:
    """Whether `make_id` drops letters or digits of it, so that different texts may give one id."""
    return any(c.isalnum() and not make_id(c) for c in text)


def title_of(skill_id: str) -> str:
    return " ".join(map(str.capitalize, skill_id.split("-")))


def unportable(paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each path that some common file system cannot hold beside the others, and why."""
    seen: dict[str, str] = {}
    for path in paths:
        parts = path.split("/")
        for depth, name in enumerate(parts, 1):
            # The slash tells a folder from a file of the same name.
            spelled = "/".join(parts[:depth]) + "/" * (depth < len(parts))
            other = seen.setdefault(unicodedata.normalize("NFC", spelled.rstrip("/")).casefold(), spelled)
            if re.search("[\ud800-\udfff]", name):
                yield path, "its name is not UTF-8"
            elif (
                re.search(r'[<>:"|?*\\\x00-\x1f]|[. ]\Z', name) or name.split(".")[0].lower() in DEVICE_NAMES
            ):
                yield path, f'Windows cannot hold the name "{name}"'
            elif other != spelled:
                yield path, f'"{spelled}" and "{other}" are one name on macOS and Windows, which ignore case'
            else:
                continue
            break
