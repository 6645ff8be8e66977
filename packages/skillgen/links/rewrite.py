"""Looks up each path of one skill in its source, and carries in what the skill refers to.

What is rewritten here is the same for every target. `spell` does the rest.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from skillgen.discovery.offer import path_in
from skillgen.errors import Remark, Report
from skillgen.files.read import is_within
from skillgen.files.tree import File, Stored
from skillgen.links.carry import SkillFiles
from skillgen.links.find import Reference, Sibling, Surroundings, in_plugin, references, text_of
from skillgen.links.position import Page
from skillgen.links.spell import Rooted, replaced, rooted_paths
from skillgen.loader.drafts import unportable_files
from skillgen.loader.resources import (
    IN_PLUGIN,
    PLUGIN_ROOT,
    SCRIPTS,
    SKILL_DIR,
    is_page,
    is_page_or_script,
    may_leave,
)
from skillgen.markdown.frontmatter import split
from skillgen.model.names import is_id
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE

# Outside a link, such a name more likely means the file of the user's own project.
_IN_ANY_PROJECT = r"(?i)(?:readme|agents|claude|changelog)\.md|(?:package|tsconfig)\.json|\.env.*"


class _Text(NamedTuple):
    """A file of the skill in which to look for references."""

    name: str
    """Its path in the skill."""
    text: str
    folders: tuple[str, ...]
    """Where its relative paths start in the source. A file behind a symlink has two such folders."""
    is_carried: bool = False

    @property
    def is_readme(self) -> bool:
        return posixpath.basename(self.name).lower().startswith("readme.")


class Carrier:
    """Run `steps` to its end, then take `result`. Of a template, only links to siblings are repaired."""

    def __init__(self, draft: Draft, around: Surroundings, is_renamed: bool) -> None:
        self.draft, self.around, self.report = draft, around, Report()
        self.folder = around.source.real(os.path.dirname(draft.path))
        self.is_root = self.folder == around.bounds.pack
        self.roots = around.roots_above(self.folder)
        self.files = SkillFiles(draft, self.folder, around, self.report)
        self.head, self.page = str(draft.head), draft.body
        self.places: dict[tuple[str, str], str] = {}
        names = os.path.basename(self.folder), draft.head.values.get("name")
        self._old_ids = {name for name in names if is_renamed and isinstance(name, str)}
        self._unpicked: dict[Sibling, None] = {}
        self._plugin: str | None = None
        self._may_carry = not draft.templated

    def steps(self, with_links: bool) -> Iterator[Iterable[str]]:
        """Yields the paths that it will read next, so that one request gets those of all skills."""
        if with_links:
            yield from self._carry_and_repair()
        pages = [
            (name, text_of(it)) for name, it in self.files.tree.items() if it.in_memory and is_page(name)
        ]
        found = [
            (name, it, path)
            for name, page in [(SKILL_FILE, self.head + self.page), *pages]
            for it, _ in rooted_paths(page, partial(self._in_source, name))
            if (path := self._in_source(name, it))
        ]
        yield (it for _, _, path in found for it in self.around.skill_files_above(path))
        for name, it, path in found:
            self._note_place(name, it, path)

    def result(self) -> Draft:
        draft, report, tree = self.draft, self.report, self.files.tree
        text = self.head + self.page
        has_grown = len(tree) > len(draft.resources)
        faults = unportable_files(tree, os.path.dirname(draft.path)) if has_grown else []
        return draft._replace(
            head=split(text, draft.path).head if self.head != str(draft.head) else draft.head,
            source=text.encode(),
            resources=dict(sorted(tree.items())),
            paths=self.places,
            is_rewritten=bool(self.files.originals) or text != str(draft.head) + draft.body,
            errors=tuple(dict.fromkeys([*report.errors, *faults])),
            warnings=tuple(dict.fromkeys([*draft.warnings, *report.warnings, *self._about_unpicked()])),
        )

    def _in_source(self, name: str, found: Rooted) -> str | None:
        """What a path from a root or from an agent's folder leads to. None if it works from its page."""
        around, typed = self.around, found.path
        if found.agent:
            skill_name, _, inner = typed.partition("/")
            starts, typed = around.folders_named(skill_name, self.folder), inner
        elif found.has_variable or ".." in typed or self._has(name, typed) or self._has(SKILL_FILE, typed):
            return None
        else:
            starts = self.roots
        paths = (around.path_from(start, typed) for start in starts)
        return next(filter(None, (it and around.real_path(it, False) for it in paths)), None)

    def _note_place(self, name: str, found: Rooted, path: str) -> None:
        """Such a path may as well mean the user's project, so it counts only if it leads into a skill."""
        if is_within(path, self.folder) and self.files.has(inner := path_in(path, self.folder)):
            skill_id = self.draft.id
        elif not (sibling := self.around.sibling_at(path, self.folder)):
            return
        elif sibling.is_taken:
            skill_id, inner = sibling.id, path_in(path, sibling.folder)
        else:
            if name == SKILL_FILE and path != sibling.folder:
                self._unpicked[sibling] = None
            return
        ending = "/" if found.typed.endswith("/") else ""
        self.places[name, found.typed] = posixpath.normpath(f"{skill_id}/{inner}") + ending

    def _carry_and_repair(self) -> Iterator[Iterable[str]]:
        texts = list(self._own_texts())
        if not self.draft.templated:
            yield from self._find_plugin(texts)
            with self.report.collecting():
                self._repair_head()
        self.head = self._with_new_id(self.head)
        while texts:
            found = [(text, self._references(text)) for text in texts]
            yield (it for text, its in found for reference in its for it in self._to_read(text, reference))
            for text, its in found:
                with self.report.collecting():
                    self._repair(text, its)
            yield from self.files.carry_what_scripts_need()
            texts = [
                _Text(name, self.around.text_of(self.files.tree[name]), (os.path.dirname(path),), True)
                for name, path in self.files.new_texts
            ]
            self.files.new_texts.clear()

    def _own_texts(self) -> Iterator[_Text]:
        pack_folder = os.path.abspath(self.around.pack.location.folder)
        for name, file in {SKILL_FILE: File(self.page.encode()), **self.draft.resources}.items():
            if not is_page_or_script(name, file):
                continue
            path = file.stored_at or self.draft.path
            if self.is_root or self._old_ids or self._may_leave(file):
                as_typed = self.around.bounds.pack + os.path.abspath(path)[len(pack_folder) :]
                folders = map(os.path.dirname, (self.around.source.real(path), as_typed))
                yield _Text(name, text_of(file), tuple(dict.fromkeys(folders)))

    def _may_leave(self, file: File) -> bool:
        """The loader has looked at each stored file, so most need not be read again."""
        if isinstance(file.data, Stored):
            return file.data.may_leave
        return may_leave(file.data, self.around.source.is_link(self.draft.path))

    def _references(self, text: _Text) -> list[Reference]:
        """Less those that lead to one of the skill's own files as they stand."""
        find = self.around.references if text.is_carried else references
        return [
            it
            for it in find(text.text, text.name.endswith(".md"))
            if it.kind == "plugin" or not self._has(SKILL_FILE if it.is_from_skill else text.name, it.path)
        ]

    def _has(self, page: str, path: str) -> bool:
        return self.files.has(posixpath.normpath(posixpath.join(page, "..", path)))

    def _find_plugin(self, texts: list[_Text]) -> Iterator[list[str]]:
        """A skill that teaches plugins shows many paths that its own plugin lacks, and is left alone."""
        pages = [self.head, *(it.text for it in texts if is_page(it.name))]
        found = {it.path for page in pages for it in in_plugin(Page(page))}
        if not found:
            return
        around = self.around
        yield around.manifests_above(self.folder)
        root = around.plugin_root(self.folder)
        paths = {os.path.normpath(os.path.join(root, it)) for it in found} - {root}
        if 2 * sum(around.holds(it) and around.exists(it) for it in paths) < len(paths):
            return
        if root != self.folder and any(_takes_root(self.page, it) for it in in_plugin(Page(self.page))):
            self._may_carry = False
            cause = f"it needs its whole plugin, since it works in ${{{PLUGIN_ROOT}}} itself"
            fix = f"install the plugin with your agent's own command, and exclude {self.draft.id}"
            self.report.warnings += (
                [] if around.lands_in_plugin else [Remark(self.draft.path, None, cause, fix)]
            )
        elif paths or root == self.folder:
            self._plugin = root
            yield [it for it in paths if around.holds(it) and not is_within(self.folder, it)]

    def _meanings(self, text: _Text, reference: Reference) -> Iterator[tuple[str, str]]:
        """Each path of the source that it may mean, with the folder of the skill that it then starts from."""
        own_folder, starts = posixpath.dirname(text.name), []
        if reference.kind == "plugin":
            # What lies beside the plugin is another plugin, which may or may not be installed.
            starts += [(self._plugin, "")] if self._plugin and not reference.path.startswith("../") else []
        elif reference.path.startswith("/"):
            # With no file's suffix, it is the route of a web site, as in a template of one.
            starts += [(self.around.top, own_folder)] if posixpath.splitext(reference.path)[1] else []
        elif not reference.is_from_skill:
            starts += [(folder, own_folder) for folder in text.folders]
        # A page's path may also start at its skill. A script's does so only if it says so.
        may_start_at_skill = reference.is_from_skill or text.name.endswith(".md")
        if reference.kind == "mention" and may_start_at_skill and not text.is_carried:
            starts.append((self.folder, ""))
        for folder, start in starts:
            if path := self.around.path_from(folder, reference.path):
                yield path, start

    def _to_read(self, text: _Text, reference: Reference) -> Iterator[str]:
        for path, _ in self._meanings(text, reference):
            if not self._web_address(text, reference, path):
                yield from self.around.skill_files_above(path)
                if self._may_carry and not (text.is_readme or is_within(self.folder, path)):
                    yield path

    def _web_address(self, text: _Text, reference: Reference, path: str) -> str | None:
        """For a link that is about the repository, and not something that the skill works with.

        Such a link leads to a folder above the skill, or stands in a README, or leads from a shared page out
        of that page's top folder.
        """
        around = self.around
        if reference.kind != "link" or self.draft.templated or path == self.folder:
            return None
        if around.is_in_a_taken_skill(path) and not is_within(self.folder, path):
            return None
        top, own_top = (path_in(it, around.top).partition("/")[0] for it in (path, text.folders[0]))
        is_in_readme = text.is_readme and (self.is_root or not is_within(path, self.folder))
        is_about_it = is_within(self.folder, path) or is_in_readme or (text.is_carried and top != own_top)
        return around.web_address(path, reference.is_image) if is_about_it or not self._may_carry else None

    def _place(self, text: _Text, reference: Reference) -> tuple[str, str] | None:
        """Where what it refers to will be, from the skill's folder, and the folder that it starts from."""
        for path, start in self._meanings(text, reference):
            # A template's page is a SKILL.md only once it is emitted.
            if real := self.around.real_path(path, self.draft.templated):
                place = self._place_of(real, text, reference)
                return (place, start) if place else None
        return None

    def _place_of(self, path: str, text: _Text, reference: Reference) -> str | None:
        files = self.files
        if is_within(path, self.folder) and files.has(own := files.name_for(path)):
            return own
        if sibling := self.around.sibling_at(path, self.folder):
            if not (sibling.is_taken or text.is_carried or text.is_readme or self.draft.templated):
                self._unpicked[sibling] = None
            inner = path_in(path, sibling.folder)
            return inner if sibling.id == self.draft.id else posixpath.normpath(f"../{sibling.id}/{inner}")
        is_vague = self.around.is_folder(path) or re.fullmatch(_IN_ANY_PROJECT, os.path.basename(path))
        if is_within(self.folder, path) or (reference.kind == "mention" and is_vague):
            return None
        if self._may_carry and not text.is_readme:
            files.carry(path, text.is_carried)
        return name if files.has(name := files.name_for(path)) else None

    def _repair(self, text: _Text, found: list[Reference]) -> None:
        changes = ((it.start, it.end, new) for it in found if (new := self._repaired(text, it)) is not None)
        repaired = replaced(text.text, changes)
        if text.name == SKILL_FILE:
            self.page = self._with_new_id(repaired)
        elif (repaired := self._with_new_id(repaired)) != text.text:
            self.files.rewrite(text.name, repaired.encode(errors="surrogateescape"))

    def _repaired(self, text: _Text, reference: Reference, variable: str = SKILL_DIR) -> str | None:
        """What to write in the reference's place; None to leave it. `variable` is the skill's folder."""
        for path, _ in self._meanings(text, reference):
            if address := self._web_address(text, reference, path):
                return address
        is_from_plugin = reference.kind == "plugin"
        if is_from_plugin and (not is_page(text.name) or self.around.is_in_new_plugin(reference.path)):
            return None
        if not (place := self._place(text, reference)) or reference.is_described:
            return None
        new = posixpath.relpath(*(f"/{self.draft.id}/{it}" for it in place))
        if is_from_plugin:
            from_root = posixpath.normpath(f"skills/{self.draft.id}/{new}")
            if self.around.lands_in_plugin and from_root == posixpath.normpath(reference.path):
                return None
            return reference.spelled(f"{variable}{reference.quote}/{new}".removesuffix("/."))
        # One that works already keeps its bytes, even if it goes out of the skill and in again.
        start = posixpath.join(self.draft.id, place[1])
        if len({posixpath.normpath(posixpath.join(start, it)) for it in (new, reference.path)}) == 1:
            return None
        # To a module loader, a path that starts with no dot is a package's name.
        return reference.spelled(
            f"./{new}" if text.name.endswith(SCRIPTS) and not new.startswith(".") else new
        )

    def _with_new_id(self, text: str) -> str:
        """A script too may spell out where its skill is installed, as in `.claude/skills/ID/scripts`."""
        for old in (it for it in self._old_ids if f"/skills/{it}" in text):
            text = re.sub(
                rf"(\.[\w-]++/skills/){re.escape(old)}(?![\w-]|\.\w)", rf"\g<1>{self.draft.id}", text
            )
        return text

    def _repair_head(self) -> None:
        """In the hooks of a skill that is in no plugin, the plugin's variable is the skill's own folder."""
        head, changes = self.draft.head, []
        text = _Text(SKILL_FILE, head.text, (self.folder,))
        in_hooks = f"{IN_PLUGIN}/{self.draft.id}" if self.around.lands_in_plugin else f"${{{PLUGIN_ROOT}}}"
        for reference in in_plugin(Page(head.text)):
            spans = head.values.spans.items()
            key = next((key for key, (_, start, end) in spans if start <= reference.start < end), None)
            if variable := {"allowed-tools": SKILL_DIR, "hooks": in_hooks}.get(key or ""):
                new = self._repaired(text, reference._replace(is_described=False), variable) or ""
                # A quote or a line break in a folder's name must not become YAML.
                if re.fullmatch(r"[\w${}./@+-]+", new.replace(reference.quote, "", 1)):
                    changes.append((reference.start, reference.end, new))
        self.head = head.opening + replaced(head.text, changes) + head.closing if changes else self.head

    def _about_unpicked(self) -> list[Remark]:
        if not self._unpicked:
            return []
        import shlex

        around, source = self.around, self.around.pack.location.spec
        names = [it.id if is_id(it.id) else path_in(it.folder, around.top) for it in self._unpicked]
        if not all(is_within(it.folder, around.bounds.pack) for it in self._unpicked):
            source = source.partition("#")[0]
        cause = f"it links to {'a skill' if len(names) == 1 else 'skills'} that the project does not get"
        command = shlex.join(["skillgen", "add", source, *(it for name in names for it in ("--skill", name))])
        return [Remark(self.draft.path, None, f"{cause}: {', '.join(names)}", f"run `{command}`")]


def _takes_root(page: str, reference: Reference) -> bool:
    """Whether a command is given the plugin's root itself, so that it may use anything below it."""
    is_root = not (reference.path or page.startswith("/", reference.end))
    is_tested = page.endswith(('-n "', '-z "', 'echo "'), 0, reference.start)
    has_default = re.search(r":-[^}]", page[reference.start : reference.end])
    return is_root and not (is_tested or has_default)
