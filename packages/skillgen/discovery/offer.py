"""What a folder with no `pack.yaml` offers: a pack further down, or its skills less those held back."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeGuard

from skillgen.discovery.find import find_skills, is_skill
from skillgen.errors import Problem, Report, SkillgenError, first_few
from skillgen.files.read import decode, is_too_long, is_within
from skillgen.files.source import DISK, Entry, Source
from skillgen.model.names import TEST_FOLDERS
from skillgen.model.pack import PACK_FILE, Candidate, Draft, Pack
from skillgen.model.targets import OTHER_NAMES, TARGETS, Target
from skillgen.yaml.reader import as_flag

MANIFESTS = (
    *(f".{agent}-plugin/plugin.json" for agent in ("claude", "codex", "cursor")),
    "plugin.json",
)
_FIRST_NAMES = frozenset(path.partition("/")[0] for path in MANIFESTS)
_MARKETPLACES = (".claude-plugin/marketplace.json", ".github/plugin/marketplace.json")

_SHARED = "agents"
_OTHER_NAMES = OTHER_NAMES | {"github": "copilot"}

INTERNAL = "internal"
SAMPLE = "among tests, examples or docs"
UNLISTED = "not in the plugin manifest"
UPKEEP = "for work on that repository"
GUIDE = "with no frontmatter, outside the skills folders"
TRANSLATION = "among translations"

_SAMPLES = frozenset([*TEST_FOLDERS, "example", "examples", "template", "templates"])
_DOCS = ("doc", "docs")
_LANGUAGE = re.compile(
    r"(?:ar|bn|cs|da|de|el|es|fa|fi|fr|he|hi|hu|id|it|ja|jp|ko|nl|no|pt|ro|ru|sv|th|tr|uk|ur|vi|zh|cn)"
    r"(?:[-_](?:[a-z]{2}|hans|hant))?|i18n|l10n|locales?|translations?"
)
_IN_AGENT_FOLDER = re.compile(r"\.[\w-]+/skills/")


class Plugins:
    """The plugins at and below `top`. A manifest that cannot be read says nothing, and is in `warnings`."""

    def __init__(self, top: str, source: Source, bare: Collection[str] = ()) -> None:
        """`bare` are the paths from `top` of skills that hold no manifest, which saves looking in each."""
        self.top = os.path.abspath(top)
        self.warnings: list[Problem] = []
        self._spelled, self._source = top, source
        self._in_marketplace: dict[str, list[list[str]]] = {}
        self.in_marketplace: dict[str, tuple[str, list[str]]] = {}
        """By name: each plugin's folder, and the skills that the marketplace lists for it."""
        self._lists: dict[str, list[list[str]]] = {}
        self._listed: dict[str, set[str]] = {}
        """By plugin: the paths that it lists, as typed and as real paths; none unless one is a skill's."""
        self._roots: dict[str, str | None] = {}
        self._bare, self._prefix = bare, os.path.join(self.top, "")
        for name in _MARKETPLACES:
            marketplace = self._read(os.path.join(self.top, name))
            base = _mapping(marketplace.get("metadata")).get("pluginRoot")
            for plugin in map(_mapping, _list(marketplace.get("plugins"))):
                if _is_path(place := plugin.get("source")):
                    above = base if _is_path(base) and not place.startswith(".") else ""
                    folder = os.path.normpath(os.path.join(self.top, above, place))
                    self._in_marketplace.setdefault(folder, []).append(_skills_of(plugin, folder))
                    if isinstance(plugin.get("name"), str) and is_within(folder, self.top):
                        self.in_marketplace[plugin["name"]] = folder, _skills_of(plugin, folder)

    def root_of(self, skill_folder: str) -> str | None:
        """The nearest folder, from the skill's own upward, that is a plugin."""
        return self._root_at(os.path.abspath(skill_folder))

    def name_at(self, skill_folder: str) -> str:
        """What the skill's plugin calls itself."""
        root = self.root_of(skill_folder)
        names = (self._read(os.path.join(root, it)).get("name") for it in MANIFESTS) if root else ()
        return next((it for it in names if isinstance(it, str)), "")

    def holding(self, paths: Iterable[str]) -> tuple[str, ...]:
        """The marketplace's names for the plugins that have a skill at one of these paths from `top`."""
        folders = (os.path.normpath(os.path.join(self.top, it)) for it in paths if self.in_marketplace)
        places = (place for folder in folders for place in _upward(folder))
        return tuple(dict.fromkeys(name for place in places for name in self._names_by_place.get(place, ())))

    def lists(self, path: str) -> bool:
        """Whether a manifest lists the skill at that path from `top`, or gives it as a whole plugin."""
        folder = os.path.normpath(os.path.join(self.top, path))
        root = self._root_at(folder)
        listed = {it for its in self._lists_of(root) for it in its} if root else set()
        return folder in self._names_by_place or not listed.isdisjoint(_upward(folder))

    def publishes(self, path: str) -> bool:
        """Whether the skill is listed, or is in a plugin below `top`, or a link in skills/ leads to it."""
        folder = os.path.normpath(os.path.join(self.top, path))
        link = os.path.join(self.top, "skills", os.path.basename(folder))
        is_linked = self._source.real(link) == self._source.real(folder)
        return is_linked or self._root_at(folder) not in (None, self.top) or self.lists(path)

    @cached_property
    def _names_by_place(self) -> dict[str, list[str]]:
        """Each plugin is at the paths that it lists, or else in its skills/; and where links there lead."""
        source, names = self._source, dict[str, list[str]]()
        real_top = source.real(self.top)
        for name, (folder, listed) in self.in_marketplace.items():
            usual = os.path.join(folder, "skills")
            listed = listed or [it for its in self._lists_of(folder) for it in its]
            places = [it for it in listed if is_within(it, self.top) and source.kind(it) == "folder"]
            places = places or [usual if source.kind(usual) == "folder" else folder]
            if places == [usual]:
                places += (it.path for it in source.entries(usual) if it.is_symlink())
            real = (it for it in map(source.real, places) if is_within(it, real_top))
            for place in {*places, *(self.top + it[len(real_top) :] for it in real)}:
                names.setdefault(place, []).append(name)
        return names

    def is_root(self, folder: str) -> bool:
        return bool(self._lists_of(os.path.abspath(folder)))

    def leave_out(self, path: str) -> bool:
        """Whether the plugin of the skill at that path from `top` lists skills by path, and not this one."""
        folder = self.top if path == "." else self._prefix + path.replace("/", os.sep)
        is_no_plugin = path in self._bare and folder != self.top and folder not in self._in_marketplace
        if not (root := self._root_at(os.path.dirname(folder) if is_no_plugin else folder)):
            return False
        if root not in self._listed:
            typed = {path for listed in self._lists_of(root) for path in listed}
            real = {self._source.real(path) for path in typed if is_within(path, self.top)}
            lists_a_skill = any(is_skill(path, self._source) for path in real)
            self._listed[root] = typed | real if lists_a_skill else set()
        listed = self._listed[root]
        return bool(listed) and all(
            listed.isdisjoint(_upward(it)) for it in (folder, self._source.real(folder))
        )

    def _root_at(self, start: str) -> str | None:
        if start not in self._roots:
            inside = (folder for folder in _upward(start) if is_within(folder, self.top))
            self._roots[start] = next(filter(self._lists_of, inside), None)
        return self._roots[start]

    def _lists_of(self, folder: str) -> list[list[str]]:
        """The `skills` of each manifest that describes the folder."""
        if folder not in self._lists:
            paths = (os.path.join(folder, name) for name in MANIFESTS)
            own = [
                _skills_of(self._read(path), folder) for path in paths if self._source.kind(path) == "file"
            ]
            self._lists[folder] = own + self._in_marketplace.get(folder, [])
        return self._lists[folder]

    def _read(self, path: str) -> dict[str, Any]:
        if self._source.kind(path) != "file":
            return {}
        try:
            return _mapping(json.loads(decode(self._source.read_bytes(path), path)))
        except (SkillgenError, ValueError, RecursionError) as error:
            shown = os.path.join(self._spelled, os.path.relpath(path, self.top))
            cause = "not valid JSON, so any list of skills in it is not followed"
            self.warnings.append(Problem(shown, getattr(error, "lineno", None), cause))
            return {}


def may_hold_manifest(entries: Iterable[Entry]) -> bool:
    """`entries` are those of one folder."""
    return any(entry.name.lower() in _FIRST_NAMES for entry in entries)


def _upward(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_path(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and not is_too_long(value)


def _skills_of(manifest: dict[str, Any], folder: str) -> list[str]:
    paths = (it for it in _list(manifest.get("skills")) if _is_path(it) and it.isprintable())
    return [os.path.normpath(os.path.join(folder, path.removesuffix("SKILL.md"))) for path in paths]


class Copies(NamedTuple):
    """The paths of one skill in its source."""

    main: str
    others: tuple[str, ...] = ()
    builds: tuple[tuple[str, str], ...] = ()
    """The name of each target that takes another than `main`, and the path that it takes."""


def sort_out(paths: Sequence[str], targets: Sequence[Target], shunned: Collection[str] = ()) -> list[Copies]:
    """`paths` are of skills with one id. More than one result is a clash. No copy in `shunned` is taken."""
    usable = [path for path in paths if path not in shunned] or list(paths)
    agents = {path: _agent_of(path) for path in usable}
    are_builds = len(set(agents.values()) - {""}) > 1
    builds = {path: agent for path, agent in agents.items() if agent and (are_builds or _is_hidden(path))}
    plain = [path for path in usable if path not in builds]
    published = [path for path in plain if path.startswith("skills/")]
    mains = published or [path for path in plain if not _is_hidden(path)] or plain
    if len(mains) > 1 and "." in mains:
        mains.remove(".")  # The copy in a folder of its own has just the skill's files.
    for_targets: dict[str, str] = {}
    if not mains or (are_builds and not published and len(mains) == 1):
        by_agent = {builds[path]: path for path in sorted(builds, key=_depth, reverse=True)}
        mains = mains or [by_agent.get(_SHARED) or by_agent.get("claude") or min(builds, key=_depth)]
        for target in targets:
            own = (by_agent[name] for name in _build_names(target) if name in by_agent)
            for_targets[target.name] = next(own, mains[0])
        mains = list(for_targets.values())[:1] or mains
    other_builds = tuple((name, path) for name, path in for_targets.items() if path != mains[0])
    first = Copies(mains[0], tuple(path for path in paths if path not in mains), other_builds)
    return [first, *map(Copies, mains[1:])]


def _build_names(target: Target) -> list[str]:
    """The agents whose builds suit a target, best first."""
    own = _canonical(target.name)
    by_folder = _canonical(target.folder.partition("/")[0].lstrip("."))
    if own == "claude":
        return [own]
    return [by_folder, _SHARED, own] if target.also_for else [own, by_folder, _SHARED]


def _agent_of(path: str) -> str:
    """Whose build a path looks like: `.cursor/skills/a` and `dist/cursor/a` are both Cursor's."""
    above = path.split("/")[:-1]
    for name, below in reversed(list(zip(above, [*above[1:], ""], strict=True)) if above else []):
        bare = name.lstrip(".").removesuffix("-plugin")
        if (name.startswith(".") and below == "skills") or bare in TARGETS or bare in _OTHER_NAMES:
            return _canonical(bare)
    return ""


def _canonical(agent: str) -> str:
    return _OTHER_NAMES.get(agent, agent)


def _is_hidden(path: str) -> bool:
    return any(name.startswith(".") for name in path.split("/")[:-1])


def _depth(path: str) -> tuple[int, str]:
    return path.count("/"), path


class OnOffer(NamedTuple):
    candidate: Candidate
    copies: Copies


def pack_below(folder: str) -> str | None:
    """The folder of the one pack that lies below a local folder with no `pack.yaml`."""
    if DISK.kind(os.path.join(folder, PACK_FILE)) != "nothing":
        return None
    packs: list[str] = []
    list(find_skills(folder, Report(), os.path.realpath(folder), below_root=True, packs=packs))
    return only_pack(packs, folder, DISK)


def only_pack(packs: Sequence[str], top: str, source: Source) -> str | None:
    """`packs` are the folders below `top` that have a `pack.yaml`, which other tools use as a name too."""
    found = [it for it in packs if not is_sample(path_in(it, top)) and _looks_like_a_pack(it, source)]
    return found[0] if len(found) == 1 else None


def is_sample(path: str) -> bool:
    return not _SAMPLES.isdisjoint(path.lower().split("/"))


def _looks_like_a_pack(folder: str, source: Source) -> bool:
    if any(source.kind(os.path.join(folder, part)) == "folder" for part in ("skills", "overlays", "edits")):
        return True
    path = os.path.join(folder, PACK_FILE)
    return not source.is_link(path) and b"extends:" in source.read_bytes(path)


def path_in(path: str, top: str) -> str:
    """For a file or a folder whose path was built from `top`."""
    return path[len(top) :].replace(os.sep, "/").strip("/") or "."


def path_in_pack(pack: Pack, draft: Draft) -> str:
    """The path of a skill's folder from its pack's."""
    return path_in(os.path.dirname(draft.path), pack.location.folder)


def is_internal(fields: Mapping[str, Any]) -> bool:
    metadata = fields.get("metadata")
    return isinstance(metadata, dict) and bool(as_flag(metadata.get("internal")))


def on_offer(
    heads: Mapping[str, Draft],
    paths: Sequence[str],
    plugins: Plugins,
    targets: Sequence[Target],
    shunned: set[str],
) -> list[OnOffer]:
    """`heads` are the skills that were read, by path; `paths` are those of all that were found."""
    has_skills_folder = any(path.startswith("skills/") for path in paths)
    samples = {path for path in paths if _is_among_samples(path, plugins, has_skills_folder)}
    if len(samples) == len(paths):
        samples = set()
    published = {path for path in paths if path not in samples and not _is_hidden(path)}
    # A repository that keeps skills in a skills folder, or is one itself, has said what it is for.
    is_publisher = any(path == "." or _is_in_skills(path) for path in published)
    published_names = {path.rpartition("/")[2] for path in published}
    has_shelf = any(map(_is_in_skills, published))
    ids = {draft.id for draft in heads.values()}
    by_id: dict[str, list[str]] = {}
    for path, draft in heads.items():
        # One agent's build may have a name of its own, in a folder that is named after the skill.
        folder = path.rpartition("/")[2]
        is_build = path.startswith(".") and folder != draft.id and folder in ids
        by_id.setdefault(folder if is_build else draft.id, []).append(path)

    unlisted = set(filter(plugins.leave_out, heads)) if len(paths) > 1 else set()

    def why_held_back(path: str, same_id: Sequence[str]) -> str:
        if is_internal(heads[path].head.values):
            return INTERNAL
        if has_skills_folder and _is_translation(path, plugins):
            return TRANSLATION
        if path in samples:
            return SAMPLE
        if has_shelf and not _is_in_skills(path) and _is_bare_page(heads[path]) and not plugins.lists(path):
            return GUIDE
        is_private = (_IN_AGENT_FOLDER.match(it) and not plugins.publishes(it) for it in same_id)
        if is_publisher and all(is_private) and path.rpartition("/")[2] not in published_names:
            return UPKEEP
        if path not in unlisted:
            return ""
        # A manifest names one agent's build, and so stands for the others too.
        is_listed = any(it not in unlisted and it not in samples for it in same_id)
        return "" if is_listed and path.startswith(".") else UNLISTED

    offers = []
    for skill_id, same_id in by_id.items():
        by_reason: dict[str, list[str]] = {}
        for path in same_id:
            by_reason.setdefault(why_held_back(path, same_id), []).append(path)
        for reason, group in by_reason.items():
            for copies in sort_out(group, targets, shunned) if len(group) > 1 else [Copies(group[0])]:
                offers.append(OnOffer(Candidate(skill_id, (copies.main, *copies.others), reason), copies))
    return offers


def _is_in_skills(path: str) -> bool:
    return "skills" in path.split("/")[:-1]


def _is_bare_page(draft: Draft) -> bool:
    return not (draft.head.opening or draft.templated or draft.errors)


def _is_translation(path: str, plugins: Plugins) -> bool:
    """Such as docs/fr/skills/a. A plugin, or a category below skills/, may have any name."""
    above = path.split("/")[:-1]
    for depth, folder in enumerate(above[: above.index("skills")] if "skills" in above else above):
        if _LANGUAGE.fullmatch(folder.lower()):
            return not plugins.is_root(os.path.join(plugins.top, *above[: depth + 1]))
    return False


def _is_among_samples(path: str, plugins: Plugins, has_skills_folder: bool) -> bool:
    """A skill, a plugin or a category below skills/ may itself be called "docs"."""
    *above, name = path.lower().split("/")
    if not above:
        return has_skills_folder and name in _SAMPLES
    for depth, folder in enumerate(above):
        if folder in TEST_FOLDERS or folder in ("example", "examples"):
            return True
        is_topic = "skills" in above[:depth]
        if folder in (*_SAMPLES, *_DOCS) and not is_topic:
            return not plugins.is_root(os.path.join(plugins.top, *path.split("/")[: depth + 1]))
    return False


def held_back_note(held_back: Sequence[Candidate], copies: int) -> str:
    """One line that counts what is not on offer; empty if all is."""
    parts = []
    for reason in dict.fromkeys(it.held_back for it in held_back):
        names = [it.id for it in held_back if it.held_back == reason]
        parts.append(f"{len(names)} {reason} ({first_few(names)})")
    if copies:
        parts.append(f"{copies} further {'copy' if copies == 1 else 'copies'}")
    return f"left out: {'; '.join(parts)}" if parts else ""
