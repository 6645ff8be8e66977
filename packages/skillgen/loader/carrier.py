"""Makes one skill work away from its source: carries in what it refers to, and repairs the references."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import cached_property

from attrs import evolve, frozen

from skillgen.errors import Problem, Report
from skillgen.files.tree import File
from skillgen.files.walk import is_within
from skillgen.limits import MIB, TEXT_BYTES
from skillgen.loader.drafts import unportable_files
from skillgen.loader.references import PLUGIN_ROOT, Reference, references
from skillgen.loader.surroundings import Sibling, Surroundings
from skillgen.markdown.frontmatter import split
from skillgen.model.names import is_id
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE

CARRIED = "_source"
"""The folder of a skill that holds its carried files, laid out as in the source."""
FURTHER_FILES, FURTHER_BYTES = 500, 10 * MIB
"""How much is carried that only carried files refer to. A README can lead to a whole repository."""

_SCRIPT = re.compile(r"\.(?:py|[cm]?[jt]s|(?:ba|z)?sh|rb|ps1)\Z")
_MAY_LEAVE = re.compile(rb"\.\./|\]\(/|" + PLUGIN_ROOT.encode())
# Outside a link, such a name more likely means the file of the user's own project.
_IN_ANY_PROJECT = re.compile(r"(?i)(?:readme|agents|claude|changelog)\.md|(?:package|tsconfig)\.json|\.env.*")
_LOOKS_UPWARD = re.compile(rf"""\.\.[/"']|\.parent\.parent|\.parents\[|dirname.*dirname|{PLUGIN_ROOT}""")
_FOLDER_NAME = re.compile(r"""(?<=["'/`])[A-Za-z_][\w-]{1,40}+(?=["'/])""")
_NEVER_NEEDED = frozenset(["skills", "test", "tests", "docs", "evals"])
_IN_CLAUDE = "${CLAUDE_SKILL_DIR}"


@frozen
class _Text:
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
        self.folder = os.path.realpath(os.path.dirname(draft.path))
        self.is_root = self.folder == around.bounds.pack
        self.old_ids = {os.path.basename(self.folder), draft.head.values.get("name")} if is_renamed else set()
        self.files = dict(draft.resources)
        self.originals: list[File] = []
        self.page, self.page_for_claude = draft.body, draft.body
        self.in_head: dict[str, str] = {}
        self._waiting = list(self._own_texts())
        self._carried: set[str] = set()
        self._unpicked: dict[Sibling, None] = {}
        self._further_files = self._further_bytes = 0
        self._plugin: str | None = None
        self._scripts: list[str] = []

    def steps(self) -> Iterator[list[str]]:
        """Yields the paths that must be on disk before it can go on."""
        if not self.draft.templated:
            yield from self._find_plugin()
        while self._waiting:
            texts, self._waiting = [(it, self._references(it)) for it in self._waiting], []
            targets = {
                path: None
                for text, found in texts
                for reference in found
                for path, _ in self._meanings(text, reference)
                if not is_within(self.folder, path)
            }
            yield [*targets, *(page for path in targets for page in self.around.skill_files_above(path))]
            self._scripts = []
            for text, found in texts:
                with self.report.collecting():
                    self._repair(text, found)
            yield from self._carry_what_scripts_need(self._scripts)

    def result(self, for_claude: bool) -> Draft:
        draft, report = self.draft, self.report
        head, body = str(draft.head), self.page_for_claude if for_claude else self.page
        if self.in_head:
            head = self._repaired_head()
        has_news = self.originals or report.errors or report.warnings or self._unpicked
        if not has_news and (head, body) == (str(draft.head), draft.body):
            return draft
        faults = unportable_files(self.files, os.path.dirname(draft.path)) if self._carried else []
        return evolve(
            draft,
            head=split(head + body, draft.path).head if self.in_head else draft.head,
            source=(head + body).encode(),
            resources=dict(sorted(self.files.items())),
            errors=tuple(dict.fromkeys([*report.errors, *faults])),
            warnings=tuple(dict.fromkeys([*draft.warnings, *report.warnings, *self._about_unpicked()])),
        )

    def _own_texts(self) -> Iterator[_Text]:
        folder = os.path.dirname(self.draft.path)
        for name, file in {SKILL_FILE: File(self.page.encode()), **self.files}.items():
            if not _is_text(name, file):
                continue
            data, path = file.read(), file.stored_at or self.draft.path
            is_linked = os.path.islink(path)
            if self.is_root or self.old_ids or is_linked or _MAY_LEAVE.search(data):
                typed = os.path.dirname(os.path.abspath(os.path.join(folder, name)))
                pack = os.path.abspath(self.around.pack.location.folder)
                folders = (
                    os.path.dirname(os.path.realpath(path)),
                    self.around.bounds.pack + typed[len(pack) :],
                )
                yield _Text(name, data.decode(errors="surrogateescape"), tuple(dict.fromkeys(folders)))

    def _references(self, text: _Text) -> list[Reference]:
        found = references(text.text, text.name.endswith(".md"), self.is_root and not text.is_carried)
        return [it for it in found if it.kind != "plugin" or self._plugin]

    def _find_plugin(self) -> Iterator[list[str]]:
        """A skill that teaches plugins shows many paths that its own plugin lacks, and is left alone."""
        texts = [self.draft.head.text, *(it.text for it in self._waiting if it.name.endswith(".md"))]
        texts = [text for text in texts if PLUGIN_ROOT in text]
        found = [it for text in texts for it in references(text, True) if it.kind == "plugin"]
        if not found:
            return
        yield self.around.manifests_above(self.folder)
        root = self.around.plugin_root(self.folder)
        paths = {os.path.normpath(os.path.join(root, it.path)) for it in found if it.path} - {root}
        # One that keeps the bare root in a variable names the folders that it wants from there.
        names = set(_FOLDER_NAME.findall("\n".join(texts))) if any(not it.path for it in found) else set()
        folders = [os.path.join(root, name) for name in sorted(names - _NEVER_NEEDED)]
        yield [path for path in (*paths, *folders) if not is_within(self.folder, path)]
        if sum(map(os.path.exists, paths)) * 2 < len(paths):
            return
        folders = [it for it in folders if os.path.isdir(it) and not is_within(self.folder, it)]
        if not (folders or paths):
            return
        self._plugin, self._scripts = root, []
        with self.report.collecting():
            for folder in folders:
                self._carry(folder, True)
            head = _Text(SKILL_FILE, self.draft.head.text, (self.folder,))
            for it in references(head.text, True):
                if it.kind == "plugin" and (place := self._place(head, it)):
                    self.in_head[it.path] = place[0]
        yield from self._carry_what_scripts_need(self._scripts)

    def _meanings(self, text: _Text, reference: Reference) -> Iterator[tuple[str, str]]:
        """Each path of the source that it may mean, with the folder of the skill that it then starts from."""
        own_folder, starts = posixpath.dirname(text.name), []
        if reference.kind == "plugin":
            starts.append((self._plugin or "", ""))
        elif reference.path.startswith("/"):
            starts.append((self.around.top, own_folder))
        elif not reference.is_from_skill:
            starts += [(folder, own_folder) for folder in text.folders]
        if reference.kind in ("mention", "downward") and not text.is_carried:
            starts.append((self.folder, ""))
        for folder, start in starts:
            path = os.path.normpath(os.path.join(folder, reference.path.lstrip("/")))
            if self.around.holds(path):
                yield path, start

    def _place(self, text: _Text, reference: Reference) -> tuple[str, str] | None:
        """Where what it refers to will be, from the skill's folder, and the folder that it starts from."""
        if reference.kind != "plugin" and not text.is_carried and not reference.path.startswith("/"):
            start = "" if reference.is_from_skill else posixpath.dirname(text.name)
            if self._has(posixpath.normpath(posixpath.join(start, reference.path))):
                return None
        for path, start in self._meanings(text, reference):
            if os.path.exists(path) and self.around.holds(real := os.path.realpath(path)):
                place = self._place_of(real, text, reference)
                return (place, start) if place else None
        return None

    def _place_of(self, path: str, text: _Text, reference: Reference) -> str | None:
        if reference.kind == "plugin" and path == self._plugin != self.folder:
            return self._name_for(path)
        if is_within(path, self.folder) and self._has(own := _relative(path, self.folder)):
            return own
        if sibling := self.around.sibling_at(path, self.folder):
            if not sibling.is_taken and reference.kind == "downward":
                return None
            if not (sibling.is_taken or text.is_carried or self.draft.templated):
                self._unpicked[sibling] = None
            inner = _relative(path, sibling.folder)
            return inner if sibling.id == self.draft.id else posixpath.normpath(f"../{sibling.id}/{inner}")
        if self.draft.templated or reference.kind == "downward" or is_within(self.folder, path):
            return None
        if reference.kind == "mention" and (
            os.path.isdir(path) or _IN_ANY_PROJECT.fullmatch(os.path.basename(path))
        ):
            return None
        self._carry(path, text.is_carried)
        return name if self._has(name := self._name_for(path)) else None

    def _has(self, name: str) -> bool:
        if name in (".", SKILL_FILE) or name in self.files:
            return True
        return not name.startswith("../") and any(it.startswith(f"{name}/") for it in self.files)

    def _name_for(self, path: str) -> str:
        if self.is_root and is_within(path, self.folder):
            return _relative(path, self.folder)
        return posixpath.normpath(f"{self._carried_folder}/{self.around.name_of(path)}")

    @cached_property
    def _carried_folder(self) -> str:
        name = CARRIED
        while any(f"{it}/".startswith(f"{name}/") for it in self.draft.resources):
            name += "_"
        return name

    def _carry(self, path: str, is_further: bool) -> None:
        """`is_further` is for what the skill does not refer to itself."""
        if path in self._carried:
            return
        found = Report()
        files = self.around.files_at(path, found)
        files = {it: file for it, file in files.items() if self._name_for(it) not in self.files}
        self.report.warnings += found.warnings
        if is_further:
            count = self._further_files + len(files)
            size = self._further_bytes + sum(file.size for file in files.values())
            if count > FURTHER_FILES or size > FURTHER_BYTES or found.errors:
                cause = "some files that it reaches only through other shared files are not carried"
                self.report.warn(self.draft.path, None, cause, "if it needs one, copy that into an overlay")
                return
            self._further_files, self._further_bytes = count, size
        self.report.errors += found.errors
        self._carried.add(path)
        for real, file in files.items():
            self.files[name := self._name_for(real)] = file
            self.originals.append(file)
            if _is_text(name, file):
                text = file.read().decode(errors="surrogateescape")
                self._waiting.append(_Text(name, text, (os.path.dirname(real),), True))
                if _SCRIPT.search(name):
                    self._scripts.append(real)

    def _carry_what_scripts_need(self, scripts: list[str]) -> Iterator[list[str]]:
        """A script imports what lies beside it, and may name folders beside its own."""
        wanted: dict[str, None] = {}
        for script in scripts:
            folder = os.path.dirname(script)
            text = self.files[self._name_for(script)].read().decode(errors="replace")
            if not is_within(self.folder, folder):
                wanted[folder] = None
            if _LOOKS_UPWARD.search(text):
                names = sorted(set(_FOLDER_NAME.findall(text)) - _NEVER_NEEDED)
                wanted |= dict.fromkeys(os.path.join(os.path.dirname(folder), name) for name in names)
        paths = [it for it in wanted if self.around.holds(it) and not is_within(self.folder, it)]
        if paths:
            yield paths
        for path in filter(os.path.isdir, paths):
            with self.report.collecting():
                self._carry(path, True)

    def _repair(self, text: _Text, found: list[Reference]) -> None:
        plain, for_claude, position = [], [], 0
        for reference in found:
            if not (place := self._place(text, reference)):
                continue
            new = posixpath.relpath(f"/{self.draft.id}/{place[0]}", f"/{self.draft.id}/{place[1]}")
            if reference.kind != "plugin" and new == posixpath.normpath(reference.path):
                continue
            if _SCRIPT.search(text.name) and not new.startswith("."):
                new = f"./{new}"
            before, position = text.text[position : reference.start], reference.end
            new = reference.spelled(new)
            plain += [before, new]
            # Claude Code fills this in, but only in SKILL.md. Other agents start paths at the skill.
            in_claude = _IN_CLAUDE if new == "." else f"{_IN_CLAUDE}/{new}"
            for_claude += [before, in_claude if reference.kind == "plugin" else new]
        repaired = self._with_new_id("".join([*plain, text.text[position:]]))
        if text.name == SKILL_FILE:
            self.page = repaired
            self.page_for_claude = self._with_new_id("".join([*for_claude, text.text[position:]]))
        elif repaired != text.text:
            self.originals.append(old := self.files[text.name])
            self.files[text.name] = File(repaired.encode(errors="surrogateescape"), old.executable)

    def _with_new_id(self, text: str) -> str:
        """A skill may spell out where it is installed, as in `.claude/skills/ID/scripts`."""
        for old in self.old_ids:
            if isinstance(old, str):
                text = re.sub(rf"(\.[\w-]+/skills/){re.escape(old)}(?=/)", rf"\g<1>{self.draft.id}", text)
        return text

    def _repaired_head(self) -> str:
        """In a skill's hooks, Claude Code gives the plugin's variable the skill's own folder."""
        head, pieces, position = self.draft.head, [], 0
        for reference in references(head.text, True):
            spans = head.values.spans.items()
            key = next((key for key, (_, start, end) in spans if start <= reference.start < end), None)
            variable = {"allowed-tools": _IN_CLAUDE, "hooks": f"${{{PLUGIN_ROOT}}}"}.get(key or "")
            if variable and reference.kind == "plugin" and reference.path in self.in_head:
                new = reference.spelled(posixpath.normpath(f"{variable}/{self.in_head[reference.path]}"))
                # A quote or a line break in a folder's name must not become YAML.
                if re.fullmatch(r"[\w${}./@+-]+", new):
                    pieces += [head.text[position : reference.start], new]
                    position = reference.end
        return "".join([head.opening, *pieces, head.text[position:], head.closing])

    def _about_unpicked(self) -> list[Problem]:
        if not self._unpicked:
            return []
        around, source = self.around, self.around.pack.location.spec
        names = [it.id if is_id(it.id) else around.name_of(it.folder) for it in self._unpicked]
        if not all(is_within(it.folder, around.bounds.pack) for it in self._unpicked):
            source = source.partition("#")[0]
        cause = f"it links to {'a skill' if len(names) == 1 else 'skills'} that the project does not get"
        command = shlex.join(["skillgen", "add", source, *(it for name in names for it in ("--skill", name))])
        return [Problem(self.draft.path, None, f"{cause}: {', '.join(names)}", f"run `{command}`")]


def _is_text(name: str, file: File) -> bool:
    return file.size <= TEXT_BYTES and (name.endswith(".md") or bool(_SCRIPT.search(name)))


def _relative(path: str, folder: str) -> str:
    return os.path.relpath(path, folder).replace(os.sep, "/")
