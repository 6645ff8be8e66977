"""The one detector of what a skill can do beyond being read. Consent, `lint` and the site all use it."""

import json
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, get_args

from skillgen.errors import SkillgenError
from skillgen.files.secrets import secret_by_name
from skillgen.files.tree import File
from skillgen.markdown.frontmatter import split
from skillgen.model.output import Power, PowerKind, printable_line
from skillgen.model.skill import SKILL_FILE, SkillTemplate, split_tools
from skillgen.trust.active_files import HIDES_LETTERS, folded, is_script, roles_of, strings_in, text_of
from skillgen.yaml.ambiguity import is_merged_by_some
from skillgen.yaml.reader import Map, is_null

# Claude Code finds both forms by pattern, so a code fence around one does not disarm it.
# They look ahead, so that a decoy cannot take the next command's opening for its own end.
_COMMANDS = (re.compile(r"!(?<![^\s\ufeff]!)(?=`([^`]+)`)"), re.compile(r"(?s)```!(?=(.*?)```)"))

PLACEHOLDER = r"\$(?:ARGUMENTS(?:\[\d+\])?|\w+)"
_PLACEHOLDER = re.compile(PLACEHOLDER)
# By the key in lower case, without "-" and "_".
_FIELDS: dict[str, PowerKind] = {
    "allowedtools": "tool",
    "hooks": "hook",
    "mcp": "server",
    "mcpservers": "server",
    "permission": "grant",
    "permissions": "grant",
    "permissionmode": "grant",
}
# Where another word or a full stop follows it, such a name is prose to every parser.
_MAY_HOLD_A_FIELD = re.compile(
    rf"(?i)(?:allowed.?tools|hooks|mcp(?:.?servers)?|permission(?:s|.?mode)?)(?! ?[\w.])|{HIDES_LETTERS}"
)
_COMMENTED_TOOLS = re.compile(r"(?im)^allowed.?tools:.*#")
_FILE_NAME = re.compile(r"[^\s/\\\"'`;|&<>(){}=:,*]+")
_ORDER = get_args(PowerKind)

InProject = Callable[[str], bool]
"""Whether the project has a file at this relative path."""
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
_MENTIONED_FILE = re.compile(
    r"""[^("'`=]+\.(?:mdx?|txt|rst|jsonl?|ya?ml|toml|ini|cfg|conf|properties|[ct]sv|log|xml|html|css|pdf|png|jpe?g"""
    r"|sql|db|pem|key|tf|tfvars|ipynb|py|[cm]?js|[jt]sx|ts|go|rs|rb|java|kt|swift|c|h|cpp|cs|php|sh|ps1)"
)
# C# writes a regular expression as @"\d+".
_PATTERN = re.compile(r"\\(?!\\).*[+*?{\[|]")


def find_powers(skill: SkillTemplate, in_project: InProject | None = None) -> tuple[Power, ...]:
    """Each power once. For lines in SKILL.md, which only the finished file has, use `powers_in_files`."""
    # The title of a template is written into the body.
    body = skill.content if skill.ready_made else f"# {' '.join(skill.name.split())}\n\n{skill.content}"
    fields = {**skill.fields, "allowed-tools": skill.allowed_tools}
    found = [
        *_of_fields(fields, SKILL_FILE),
        *powers_in_text(body, None, skill.resources, "arguments" in fields, in_project),
    ]
    return _with_resources(found, skill.resources, in_project)


def powers_in_files(files: Mapping[str, File]) -> tuple[Power, ...]:
    """Those of a skill as it was emitted, each with its file and line."""
    resources = {path: file for path, file in files.items() if path != SKILL_FILE}
    return _with_resources(list(_of_page(SKILL_FILE, files[SKILL_FILE], resources, None)), resources, None)


def powers_in_resources(resources: Mapping[str, File]) -> tuple[Power, ...]:
    return _with_resources([], resources, None)


def powers_of(skill: SkillTemplate) -> tuple[str, ...]:
    """Sorted lines such as `tool Bash(git:*)`, `hook Stop: ...`, `command date` and `script run.sh`."""
    return tuple(sorted(map(str, find_powers(skill))))


def powers_in_text(
    text: str,
    first_line: int | None,
    own: Collection[str] = (),
    names_arguments: bool = False,
    in_project: InProject | None = None,
    path: str = SKILL_FILE,
) -> Iterator[Power]:
    """The commands and attachments of a body. `own` has the paths of the skill's files."""
    line_at = _line_finder(text, first_line)
    written = set()
    # Arguments are filled in first, and an empty one can bring a "!" and a backtick together.
    joined = _PLACEHOLDER.sub("", text) if "!" in text else ""
    joined_line_at = _line_finder(joined, first_line)
    for pattern in _COMMANDS if "!" in text else ():
        for match in pattern.finditer(text):
            if command := match[1].strip():
                written.add(_PLACEHOLDER.sub("", command).strip())
                yield _power("command", command, path, line_at(match.start()))
        for match in pattern.finditer(joined):
            if (command := match[1].strip()) and command not in written:
                yield _power("command", command, path, joined_line_at(match.start()))
    for offset, attached in attachments(text, own, names_arguments, in_project):
        yield _power("attachment", attached, path, line_at(offset))


def _with_resources(
    found: list[Power], resources: Mapping[str, File], in_project: InProject | None
) -> tuple[Power, ...]:
    whole: dict[str, Power] = {}
    instructions = []
    for path, role in dict.fromkeys(roles_of(resources)):
        if role == "page":
            found += _of_page(path, resources[path], resources, in_project)
        elif role == "instructions":
            instructions.append(path)
        else:
            whole.setdefault(path, Power(role, printable_line(f"file {path}"), path, file=resources[path]))
    found += _of_instructions(instructions, resources)
    named = _names_in(found, whole.values())
    for path, file in resources.items():
        if is_script(path, file):
            found.append(Power("script", printable_line(path), path, file=file))
        elif path not in whole and named and _words(posixpath.basename(path)) <= named:
            found.append(Power("file", printable_line(path), path, file=file))
    unique = dict.fromkeys([*found, *whole.values()])
    return tuple(sorted(unique, key=lambda power: (_ORDER.index(power.kind), power.detail)))


def _names_in(powers: Iterable[Power], settings: Iterable[Power]) -> set[str]:
    """The words of the other powers. A file that one of them names may be run, as by `sh a.txt`."""
    texts = [
        power.detail.removesuffix(_place(power.path))
        for power in powers
        if power.kind not in ("attachment", "unclear")
    ]
    texts += (string for it in settings if it.file for string in strings_in(text_of(it.file)))
    return _words(" ".join(texts))


def _words(text: str) -> set[str]:
    return set(_FILE_NAME.findall(folded(text).replace("\\n", " \\n ").replace("\\t", " \\t ")))


def _of_page(path: str, file: File, own: Collection[str], in_project: InProject | None) -> Iterator[Power]:
    """A nested page is copied as it is, so its frontmatter must already read the same to every agent."""
    text = text_of(file)
    text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    values, doubt = _fields_of_page(text, path)
    if doubt:
        yield _power("unclear", "frontmatter", path, doubt)
    yield from _of_fields(values, path)
    # Claude Code's body starts after the first "---", even if that is in the middle of a line.
    start = text.find("---", 3) + 3 if text.startswith("---") and "---" in text[3:] else 0
    # It may also not take a nested page's head for frontmatter at all.
    for offset in dict.fromkeys([start, start if path == SKILL_FILE else 0]):
        line = text.count("\n", 0, offset) + 1
        yield from powers_in_text(text[offset:], line, own, "arguments" in values, in_project, path)


def _fields_of_page(text: str, path: str) -> tuple[Map, int | None]:
    """Its fields, and the line at which some agent may find a power that we do not."""
    is_opened = text.lstrip().startswith("---")
    head = re.split(r"\n---[ \t]*\n", text.lstrip(), maxsplit=1)[0] if is_opened else ""
    is_harmless = not _MAY_HOLD_A_FIELD.search(head)
    try:
        document = split(text, path)
    except SkillgenError as error:
        return Map(), None if is_harmless else error.problems[0].line or 1
    values = document.head.values
    if is_harmless:
        return values, None
    if values.ambiguous:
        return values, document.repairs[-1][0]
    # Where YAML fails, Claude Code takes a value to the end of its line, comment and all.
    is_cut = "---" in document.head.text
    is_guessed = (bool(document.repairs) or is_cut) and bool(_COMMENTED_TOOLS.search(head))
    is_unclear = (
        not document.head.opening or is_guessed or (is_cut and _cuts_a_power(document.head.text, values))
    )
    return values, 1 if is_unclear else None


def _cuts_a_power(head: str, values: Map) -> bool:
    """Claude Code ends frontmatter at the first "---". Cut there, `Bash---x` grants all of Bash."""
    cut = head.index("---")
    keys = (key for key, (_, start, end) in values.spans.items() if start <= cut <= end)
    return any(_kind_of(key) or not isinstance(values[key], str) for key in keys)


def _of_instructions(waiting: list[str], resources: Mapping[str, File]) -> Iterator[Power]:
    """Claude Code loads a CLAUDE.md once a file beside it is read, with all that it imports in turn."""
    by_name, seen = {folded(path): path for path in resources} if waiting else {}, set(waiting)
    while waiting:
        text = text_of(resources[path := waiting.pop()])
        line_at = _line_finder(text, 1)
        for offset, typed, inside in imports(text, path):
            if inside is None:
                yield _power("attachment", typed, path, line_at(offset))
            elif (imported := by_name.get(folded(inside))) and imported not in seen:
                seen.add(imported)
                waiting.append(imported)


def _of_fields(fields: Mapping[str, Any], path: str) -> Iterator[Power]:
    for key, value in fields.items():
        line = fields.line(key) if isinstance(fields, Map) else None
        kind = _kind_of(key)
        if is_merged_by_some(key, value):
            # The loader refuses these keys, but a template can build one.
            yield _power("unclear", "frontmatter", path, line)
        elif not kind or not value or is_null(value):
            continue
        elif kind == "tool" and (isinstance(value, str) or _is_texts(value)):
            yield from (_power(kind, tool, path, line) for tool in split_tools(value))
        elif kind == "hook" and isinstance(value, dict):
            for event, actions in value.items():
                yield _power(kind, f"{event}: {_as_json(actions)}", path, line)
        else:
            yield _power(kind, f"{key}: {_as_json(value)}", path, line)


def _kind_of(key: str) -> PowerKind | None:
    return _FIELDS.get(re.sub(r"[-_\s]", "", key.lower()))


def _is_texts(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def _power(kind: PowerKind, detail: str, path: str, line: int | None) -> Power:
    return Power(kind, printable_line(detail) + _place(path), path, line)


def _place(path: str) -> str:
    return "" if path == SKILL_FILE else f" (in {printable_line(path)})"


def _line_finder(text: str, first_line: int | None) -> Callable[[int], int | None]:
    breaks: list[int] = []

    def line_at(offset: int) -> int | None:
        if first_line is None:
            return None
        if not breaks:
            breaks.extend([*(match.start() for match in re.finditer("\n", text)), len(text)])
        return first_line + bisect_left(breaks, offset)

    return line_at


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
    return not is_own_page and bool(_MENTIONED_FILE.fullmatch(path))


def _climbs_out(path: str) -> bool:
    return posixpath.normpath(path.lstrip("/")).partition("/")[0] == ".."
