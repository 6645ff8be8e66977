"""Writes the paths to a skill's files so that they work where the skill lands. Pure.

A path that starts at its own page works anywhere. Any other starts at a folder that only one place has: the
source's root, an agent's folder, or what Claude Code fills in for its variable.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from attrs import evolve

from skillgen.loader.resources import SKILL_DIR, is_page
from skillgen.markdown.text import fence_around, fences
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import TARGETS, Target

NAMES = r"[\w.@+/-]*+"
_HOME = r"~|\$HOME|\$\{HOME\}"
_PROJECT = r"\.|\$\{CLAUDE_PROJECT_DIR\}"
_AGENTS = {
    name
    for target in TARGETS.values()
    for name in re.findall(r"(?<!\w)\.[\w-]+", f"{target.folder} {target.home} {target.markers} .agent")
}
# The patterns are compiled on first use, since few texts need them.
_IN_AGENTS_FOLDER = (
    rf"(?:(?:{_HOME}|{_PROJECT}|\$CLAUDE_PROJECT_DIR|\$PWD)/)?(?P<agent>\.[\w-]++)(?:/[\w-]++)??/skills/"
    r"|\$\{?(?P<setting>CODEX_HOME|CLAUDE_CONFIG_DIR)(?::-[^{}\n]*+)?\}?/skills/"
)
_PATH = (
    r"(?:(?P<variable>(?<!\\)\$(?:\{CLAUDE_SKILL_DIR(?::-[^{}\n]*+)?\}|CLAUDE_SKILL_DIR\b))"
    # Not the end of an address or of a longer path, a link's label, or a file that `@` attaches.
    r"|(?:(?<=:-)|(?<![\w./\\@:#~$}\[-]))(?<!\[`)"
    rf"(?:{_IN_AGENTS_FOLDER}|(?=[\w.-]++/)))(?P<path>{NAMES})"
)
# Words with no "/" and no "$" start no path, and passing them in one step is several times quicker.
_PLAIN_WORDS = r"\s[^/$]*\s"
_RUNS = r"""\b(?:python[\d.]*|(?:ba|z)?sh|node|bun|deno|tsx|ruby|run|source|cp|cat) +["']?\Z"""
_SAMPLES = "te?xt|md|markdown|html|[ct]sv|jsonl?|ya?ml|toml|diff|log|dot"
_KEPT = r"""(?:\bln +(?:-\w+ +)+|\b[A-Z_]+=|:-)"?\Z"""
_IN_CONDITION = r"\b[Ii]f [\w ']{0,40}+`\Z"
_SCHEDULE = r"(?:[\d*][\d*/,-]*+ ++){5}"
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
    before: str
    """The last of what stands before it in its line."""

    @property
    def is_run(self) -> bool:
        return bool(re.search(_RUNS, self.before[-20:]))


def rooted_paths(text: str, matters: Callable[[Rooted], object] | None = None) -> Iterator[Rooted]:
    """With `matters`, only those that it accepts, which spares most texts the search for samples."""
    is_sample, is_yaml = samples_in(text), samples_in(text, "ya?ml")
    for match in matches(f"{_PLAIN_WORDS}|{_PATH}", text, "/", "SKILL_DIR"):
        if match["path"] is None:
            continue
        path = without_full_stop(match["path"])
        if text.startswith(("<", "{", "$", "*", "["), match.end()):
            # The name goes on with a placeholder, so only its folder can be looked up.
            path = path[: path.rfind("/") + 1]
        typed, agent = text[match.start() : match.start("path")] + path, match["agent"] or ""
        if agent and agent not in _AGENTS:
            path, agent = typed, ""
        before = text[max(match.pos, match.start() - 500) : match.start()]
        found = Rooted(match.start(), typed, path, match["setting"] or agent, bool(match["variable"]), before)
        if matters and not matters(found):
            continue
        # A line of a crontab runs in no project, so a path from one would lead nowhere.
        if re.search(_SCHEDULE, before[:80]) and not found.has_variable:
            continue
        # A command in YAML is for another machine, such as that of a CI job.
        is_meant = found.has_variable or (found.is_run and not is_yaml(found.start))
        # Any other is only shown if it has a line's number, or stands in a sample.
        if is_meant or not (is_sample(found.start) or re.match(r":\d", text[match.end() : match.end() + 2])):
            yield found


def samples_in(text: str, languages: str = _SAMPLES) -> Callable[[int], bool]:
    """Tells whether a position is in a fence of data, of output or of a page to write for the user."""
    code, opening = cache(lambda: fences(text)), rf"[^`~]*[`~]+ *(?:{languages})\b"

    def is_sample(position: int) -> bool:
        fence = fence_around(code(), position)
        return bool(fence and re.match(opening, text[fence.start : fence.start + 80]))

    return is_sample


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


def without_full_stop(path: str) -> str:
    return re.sub(r"(?<=\w)\.+\Z", "", path) if path.endswith(".") else path


def is_entered(before: str) -> bool:
    """Whether a command goes to the folder that follows, or keeps it in a variable.

    Anywhere else, a folder with no path below it is likely to be spoken of, as the place to install a skill.
    """
    return bool(re.search(r"""(?:\bcd +|\w=|:-)["']?\Z""", before[-20:]))


def with_folders(names: Collection[str]) -> set[str]:
    """The paths of a skill's files, and of every folder that holds one."""
    found = {".", SKILL_FILE, *names}
    for name in names:
        while (name := posixpath.dirname(name)) and name not in found:
            found.add(name)
    return found


class Speller:
    """For one skill and one target. A place is a path from the folder of all skills: `ID/scripts/go.sh`."""

    def __init__(self, skill: SkillTemplate, target: Target) -> None:
        self.skill, self.target = skill, target
        self._own = with_folders(skill.resources)
        self._pages_with_places = {name for name, _ in skill.paths or ()}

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
        found = [(it, self._place(it, name)) for it in rooted_paths(text)]
        agents: dict[str | None, set[str]] = {}
        spellings: dict[str | None, set[str]] = {}
        for it, place in found:
            agents.setdefault(place, set()).update(filter(None, [it.agent]))
            spellings.setdefault(place, set()).add(it.typed)
        # A page that uses the variable for its files means it too for its folder, and for files not yet made.
        uses = [bool(place) for it, place in found if it.has_variable and it.path.strip("/.")]
        means_it = 2 * sum(uses) >= max(len(uses), 1)
        for it, place in found:
            is_path = ".." not in it.path if it.path[:1] == "/" else not (it.path or it.before.endswith("`"))
            if not place and it.has_variable and means_it and is_path:
                place = self.skill.id + it.path
            # A file in an agent's folder only may be there, if the page has it in several agents' folders,
            # or if prose has it in several spellings or in a condition.
            is_prose = it.before.endswith("`") and text.startswith("`", it.start + len(it.typed))
            is_doubted = is_prose and (
                len(spellings.get(place, ())) > 1 or re.search(_IN_CONDITION, it.before)
            )
            may_be_there = place and it.agent and (len(agents[place]) > 1 or is_doubted)
            if place and not may_be_there and (new := self._spelling(it, place, name)) != it.typed:
                yield it.start, it.start + len(it.typed), new

    def _place(self, found: Rooted, name: str) -> str | None:
        own_id, path = self.skill.id, found.path
        if found.has_variable:
            if re.match(r"/\.\./\w", path):
                return path.removeprefix("/../")
            place = own_id + path
        elif not (place := (self.skill.paths or {}).get((name, found.typed), path if found.agent else "")):
            return None
        skill_id, _, inner = place.partition("/")
        # An agent finds a skill by its name, so such a path only says where one is, or is to be written.
        if inner == SKILL_FILE and not found.has_variable:
            return None
        if skill_id == own_id:
            if posixpath.normpath(inner) not in self._own:
                return None
        elif (name, found.typed) not in (self.skill.paths or {}):
            return None
        is_quoted = found.has_variable and found.before.endswith('"')
        return place if inner or is_quoted or is_entered(found.before) else None

    def _spelling(self, found: Rooted, place: str, name: str) -> str:
        target, own_id, skills = self.target, self.skill.id, self.target.seen_as
        # An upload, a site and a plugin are handed on, so nobody knows the folder that they will be in.
        is_known = target.home and re.fullmatch(_PLAIN_FOLDER, skills)
        # Only Claude Code fills its variable in, and only in SKILL.md.
        is_filled_in = name == SKILL_FILE and target.name == "claude" and not (is_known and target.also_for)
        start = re.sub(rf"\A(?:{_HOME})/", "~/", re.sub(r"\A(?:\.|\$PWD)/", "", found.typed))
        if is_filled_in:
            start = re.sub(rf"\A(?:{_PROJECT})/", "", start)
        if (is_known and start == f"{skills}/{place}") or (is_filled_in and start.startswith(SKILL_DIR)):
            return found.typed
        is_own = place.partition("/")[0] == own_id
        if is_filled_in:
            return SKILL_DIR + (place.removeprefix(own_id) if is_own else f"/../{place}")
        is_link = found.before.endswith("](")
        if is_link or not is_known:
            folder = posixpath.join("/", own_id, posixpath.dirname(name) if is_link else "")
            return posixpath.relpath(f"/{place}", folder) + ("/" if place.endswith("/") else "")
        # A shell leaves a `~` as it is inside quotes, and inside a word.
        is_bare = found.before[-1:] in " \t`(" and found.before.count('"') % 2 == 0
        if skills.startswith("~/") and not (is_bare or found.typed.startswith("~")):
            return f"$HOME{skills[1:]}/{place}"
        # A link, or a variable, is used from other folders than the one where it is made.
        is_kept = skills[0] not in "~/" and re.search(_KEPT, found.before[-30:])
        return f"$PWD/{skills}/{place}" if is_kept else f"{skills}/{place}"


def replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Each change has a start, an end and the text for what lies between. They are in order."""
    pieces, position = [], 0
    for start, end, new in changes:
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])
