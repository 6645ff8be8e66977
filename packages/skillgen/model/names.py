"""What a skill, its files and a plugin may be called."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

ID_RULE = "use 1 to 64 lower-case letters, digits and single hyphens, such as my-skill"

TEST_FOLDERS = frozenset(
    ["test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "test-fixtures", "evals"]
)

LICENCE_WORDS = r"(?:un)?licen[cs]es?|copying|notice"

_ID = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\\\x00-\x1f]|[. ]\Z')
DEVICE_NAMES = frozenset(
    ["con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))]
)

# `plugin marketplace add` refuses these.
_MARKETPLACES = frozenset(
    [
        *("agent-skills", "builtin", "financial-services-plugins", "first-party-plugins", "healthcare"),
        *("inline", "knowledge-work-plugins", "life-sciences", "skills-dir", "synced"),
    ]
)
# `plugin validate` or `plugin marketplace add` refuses these.
_ANTHROPICS_OWN = (
    r"^(?:claude|anthropics?)(?:-|$)|^(?:cc-plugin|claudeai)-"
    r"|^(?:claude|anthropic)(?:marketplace|plugins|director(?:y|ies))"
    r"|official-?(?:claude|anthropic)|(?:claude|anthropic)-?official"
)
RESERVED_SKILL = "synced"


def is_id(text: object) -> bool:
    return isinstance(text, str) and len(text) <= 64 and _ID.fullmatch(text) is not None


def make_id(text: str) -> str:
    """The nearest valid id; empty if the text has no Latin letter or digit."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))[:64].rstrip("-")


def has_other_script(text: str) -> bool:
    """Whether `make_id` drops letters or digits of it, so that different texts may give one id."""
    return any(c.isalnum() and not make_id(c) for c in text)


def is_licence(name: str) -> bool:
    """Whether a file or folder is named as one that holds legal terms, such as LICENSE-MIT or NOTICE.txt."""
    return _is_named_after(LICENCE_WORDS, name)


def is_readme(name: str) -> bool:
    return _is_named_after("readme", name)


def _is_named_after(words: str, name: str) -> bool:
    return re.fullmatch(rf"(?i)(?:{words})(?:[-_.][\w.-]*)?", name) is not None


def title_of(skill_id: str) -> str:
    return " ".join(map(str.capitalize, skill_id.split("-")))


def unportable(paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each path that some common file system cannot hold beside the others, and why."""
    seen: dict[str, str] = {}
    good_folders = {""}
    for path in paths:
        # Most files share their folder with the one before, and then only their own name is new.
        folder, slash, name = path.rpartition("/")
        start, names = (folder + slash, [name]) if folder in good_folders else ("", path.split("/"))
        for name in names:
            spelled = start + name
            # The slash tells a folder from a file of the same name.
            start = spelled if spelled == path else f"{spelled}/"
            other = seen.setdefault(unicodedata.normalize("NFC", spelled).casefold(), start)
            if not name.isascii() and re.search("[\ud800-\udfff]", name):
                yield path, "its name is not UTF-8"
            elif _NOT_ON_WINDOWS.search(name) or name.partition(".")[0].lower() in DEVICE_NAMES:
                yield path, f'Windows cannot hold the name "{name}"'
            elif other != start and other.rstrip("/") == spelled:
                yield path, f'"{spelled}" is both a file and a folder'
            elif other != start:
                yield path, f'"{start}" and "{other}" are one name on macOS and Windows, which ignore case'
            else:
                continue
            break
        else:
            good_folders.add(folder)


def is_reserved(name: str) -> bool:
    """A bundle gives its plugin and its marketplace one name, so the rules for both apply."""
    return name in _MARKETPLACES or bool(re.search(_ANTHROPICS_OWN, name))


def reads_as_anthropics(name: str) -> bool:
    """Such a plugin installs, but fails `plugin validate --strict`."""
    return not {"claude", "anthropic"}.isdisjoint(name.split("-"))
