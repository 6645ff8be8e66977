"""Writes the paths to a skill's files so that they work where the skill lands. Pure.

A path that starts at its own page works anywhere. Any other starts at a folder that only one place has: the
source's root, an agent's folder, or what Claude Code fills in for its variable.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from attrs import evolve

from skillgen.files.read import with_folders
from skillgen.links.position import Page, Position
from skillgen.loader.resources import SKILL_DIR, is_page
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target

NAMES = r"(?:[\w@+/-]++|\.++(?=[\w/])|(?<=/)\.\.(?!\.))*+"
"""The rest of a path, less a full stop that follows it."""
PLACEHOLDERS = ("<", "{", "$", "*", "[")
_HOME = r"~|\$HOME|\$\{HOME\}"
_PROJECT = r"\.|\$\{CLAUDE_PROJECT_DIR\}"
# The patterns are compiled on first use, since few texts need them.
_IN_AGENTS_FOLDER = (
    rf"(?:(?:{_HOME}|{_PROJECT}|\$CLAUDE_PROJECT_DIR|\$PWD)/)?"
    r"(?P<agent>\.(?!skillgen/|pack/)[\w-]++)(?:/[\w-]++)??/skills/"
    r"|\$\{?(?P<setting>CODEX_HOME|CLAUDE_CONFIG_DIR)(?::-[^{}\n]{0,200}+)?\}?/skills/"
)
_PATH = (
    r"(?:(?P<variable>(?<!\\)\$(?:\{CLAUDE_SKILL_DIR(?::-[^{}\n]{0,200}+)?\}|CLAUDE_SKILL_DIR\b))"
    # Not the end of an address or of a longer path.
    r"|(?:(?<=:-)|(?<![\w./\\@:#~$}>*-]))"
    rf"(?:{_IN_AGENTS_FOLDER}|(?=(?:\./)?+[\w.-]++/[\w.])))(?P<path>{NAMES})"
)
# Words with no "/" and no "$" start no path, and passing them in one step is several times quicker.
_PLAIN_WORDS = r"\s[^/$]*\s"
_KEPT = r"""(?:\bln +(?:-\w+ +)+|(?<![\w-])\w+=|:-)"?\Z"""
_ENTERED = r"""(?:\bcd +|\w=|:-)["']?\Z"""
_PLAIN_FOLDER = r"(?!\.\.)[\w.~/-]+"


class Rooted(NamedTuple):
    """A path that may start outside its page's folder."""

    start: int
    typed: str
    path: str
    """What follows the variable or the agent's folder; all of it, if it has neither."""
    agent: str
    """Whose folder it starts in."""
    has_variable: bool


def rooted_paths(text: str, matters: Callable[[Rooted], object]) -> Iterator[tuple[Rooted, Position]]:
    """Those that `matters` accepts, and that the page uses."""
    page, paths = _scanned(text)
    for found, end in paths:
        if matters(found) and _is_used(found, position := page.position(found.start, end)):
            yield found, position


# A page is scanned by the loader and again for each target, and many skills may carry the same one.
@lru_cache(maxsize=256)
def _scanned(text: str) -> tuple[Page, Sequence[tuple[Rooted, int]]]:
    """Each path, whether or not the page uses it, and where its word ends."""
    paths = []
    for match in matches(f"{_PLAIN_WORDS}|{_PATH}", text, "/", "SKILL_DIR"):
        if (path := match["path"]) is None:
            continue
        if text.startswith(PLACEHOLDERS, match.end()):
            # The name goes on with a placeholder, so only its folder can be looked up.
            path = path[: path.rfind("/") + 1]
        typed, agent = text[match.start() : match.start("path")] + path, match["agent"] or match["setting"]
        paths.append((Rooted(match.start(), typed, path, agent or "", bool(match["variable"])), match.end()))
    return Page(text), paths


def _is_used(found: Rooted, position: Position) -> bool:
    """A variable has no other meaning than a path. Without one, a path in a sentence may mean anything."""
    if found.has_variable:
        return position.kind != "sample" if found.path else position.takes_variable
    if position.kind == "prose":
        return position.before.lower().endswith(("](", "read `") if found.agent else "](")
    # After a `cd`, nobody knows where a relative path starts.
    return position.kind == "command" and (found.typed[0] in "~$" or not position.moves)


def matches(pattern: str, text: str, *marks: str) -> Iterator[re.Match[str]]:
    """For a pattern whose matches lie within a line and hold one of the marks. Other lines are not tried."""
    lines: set[tuple[int, int]] = set()
    for mark in marks:
        end = 0
        while (at := text.find(mark, end)) >= 0:
            end = text.find("\n", at) + 1 or len(text)
            lines.add((text.rfind("\n", 0, at) + 1, end))
    compiled = re.compile(pattern) if lines else None
    return (match for line in sorted(lines) if compiled for match in compiled.finditer(text, *line))


class Speller:
    """For one skill and one target. A place is a path from the folder of all skills: `ID/scripts/go.sh`."""

    def __init__(self, skill: SkillTemplate, target: Target, as_source: bool = False) -> None:
        """`as_source` writes the variable in every page, since a pack finds that again in any position."""
        self.skill, self.target, self._as_source = skill, target, as_source
        self._own = with_folders([SKILL_FILE, *skill.resources])
        self._places = skill.paths or {}
        self._pages_with_places = {name for name, _ in self._places}

    def skill_as_spelled(self) -> SkillTemplate:
        skill, resources = self.skill, dict(self.skill.resources)
        for name, file in skill.resources.items():
            if is_page(name) and file.in_memory:
                text = file.in_memory.decode(errors="surrogateescape")
                if (new := self.spelled(text, name)) != text:
                    resources[name] = evolve(file, data=new.encode(errors="surrogateescape"))
        # A grant holds only for the command as the page gives it.
        tools = skill.allowed_tools and tuple(
            self.spelled(it, SKILL_FILE) if it.startswith("Bash(") else it for it in skill.allowed_tools
        )
        content = self.spelled(skill.content, SKILL_FILE)
        return evolve(skill, content=content, allowed_tools=tools, resources=resources)

    def spelled(self, text: str, name: str) -> str:
        """The text of the page `name`, as the target gets it."""
        return replaced(text, self._changes(text, name))

    def as_typed(self, spelled: str, text: str, name: str) -> str:
        """Undoes `self.spelled(text, name)` in a version of it that may have been edited since."""
        if not (changes := list(self._changes(text, name))):
            return spelled
        lines = dict(zip(replaced(text, changes).split("\n"), text.split("\n"), strict=True))
        paths = {new: text[start:end] for start, end, new in changes if new != "."}
        pattern = rf"""(?<![\w./~$}}-])(?:{"|".join(map(re.escape, paths))})(?![\w/-]|\.\w)"""

        def undone(line: str) -> str:
            return re.sub(pattern, lambda it: paths.get(it[0], it[0]), line)

        return "\n".join(lines.get(line) or undone(line) for line in spelled.split("\n"))

    def _changes(self, text: str, name: str) -> Iterator[tuple[int, int, str]]:
        may_have_any = name in self._pages_with_places or "/skills/" in text or "SKILL_DIR" in text
        if self.skill.paths is None or not may_have_any:
            return
        used = rooted_paths(text, lambda it: it.has_variable or it.agent or (name, it.typed) in self._places)
        found = [(it, position, self._place(it, position, name)) for it, position in used]
        # A page with one file in several agents' folders, or a block with it in several spellings, lists
        # where the file may be.
        folders, spellings = defaultdict(set), defaultdict(set)
        for it, position, place in found:
            spellings[place, position.block].add(it.typed)
            folders[place].update([(it.agent, bool(re.match(_HOME, it.typed)))] if it.agent else [])
        # A page that uses the variable for its files means it too for files not yet made.
        uses = [bool(place) for it, _, place in found if it.has_variable and it.path.strip("/.")]
        means_it = 2 * sum(uses) >= max(len(uses), 1)
        for it, position, place in found:
            if not place and it.has_variable and means_it and it.path[:1] == "/" and ".." not in it.path:
                place = self.skill.id + it.path
            is_listed = it.agent and (len(folders[place]) > 1 or len(spellings[place, position.block]) > 1)
            if place and not is_listed and (new := self._spelling(it, position, place, name)) != it.typed:
                yield it.start, it.start + len(it.typed), new

    def _place(self, found: Rooted, position: Position, name: str) -> str | None:
        own_id, path = self.skill.id, found.path
        if found.has_variable:
            if re.match(r"/\.\./\w", path):
                return path.removeprefix("/../")
            return own_id + path if posixpath.normpath(path.lstrip("/")) in self._own else None
        noted = self._places.get((name, found.typed))
        skill_id, _, inner = (place := noted or path).partition("/")
        is_there = posixpath.normpath(inner) in self._own if skill_id == own_id else noted
        # An agent finds a skill by its name, so a path to the skill itself says where to install one.
        is_used = inner not in ("", SKILL_FILE) or re.search(_ENTERED, position.before[-20:])
        return place if is_there and is_used else None

    def _spelling(self, found: Rooted, position: Position, place: str, name: str) -> str:
        target, own_id, skills = self.target, self.skill.id, self.target.seen_as
        # An upload, a site and a plugin are handed on, so nobody knows the folder that they will be in.
        is_known = target.home and re.fullmatch(_PLAIN_FOLDER, skills)
        # Only Claude Code fills its variable in, and only in SKILL.md.
        is_filled_in = name == SKILL_FILE and target.name == "claude" and not (is_known and target.also_for)
        start = re.sub(rf"\A(?:{_HOME})/", "~/", re.sub(r"\A(?:\.|\$PWD)/", "", found.typed))
        is_filled_in |= self._as_source
        if is_filled_in:
            start = re.sub(rf"\A(?:{_PROJECT})/", "", start)
        is_right = is_known and not self._as_source and start == f"{skills}/{place}"
        if is_right or (is_filled_in and start.startswith(SKILL_DIR)):
            return found.typed
        is_own = place.partition("/")[0] == own_id
        if is_filled_in:
            return SKILL_DIR + (place.removeprefix(own_id) if is_own else f"/../{place}")
        is_link = position.before.endswith("](")
        if is_link or not is_known:
            folder = posixpath.join("/", own_id, posixpath.dirname(name) if is_link else "")
            return posixpath.relpath(f"/{place}", folder) + ("/" if place.endswith("/") else "")
        # A shell leaves a `~` as it is inside quotes, and inside a word.
        is_bare = position.before[-1:] in " \t`(" and position.before.count('"') % 2 == 0
        if skills.startswith("~/") and not (is_bare or found.typed.startswith("~")):
            return f"$HOME{skills[1:]}/{place}"
        if skills[0] in "~/":
            return f"{skills}/{place}"
        if position.moves:
            # A shell remembers only the last folder that it left.
            return f"$OLDPWD/{skills}/{place}" if position.moves == 1 else found.typed
        # A link, or a variable, is used from other folders than the one where it is made.
        return f"$PWD/{skills}/{place}" if re.search(_KEPT, position.before[-30:]) else f"{skills}/{place}"


def replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Each change has a start, an end and the text for what lies between. They are in order."""
    pieces, position = [], 0
    for start, end, new in changes:
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])
