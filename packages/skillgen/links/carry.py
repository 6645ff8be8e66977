"""The files of one skill, as files from elsewhere in its source join them."""

import os
import posixpath
import re
from collections.abc import Iterator

from attrs import evolve

from skillgen.discovery.offer import path_in
from skillgen.errors import Report
from skillgen.files.read import is_within, with_folders
from skillgen.files.tree import File
from skillgen.limits import MIB
from skillgen.links.find import Surroundings
from skillgen.loader.resources import PLUGIN_ROOT, SCRIPTS, is_page_or_script, resource_conflicts
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE

CARRIED = "_source"
"""The folder of a skill that holds its carried files, laid out as in the source."""
FURTHER_FILES, FURTHER_BYTES = 500, 10 * MIB
"""How much is carried that the skill does not name itself. A README can lead to a whole repository."""

_LOOKS_UPWARD = rf"""\.\.[/"']|\.parent\.parent|\.parents\[|dirname.*dirname|{PLUGIN_ROOT}"""
_FOLDER_NAME = r"""(?<=["'/`])[A-Za-z_][\w-]{1,40}+(?=["'/])"""
_NEVER_NEEDED = frozenset(["skills", "src", "test", "tests", "docs", "evals"])


class SkillFiles:
    """`folder` is the skill's real path."""

    def __init__(self, draft: Draft, folder: str, around: Surroundings, report: Report) -> None:
        self.draft, self.folder, self.around, self.report = draft, folder, around, report
        self.tree = dict(draft.resources)
        self.originals: list[File] = []
        """Those that were carried or rewritten, as they are on disk."""
        self.new_texts: list[tuple[str, str]] = []
        """The name and the real path of each carried page and script, until the caller takes them."""
        self._scripts: list[str] = []
        self._carried: set[str] = set()
        self._further_files = self._further_bytes = 0
        self._names = with_folders([SKILL_FILE, *self.tree])
        self._top = CARRIED
        while self.has(self._top):
            self._top += "_"

    def has(self, name: str) -> bool:
        return name in self._names

    def name_for(self, path: str) -> str:
        """Where a path of the source is put. What a root skill left behind goes back in its own place."""
        if is_within(path, self.folder):
            return path_in(path, self.folder)
        return posixpath.normpath(f"{self._top}/{path_in(path, self.around.top)}")

    def rewrite(self, name: str, data: bytes) -> None:
        """A file with conflict markers stays as it is, to be refused unless an overlay replaces it."""
        if resource_conflicts({name: (old := self.tree[name])}):
            return
        self.originals.append(old)
        self.tree[name] = evolve(old, data=data)

    def carry(self, path: str, is_further: bool) -> None:
        """A file or a folder. `is_further` is for what the skill does not name itself."""
        if path in self._carried or (is_further and self._further_files >= FURTHER_FILES):
            return
        self._carried.add(path)
        found = Report()
        files = self.around.files_at(path, found)
        files = {real: file for real, file in files.items() if self.name_for(real) not in self.tree}
        self.report.warnings += found.warnings
        if is_further:
            count = self._further_files + len(files)
            size = self._further_bytes + sum(file.size for file in files.values())
            if count >= FURTHER_FILES or size > FURTHER_BYTES or found.errors:
                cause = "some files that it reaches only through other shared files are not carried"
                self.report.warn(self.draft.path, None, cause, "if it needs one, copy that into an overlay")
                self._carried.remove(path)
                return
            self._further_files, self._further_bytes = count, size
        self.report.errors += found.errors
        for real, file in files.items():
            self.tree[name := self.name_for(real)] = file
            self._names |= with_folders([name])
            self.originals.append(file)
            if is_page_or_script(name, file):
                self.new_texts.append((name, real))
                if name.endswith(SCRIPTS):
                    self._scripts.append(real)

    def carry_what_scripts_need(self) -> Iterator[list[str]]:
        """A script imports what lies beside it, and may name folders beside its own.

        Yields the paths that it will read next.
        """
        wanted: dict[str, None] = {}
        scripts, self._scripts = self._scripts, []
        for script in scripts:
            folder = os.path.dirname(script)
            # Code below src/ is an application's, which a skill cites and does not run.
            if not _NEVER_NEEDED.isdisjoint(path_in(folder, self.around.top).split("/")[-2:]):
                continue
            wanted[folder] = None
            text = self.around.text_of(self.tree[self.name_for(script)])
            if re.search(_LOOKS_UPWARD, text):
                wanted |= dict.fromkeys(_folders_named_in(text, os.path.dirname(folder)))
        paths = [it for it in wanted if self.around.holds(it) and not is_within(self.folder, it)]
        if paths:
            yield paths
        for path in paths:
            if self.around.is_folder(path) and self.around.holds(real := self.around.source.real(path)):
                with self.report.collecting():
                    self.carry(real, True)


def _folders_named_in(text: str, above: str) -> list[str]:
    """The paths in `above` of all that the text spells like a folder. Few of them exist."""
    return [os.path.join(above, name) for name in sorted(set(re.findall(_FOLDER_NAME, text)) - _NEVER_NEEDED)]
