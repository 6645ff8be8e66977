"""Finds the paths in a skill's text, and what they lead to in its source."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Literal, NamedTuple

from skillgen.discovery.find import find_skills, is_skill, possible_pages
from skillgen.discovery.offer import MANIFESTS, Plugins, path_in
from skillgen.errors import Report
from skillgen.files.read import JUNK, is_too_long, is_within
from skillgen.files.source import Entry
from skillgen.files.tree import File, Tree
from skillgen.links.position import Page
from skillgen.links.spell import NAMES, PLACEHOLDERS, matches
from skillgen.loader.drafts import read_skill_draft
from skillgen.loader.resources import IN_PLUGIN, PLUGIN_ROOT, Bounds, read_resources
from skillgen.model.names import is_id
from skillgen.model.pack import TEMPLATE_SUFFIX, Pack
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target
from skillgen.sources.shapes import is_remote
from skillgen.yaml.reader import texts_in

# The patterns are compiled on first use, since few texts need them all.
_LINK = (
    r"""(?m)\]\([ \t]*+(?:<([^<>\n#]++)|((?:[^\s()<>#?]|\([^\s()]*+\))++))"""
    r"""|^ {0,3}\[(?!\^)[^\]\n]{1,200}+\]:[ \t]*+<?([^\s<>#?]++)"""
    r"""|\b(?:src|href)=["']([^"'`\n#?]++)"""
)
# A path that climbs, alone or after a variable such as ${CLAUDE_SKILL_DIR} or $(dirname "$0"). Not a label.
_ANCHOR = r"[$<{][\w{-]{1,64}+[}>]?|[)}]"
_CLIMB = rf"""(?:(?<![\w./\[-])(?<!\[`)|(?P<anchor>{_ANCHOR})"?/)(?P<path>(?:\./)?\.\./{NAMES})"""
_IN_PLUGIN = (
    rf"(?P<root>\$\{{{PLUGIN_ROOT}(?::-[^{{}}\n]{{0,200}}+)?\}}|\${PLUGIN_ROOT}\b)"
    rf"""(?:(?P<quote>(?:\\?")?)/(?P<path>{NAMES}))?"""
)
# In a script, these start a path at the script's own folder.
_FROM_SCRIPT = r"""(?:\b(?:from|import|require\w*|URL)[ (]*|(?:__dirname|__file__)[\w)., /]*)["']\Z"""
_NOT_A_PATH = r"[A-Za-z][\w+.-]*:|//|[$~{]"

Kind = Literal["link", "mention", "plugin"]


class Reference(NamedTuple):
    start: int
    end: int
    path: str
    kind: Kind
    """A link that a reader can follow; a path in prose or code that climbs; or one from the plugin's root."""
    is_from_skill: bool = False
    """Whether it follows a variable that stands for the skill's folder."""
    is_url: bool = False
    quote: str = ""
    """One that closes between the plugin's variable and the path."""
    is_described: bool = False
    """For a plugin's folder in a sentence, which may be about any plugin. It is only carried."""

    @property
    def is_image(self) -> bool:
        return self.path.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"))

    def spelled(self, path: str) -> str:
        """Another path, as it is written in this place."""
        path += "/" if self.path.endswith("/") else ""
        if not (self.is_url and re.search(r"[\s()%#?]", path)):
            return path
        from urllib.parse import quote

        return quote(path, safe="/@+")


def references(text: str, is_markdown: bool) -> list[Reference]:
    """Those that the text uses, in order, and none inside another."""
    page = Page(text)
    found = [*in_plugin(page), *_links(page)] if is_markdown else []
    for match in matches(_CLIMB, text, "../"):
        is_from_skill = bool(re.search("(?i)skill|base", match["anchor"] or ""))
        if _is_used(match, page, is_from_skill) if is_markdown else _is_from_script(match):
            found.append(Reference(*match.span("path"), match["path"], "mention", is_from_skill))
    kept: list[Reference] = []
    for reference in sorted(found, key=lambda it: it.start):
        if not kept or reference.start >= kept[-1].end:
            kept.append(reference)
    return kept


def _is_used(climb: re.Match[str], page: Page, is_from_skill: bool) -> bool:
    position = page.position(*climb.span())
    if climb["anchor"]:
        return is_from_skill and position.kind != "sample"
    if position.kind == "prose":
        return position.before.lower().endswith(("`", "@", "read ", "see "))
    return position.kind == "command" and not position.moves


def _is_from_script(climb: re.Match[str]) -> bool:
    before = climb.string[max(climb.start() - 40, 0) : climb.start()]
    return bool(climb["anchor"] or re.search(_FROM_SCRIPT, before))


def in_plugin(page: Page) -> Iterator[Reference]:
    """A line that speaks of the variable itself explains it or tests for it, and is left."""
    for match in matches(_IN_PLUGIN, page.text, PLUGIN_ROOT):
        position, path = page.position(*match.span()), match["path"]
        if position.kind == "sample" or f"`${{{PLUGIN_ROOT}}}`" in position.before:
            continue
        if path:
            is_folder = path.endswith("/") and not page.text.startswith(PLACEHOLDERS, match.end())
            is_described = is_folder and position.kind == "prose" and not path.startswith("skills/")
            yield Reference(*match.span(), path, "plugin", quote=match["quote"], is_described=is_described)
        elif position.takes_variable or path is not None:
            yield Reference(*match.span("root"), "", "plugin")


def _links(page: Page) -> Iterator[Reference]:
    """A link inside code is an example."""
    for match in matches(_LINK, page.text, "](", "]:", "src=", "href="):
        group = match.lastindex or 0
        if re.match(_NOT_A_PATH, match[group]) or not (path := _unquoted(match[group])).isprintable():
            continue
        if page.position(*match.span(group)).kind == "prose":
            yield Reference(*match.span(group), path, "link", is_url=group != 1)


def _unquoted(url: str) -> str:
    if "%" not in url:
        return url
    from urllib.parse import unquote  # It is slow to import.

    return unquote(url)


def text_of(file: File) -> str:
    """Bytes that are not UTF-8 come back as they were when the text is encoded again."""
    return file.read().decode(errors="surrogateescape")


class Sibling(NamedTuple):
    folder: str
    id: str
    is_taken: bool


class Surroundings:
    """All paths here are real. `taken` gives the id of each skill that the run has, by its folder.

    Many skills may refer to the same shared files, so each of those is looked at once.
    """

    def __init__(
        self, pack: Pack, bounds: Bounds, taken: Mapping[str, str], targets: Sequence[Target]
    ) -> None:
        self.pack, self.bounds, self.taken = pack, bounds, taken
        self.top, self.source = bounds.boundary, bounds.source
        self.lands_in_plugin = any(it.folder == IN_PLUGIN for it in targets)
        self._is_project = any(
            os.path.normpath(os.path.join(self.top, it.folder)) in bounds.outputs for it in targets
        )
        self._entries: dict[str, dict[str, Entry]] = {}
        self._files: dict[str, tuple[Tree, Report]] = {}
        self._ids = frozenset(taken.values())
        self.path_from = cache(self._path_from)
        self.real_path = cache(self._real_path)
        self.skill_files_above = cache(self._skill_files_above)
        self.references = cache(references)
        self.text_of = cache(text_of)
        self.is_in_a_taken_skill = cache(self._is_in_a_taken_skill)
        self._kind = cache(self.source.kind)
        self._skill_in = cache(self._read_sibling)

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins(self.top, self.source)

    def web_address(self, path: str, is_image: bool) -> str | None:
        """Where a reader finds the path on the web; None if it has no page there."""
        if not (self._pages and self.exists(path)):
            return None
        from urllib.parse import quote

        return f"{self._pages[is_image]}/{quote(path_in(path, self.top))}".removesuffix("/.")

    @cached_property
    def _pages(self) -> tuple[str, str] | None:
        """The addresses below which the source's files are shown, and served as they are."""
        if not is_remote(spec := self.pack.location.spec):
            return None
        from urllib.parse import quote

        from skillgen.sources.spec import parse_remote

        remote = parse_remote(spec)
        view = {"github.com": "", "gitlab.com": "/-"}.get(remote.identity.partition("/")[0])
        if view is None or remote.kind != "git":
            return None
        start, ref = f"https://{remote.identity}{view}", quote(remote.ref or "HEAD")
        return f"{start}/blob/{ref}", f"{start}/raw/{ref}"

    def _is_in_a_taken_skill(self, path: str) -> bool:
        return any(it in self.taken for it in self.upward(path)) or (
            self.top in self.taken and path == os.path.join(self.top, SKILL_FILE)
        )

    def spelled(self, path: str) -> str:
        """As the pack's own paths are spelled, which messages go by."""
        location = self.pack.location
        return os.path.normpath(os.path.join(location.root or location.folder, path_in(path, self.top)))

    def exists(self, path: str) -> bool:
        return self._kind(path) in ("file", "folder")

    def is_folder(self, path: str) -> bool:
        return self._kind(path) == "folder"

    def holds(self, path: str) -> bool:
        """Whether the path is inside the source, within the limits, and in no folder that is never read."""
        if not is_within(path, self.top) or any(is_within(path, it) for it in self.bounds.outputs):
            return False
        inner = path[len(self.top) :]
        return not is_too_long(inner) and JUNK.isdisjoint(inner.split(os.sep))

    def _path_from(self, folder: str, typed: str) -> str | None:
        """Where a relative path leads, if the source holds that."""
        path = os.path.normpath(os.path.join(folder, typed.lstrip("/")))
        return path if self.holds(path) else None

    def _real_path(self, path: str, or_template: bool) -> str | None:
        """None if nothing is there, or if a symlink leads out of the source."""
        if not (self.exists(path) or (or_template and self.exists(path + TEMPLATE_SUFFIX))):
            return None
        return real if self.holds(real := self.source.real(path)) else None

    def upward(self, path: str) -> Iterator[str]:
        """The path and the folders above it, less the top of the source."""
        while len(path) > len(self.top):
            yield path
            path = os.path.dirname(path)

    def _skill_files_above(self, path: str) -> list[str]:
        """What `sibling_at` will read, for a caller that fetches it for many paths at once."""
        folders = self.upward(path) if self.real_path(path, True) else ()
        return [os.path.join(folder, SKILL_FILE) for folder in folders]

    def manifests_above(self, folder: str) -> list[str]:
        """What `plugin_root` will read."""
        return [os.path.join(it, name) for it in (*self.upward(folder), self.top) for name in MANIFESTS]

    def plugin_root(self, skill_folder: str) -> str:
        """With no manifest, a plugin is the folder that holds skills/."""
        return self.plugins.root_of(skill_folder) or next(self._above_skills(skill_folder), self.top)

    def roots_above(self, skill_folder: str) -> list[str]:
        """Where a bare path may start. One from the root of the project itself works as it is."""
        roots = dict.fromkeys([*self._above_skills(skill_folder), self.bounds.pack, self.top])
        return [it for it in roots if not (it == self.top and self._is_project)]

    def folders_named(self, name: str, skill_folder: str) -> list[str]:
        """The skills that an agent's folder may hold under this name. The nearest come first."""
        shelves = [os.path.join(it, "skills") for it in self.roots_above(skill_folder)]
        beside = [os.path.join(it, name) for it in (os.path.dirname(skill_folder), *shelves) if is_id(name)]
        return [*beside, *self._by_name.get(name, ())]

    def is_in_new_plugin(self, path: str) -> bool:
        """Whether the skill lands in a plugin that has this path from its root, outside its skills."""
        settings = self.pack.file.plugin if self.lands_in_plugin and self.pack.file else None
        named = texts_in(settings.get("files") or ()) if isinstance(settings, dict) else ()
        return any(f"{path}/".startswith(f"{posixpath.normpath(it)}/") for it in named)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for folder, skill_id in self.taken.items():
            for name in {skill_id, os.path.basename(folder)}:
                found.setdefault(name, []).append(folder)
        return found

    def _above_skills(self, folder: str) -> Iterator[str]:
        return (os.path.dirname(it) for it in self.upward(folder) if os.path.basename(it) == "skills")

    def sibling_at(self, path: str, own_folder: str) -> Sibling | None:
        """The other skill that holds the path. Of one that holds `own_folder` too, only its page counts."""
        for folder in reversed([*self.upward(path), self.top]):
            is_around = is_within(own_folder, folder)
            if is_around and (folder == own_folder or path != os.path.join(folder, SKILL_FILE)):
                continue
            if sibling := self._skill_in(folder):
                return sibling
        return None

    def files_at(self, path: str, report: Report) -> Tree:
        """The file, or those below the folder, by their real paths. No skill or plugin comes along."""
        if path not in self._files:
            self._files[path] = self._read_files(path, noted := Report()), noted
        files, noted = self._files[path]
        report.errors += noted.errors
        report.warnings += noted.warnings
        return files

    def _read_files(self, path: str, report: Report) -> Tree:
        folder, name = os.path.split(path)
        if folder not in self._entries:
            self._entries[folder] = {it.name: it for it in self.source.entries(self.spelled(folder))}
        entries = [entry] if (entry := self._entries[folder].get(name)) else []
        files = read_resources(self.spelled(folder), entries, self.bounds, report)
        skills = tuple(it[: -len(SKILL_FILE)] for it in files if it.upper().endswith("/SKILL.MD"))
        return {
            os.path.join(folder, *inner.split("/")): file
            for inner, file in files.items()
            if not (inner.startswith(skills) or "-plugin/plugin.json" in inner)
        }

    def _read_sibling(self, folder: str) -> Sibling | None:
        if folder in self.taken:
            return Sibling(folder, self.taken[folder], True)
        if not is_skill(folder, self.source):
            return None
        # A page that cannot be fetched stops the run. It must not pass for a damaged one.
        self.source.read_ahead(possible_pages(folder))
        if not (found := next(find_skills(folder, Report(), self.top, source=self.source), None)):
            return None
        # Another pack may give a skill of that id, such as one that overrides this.
        skill_id = read_skill_draft(found._replace(others=[]), self.bounds, self.pack).id
        return Sibling(folder, skill_id, skill_id in self._ids)
