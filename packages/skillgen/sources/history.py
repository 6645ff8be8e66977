"""Reads the earlier versions of one folder of a repository."""

import os
from collections.abc import Iterator

from skillgen.files.tree import File, Tree
from skillgen.sources.git_process import REMOTE, Git
from skillgen.sources.spec import Source

_MOST_VERSIONS = 500


class History:
    """Fetches a repository's whole history, once."""

    def __init__(self, source: Source, scratch: str) -> None:
        self.git = Git(source, scratch)
        self.blobs: dict[bytes, bytes] = {}
        if not self.git.fetch(REMOTE, source.ref or "HEAD"):
            raise self.git.failure()

    def versions(self, folder: str) -> Iterator[tuple[str, Tree]]:
        """The id and the files of each tree that the folder has held, the newest first."""
        log = (
            "log",
            f"-{_MOST_VERSIONS}",
            "--format=%H",
            "FETCH_HEAD",
            "--",
            f":(literal){folder}" if folder else ".",
        )
        for commit in self.git.output(*log).decode().split():
            # A commit that deleted the folder has no version of it.
            if files := self._files(commit, f"{folder}/" if folder else ""):
                yield self.git.output("rev-parse", f"{commit}:{folder}").decode().strip(), files

    def _files(self, commit: str, prefix: str) -> Tree:
        files = {}
        for line in self.git.output("ls-tree", "-r", "-z", commit, "--", prefix or ".").split(b"\0")[:-1]:
            details, _, path = line.partition(b"\t")
            mode, _, blob = details.split()
            if mode.startswith(b"100"):
                if blob not in self.blobs:
                    self.blobs[blob] = self.git.output("cat-file", "blob", blob.decode())
                files[os.fsdecode(path).removeprefix(prefix)] = File(self.blobs[blob], mode == b"100755")
        return files
