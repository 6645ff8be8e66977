"""Asks a repository for its branches and tags."""

import tempfile

from attrs import frozen

from skillgen.errors import SkillgenError, fault
from skillgen.sources.git_process import REMOTE, Git
from skillgen.sources.spec import Source


@frozen
class Refs:
    commits: dict[str, str]
    """By full name. An annotated tag gives its commit."""

    @property
    def tags(self) -> list[str]:
        return [name.removeprefix("refs/tags/") for name in self.commits if name.startswith("refs/tags/")]

    def commit_of(self, ref: str) -> str | None:
        """As in git, a tag hides a branch of its name."""
        names = (prefix + (ref or "HEAD") for prefix in ("", "refs/", "refs/tags/", "refs/heads/"))
        return next((self.commits[name] for name in names if name in self.commits), None)

    def split(self, place: str) -> tuple[str, str] | None:
        """A ref and a folder, from the two joined by a slash."""
        ref = place
        while ref and not self.commit_of(ref):
            ref = ref.rpartition("/")[0]
        return (ref, place[len(ref) + 1 :]) if ref else None


def list_refs(source: Source) -> Refs:
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        git = Git(source, scratch)
        if not git.ask_server("ls-remote", REMOTE):
            raise git.failure()
        with open(git.answer, encoding="utf-8", errors="replace") as answer:
            lines = [line.rstrip("\n").partition("\t") for line in answer]
    # A tag's commit comes after the tag itself.
    return Refs({name.removesuffix("^{}"): commit for commit, _, name in lines})


def not_found(source: Source, pinned: str = "", meant: tuple[str, str] | None = None) -> SkillgenError:
    if pinned:
        cause = f"the pinned commit {pinned[:12]} is no longer in the repository"
        return fault(source.key, None, cause, "run `skillgen update` to pin what is there now")
    cause = f'the repository has no branch, tag or commit "{source.ref or "HEAD"}"'
    fix = 'after the "@", write one that `git ls-remote` lists'
    if meant:
        ref, folder = meant
        fix = f"write {source.key.removesuffix(source.ref)}{ref}" + (
            f"#subdirectory={folder}" if folder else ""
        )
    return fault(source.key, None, cause, fix)
