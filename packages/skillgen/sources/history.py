"""Reads the earlier versions of one folder of a repository."""

from collections.abc import Iterator

from skillgen.files.tree import File, Tree
from skillgen.sources.git import list_tree
from skillgen.sources.git_process import REMOTE, Git
from skillgen.sources.spec import Source

_MOST_VERSIONS = 500


class History:
    """Fetches a repository's whole history, once."""

    def __init__(self, source: Source, scratch: str) -> None:
        self.git = Git(source, scratch)
        self.blobs: dict[str, bytes] = {}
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
        for path, (kind, blob) in list_tree(self.git, commit, prefix or ".").items():
            if kind in ("file", "executable"):
                if blob not in self.blobs:
                    self.blobs[blob] = self.git.output("cat-file", "blob", blob)
                files[path.removeprefix(prefix)] = File(self.blobs[blob], kind == "executable")
        return files
