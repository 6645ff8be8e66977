"""Makes one skill work away from its source: carries in what it refers to, and repairs the references."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skillgen.discovery.offer import path_in
from skillgen.errors import Problem, Report
from skillgen.files.read import is_within
from skillgen.files.tree import File
from skillgen.links.carry import SkillFiles
from skillgen.links.find import Reference, Sibling, Surroundings, references
from skillgen.loader.drafts import unportable_files
from skillgen.loader.resources import PLUGIN_ROOT, SCRIPTS, SKILL_DIR, is_page_or_script, may_leave
from skillgen.markdown.frontmatter import split
from skillgen.model.names import is_id
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE

# Outside a link, such a name more likely means the file of the user's own project.
_IN_ANY_PROJECT = r"(?i)(?:readme|agents|claude|changelog)\.md|(?:package|tsconfig)\.json|\.env.*"
_AFTER_A_VARIABLE = rf"""[$<]\{{?(?!{PLUGIN_ROOT})\w++[}}>]?"?/([A-Za-z_][\w-]*+)"""


class _Text(NamedTuple):
    """A file of the skill in which to look for references."""

    name: str
    """Its path in the skill."""
    text: str
    folders: tuple[str, ...]
    """Where its relative paths start in the source. A file behind a symlink has two such folders."""
    is_carried: bool = False


class Carrier:
    """Run `steps` to its end, then take `result`. Of a template, only links to siblings are repaired."""

    def __init__(self, draft: Draft, around: Surroundings, is_renamed: bool) -> None:
        self.draft, self.around, self.report = draft, around, Report()
        self.folder = around.source.real(os.path.dirname(draft.path))
        self.is_root = self.folder == around.bounds.pack
        self.files = SkillFiles(draft, self.folder, around, self.report)
        self.page = self.page_for_claude = draft.body
        names = os.path.basename(self.folder), draft.head.values.get("name")
        self._old_ids = {name for name in names if is_renamed and isinstance(name, str)}
        self._in_head: dict[str, str] = {}
        self._unpicked: dict[Sibling, None] = {}
        self._plugin: str | None = None

    def steps(self) -> Iterator[Iterable[str]]:
        """Yields the paths that it will read next, so that one request gets those of all skills."""
        texts = list(self._own_texts())
        if not self.draft.templated:
            yield from self._find_plugin(texts)
            self._place_paths_in_head()
        while texts:
            found = [(text, self._references(text)) for text in texts]
            yield (it for text, its in found for reference in its for it in self._to_read(text, reference))
            for text, its in found:
                with self.report.collecting():
                    self._repair(text, its)
            yield from self.files.carry_what_scripts_need()
            texts = [
                _Text(name, _decoded(self.files.tree[name].read()), (os.path.dirname(path),), True)
                for name, path in self.files.new_texts
            ]
            self.files.new_texts.clear()

    def result(self, for_claude: bool) -> Draft:
        draft, report, tree = self.draft, self.report, self.files.tree
        head = self._with_new_id(self._repaired_head())
        text = head + (self.page_for_claude if for_claude else self.page)
        has_grown = len(tree) > len(draft.resources)
        faults = unportable_files(tree, os.path.dirname(draft.path)) if has_grown else []
        return draft._replace(
            head=split(text, draft.path).head if head != str(draft.head) else draft.head,
            source=text.encode(),
            resources=dict(sorted(tree.items())),
            errors=tuple(dict.fromkeys([*report.errors, *faults])),
            warnings=tuple(dict.fromkeys([*draft.warnings, *report.warnings, *self._about_unpicked()])),
        )

    def _own_texts(self) -> Iterator[_Text]:
        pack_folder = os.path.abspath(self.around.pack.location.folder)
        for name, file in {SKILL_FILE: File(self.page.encode()), **self.draft.resources}.items():
            if not is_page_or_script(name, file):
                continue
            data, path = file.read(), file.stored_at or self.draft.path
            if self.is_root or self._old_ids or may_leave(data, self.around.source.is_link(path)):
                as_typed = self.around.bounds.pack + os.path.abspath(path)[len(pack_folder) :]
                folders = map(os.path.dirname, (self.around.source.real(path), as_typed))
                yield _Text(name, _decoded(data), tuple(dict.fromkeys(folders)))

    def _references(self, text: _Text) -> list[Reference]:
        is_markdown = text.name.endswith(".md")
        if text.is_carried:
            found = self.around.references(text.text, is_markdown)
        else:
            found = references(text.text, is_markdown, self.is_root)
        return [it for it in found if self._needs_repair(text, it)]

    def _needs_repair(self, text: _Text, reference: Reference) -> bool:
        if reference.kind == "plugin":
            return bool(self._plugin or self._in_own_folder(reference))
        return not self._works(text, reference)

    def _in_own_folder(self, reference: Reference) -> str | None:
        """A path from the plugin's root through `skills/FOLDER`, as one from the skill's folder.

        It holds wherever the pack lies and whatever else the skill shows, so `import` writes such paths.
        """
        names, own = reference.path.split("/"), self.folder.split(os.sep)[-2:]
        if reference.kind != "plugin" or self.draft.templated or names[:2] != own:
            return None
        path = posixpath.normpath("/".join([".", *names[2:]]))
        return None if path.startswith("../..") else path

    def _works(self, text: _Text, reference: Reference) -> bool:
        """Whether it leads to one of the skill's own files as it stands."""
        start = "" if reference.is_from_skill else posixpath.dirname(text.name)
        return not text.is_carried and self.files.has(
            posixpath.normpath(posixpath.join(start, reference.path))
        )

    def _find_plugin(self, texts: list[_Text]) -> Iterator[list[str]]:
        """A skill that teaches plugins shows many paths that its own plugin lacks, and is left alone."""
        pages = [self.draft.head.text, *(it.text for it in texts if it.name.endswith(".md"))]
        pages = [page for page in pages if PLUGIN_ROOT in page]
        found = [it for page in pages for it in references(page, True) if it.kind == "plugin"]
        if not found:
            return
        yield self.around.manifests_above(self.folder)
        root = self.around.plugin_root(self.folder)
        paths = {os.path.normpath(os.path.join(root, it.path)) for it in found} - {root}
        # A skill that keeps the bare root in a variable of its own names the folders that it wants there.
        names = re.findall(_AFTER_A_VARIABLE, "\n".join(pages)) if any(not it.path for it in found) else []
        folders = [os.path.join(root, name) for name in sorted(set(names) - {"skills"})]
        folders = [it for it in folders if not is_within(self.folder, it)]
        yield [*folders, *(it for it in paths if self.around.holds(it) and not is_within(self.folder, it))]
        folders = [self.around.source.real(it) for it in folders if self.around.is_folder(it)]
        real = sum(self.around.holds(it) and self.around.exists(it) for it in paths)
        if real * 2 < len(paths) or not (folders or paths):
            return
        self._plugin = root
        with self.report.collecting():
            for folder in filter(self.around.holds, folders):
                self.files.carry(folder, True)

    def _place_paths_in_head(self) -> None:
        head = _Text(SKILL_FILE, self.draft.head.text, (self.folder,))
        with self.report.collecting():
            for it in references(head.text, True) if PLUGIN_ROOT in head.text else ():
                if it.kind == "plugin" and (place := self._place(head, it)):
                    self._in_head[it.path] = place[0]

    def _meanings(self, text: _Text, reference: Reference) -> Iterator[tuple[str, str]]:
        """Each path of the source that it may mean, with the folder of the skill that it then starts from."""
        own_folder, starts = posixpath.dirname(text.name), []
        if reference.kind == "plugin":
            starts += [(self._plugin, "")] if self._plugin else []
        elif reference.path.startswith("/"):
            starts.append((self.around.top, own_folder))
        elif not reference.is_from_skill:
            starts += [(folder, own_folder) for folder in text.folders]
        if reference.kind in ("mention", "downward") and not text.is_carried:
            starts.append((self.folder, ""))
        for folder, start in starts:
            if path := self.around.path_from(folder, reference.path):
                yield path, start

    def _to_read(self, text: _Text, reference: Reference) -> Iterator[str]:
        for path, _ in self._meanings(text, reference):
            if not self._web_address(text, reference, path):
                yield from self.around.skill_files_above(path)
                if not is_within(self.folder, path):
                    yield path

    def _web_address(self, text: _Text, reference: Reference, path: str) -> str | None:
        """For a link that is about the repository, and not something that the skill works with.

        Such a link leads to a folder above the skill, or stands in the skill's README, or leads from a shared
        page out of that page's top folder.
        """
        around = self.around
        if reference.kind != "link" or self.draft.templated or path == self.folder:
            return None
        if around.is_in_a_taken_skill(path) and not is_within(self.folder, path):
            return None
        top, own_top = (path_in(it, around.top).partition("/")[0] for it in (path, text.folders[0]))
        is_in_readme = text.name.lower() == "readme.md" and (self.is_root or not is_within(path, self.folder))
        is_about_it = is_within(self.folder, path) or is_in_readme or (text.is_carried and top != own_top)
        return around.web_address(path, reference.is_image) if is_about_it else None

    def _place(self, text: _Text, reference: Reference) -> tuple[str, str] | None:
        """Where what it refers to will be, from the skill's folder, and the folder that it starts from."""
        for path, start in self._meanings(text, reference):
            # A template's page is a SKILL.md only once it is emitted.
            if real := self.around.real_path(path, self.draft.templated):
                place = self._place_of(real, text, reference)
                return (place, start) if place else None
        return (own, "") if (own := self._in_own_folder(reference)) else None

    def _place_of(self, path: str, text: _Text, reference: Reference) -> str | None:
        files, is_template = self.files, self.draft.templated
        if reference.kind == "plugin" and path == self._plugin:
            return files.name_for(path)
        if is_within(path, self.folder) and files.has(own := files.name_for(path)):
            return own
        if sibling := self.around.sibling_at(path, self.folder):
            if not sibling.is_taken and reference.kind == "downward":
                return None
            if not (sibling.is_taken or text.is_carried or is_template):
                self._unpicked[sibling] = None
            inner = path_in(path, sibling.folder)
            return inner if sibling.id == self.draft.id else posixpath.normpath(f"../{sibling.id}/{inner}")
        if is_template or reference.kind == "downward" or is_within(self.folder, path):
            return None
        is_vague = self.around.is_folder(path) or re.fullmatch(_IN_ANY_PROJECT, os.path.basename(path))
        if reference.kind == "mention" and is_vague:
            return None
        files.carry(path, text.is_carried)
        return name if files.has(name := files.name_for(path)) else None

    def _repair(self, text: _Text, found: list[Reference]) -> None:
        plain, for_claude, position = [], [], 0
        for reference in found:
            if (new := self._repaired(text, reference)) is None:
                continue
            before, position = text.text[position : reference.start], reference.end
            plain += [before, new]
            # Claude Code fills this in, but only in SKILL.md. Other agents start such a path at the skill.
            in_claude = SKILL_DIR + new[1:] if new in (".", "./") else f"{SKILL_DIR}/{new}"
            for_claude += [before, in_claude if reference.kind == "plugin" else new]
        repaired = self._with_new_id("".join([*plain, text.text[position:]]))
        if text.name == SKILL_FILE:
            self.page = repaired
            self.page_for_claude = self._with_new_id("".join([*for_claude, text.text[position:]]))
        elif repaired != text.text:
            self.files.rewrite(text.name, repaired.encode(errors="surrogateescape"))

    def _repaired(self, text: _Text, reference: Reference) -> str | None:
        """What to write in the reference's place; None to leave it."""
        for path, _ in self._meanings(text, reference):
            if address := self._web_address(text, reference, path):
                return address
        if not (place := self._place(text, reference)):
            return None
        new = posixpath.relpath(*(f"/{self.draft.id}/{it}" for it in place))
        if reference.kind != "plugin" and new == posixpath.normpath(reference.path):
            return None
        # To a module loader, a path that starts with no dot is a package's name.
        return reference.spelled(
            f"./{new}" if text.name.endswith(SCRIPTS) and not new.startswith(".") else new
        )

    def _with_new_id(self, text: str) -> str:
        """A skill may spell out where it is installed, as in `.claude/skills/ID/scripts`."""
        for old in (it for it in self._old_ids if f"/skills/{it}" in text):
            text = re.sub(
                rf"(\.[\w-]++/skills/){re.escape(old)}(?![\w-]|\.\w)", rf"\g<1>{self.draft.id}", text
            )
        return text

    def _repaired_head(self) -> str:
        """In a skill's hooks, Claude Code gives the plugin's variable the skill's own folder."""
        head, pieces, position = self.draft.head, [], 0
        for reference in references(head.text, True) if self._in_head else ():
            spans = head.values.spans.items()
            key = next((key for key, (_, start, end) in spans if start <= reference.start < end), None)
            variable = {"allowed-tools": SKILL_DIR, "hooks": f"${{{PLUGIN_ROOT}}}"}.get(key or "")
            if variable and reference.kind == "plugin" and reference.path in self._in_head:
                new = reference.spelled(f"{variable}/{self._in_head[reference.path]}".removesuffix("/."))
                # A quote or a line break in a folder's name must not become YAML.
                if re.fullmatch(r"[\w${}./@+-]+", new):
                    pieces += [head.text[position : reference.start], new]
                    position = reference.end
        return "".join([head.opening, *pieces, head.text[position:], head.closing])

    def _about_unpicked(self) -> list[Problem]:
        if not self._unpicked:
            return []
        import shlex

        around, source = self.around, self.around.pack.location.spec
        names = [it.id if is_id(it.id) else path_in(it.folder, around.top) for it in self._unpicked]
        if not all(is_within(it.folder, around.bounds.pack) for it in self._unpicked):
            source = source.partition("#")[0]
        cause = f"it links to {'a skill' if len(names) == 1 else 'skills'} that the project does not get"
        command = shlex.join(["skillgen", "add", source, *(it for name in names for it in ("--skill", name))])
        return [Problem(self.draft.path, None, f"{cause}: {', '.join(names)}", f"run `{command}`")]


def _decoded(data: bytes) -> str:
    """Bytes that are not UTF-8 come back as they were when the text is encoded again."""
    return data.decode(errors="surrogateescape")
