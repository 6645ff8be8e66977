"""Fetches one commit with the system's git, so that the user's own logins work.

Nothing is checked out. Files are read from the object store, where no attribute, filter, line-ending
setting, hook or submodule has a say.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from urllib.parse import unquote, urlsplit

from skillgen.errors import Report, SkillgenError, fault
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES, MIB
from skillgen.sources.spec import STALL_SECONDS, Source
from skillgen.sources.unpack import Kind, Listing, Member, too_large, too_many, unpack

# A git hook that runs skillgen passes on these, which point at the user's own repository.
_OF_ANOTHER_REPOSITORY = re.compile(
    "GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH"
    "|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|DEFAULT_HASH)"
)
_KINDS: dict[bytes, Kind] = {b"100755": "executable", b"120000": "link"}
_LFS_POINTER = b"version https://git-lfs."
_NEEDS_HISTORY = re.compile("remote ref|not our ref|unadvertised object|shallow")


def unpack_commit(
    source: Source, pinned: str, scratch: str, folder: str, report: Report
) -> tuple[str, Listing]:
    """The commit `pinned`, or else the one that the source's ref names now, and its files in `folder`."""
    git = _Git(source, os.path.join(scratch, "repository"))
    git.output("init", "--bare", "--template=")
    commit = _fetch(git, pinned)
    listed = git.output("ls-tree", "-r", "-z", "-l", commit).split(b"\0")[:-1]
    if len(listed) > ARCHIVE_ENTRIES:
        raise too_many(source.key)
    with git.start("cat-file", "--batch", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        return commit, unpack(_entries(listed, reader, source, report), folder, source.key)


class _Git:
    def __init__(self, source: Source, repository: str) -> None:
        self.source, self.repository = source, repository
        self.log = f"{repository}.log"
        self.can_prompt = bool(sys.stdin and sys.stdin.isatty())

    def start(
        self, *arguments: str, stdin: int = subprocess.DEVNULL, stdout: int = subprocess.DEVNULL
    ) -> "subprocess.Popen[bytes]":
        settings = (
            *(f"core.hooksPath={os.devnull}", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1"),
            *("protocol.ext.allow=never", "http.lowSpeedLimit=32", f"http.lowSpeedTime={STALL_SECONDS}"),
            *(() if self.source.on_this_machine else ("protocol.http.allow=never",)),
        )
        options = [word for setting in settings for word in ("-c", setting)]
        env = {
            name: value for name, value in os.environ.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(name)
        }
        env |= {"GIT_DIR": self.repository, "LC_ALL": "C"}
        if not self.can_prompt:
            env["GIT_TERMINAL_PROMPT"] = "0"
        with open(self.log, "wb") as log:
            try:
                command = ["git", "--no-replace-objects", *options, *arguments]
                return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=log, env=env)
            except OSError as error:
                cause = f"cannot run git: {error.strerror}"
                raise fault(self.source.key, None, cause, "install git, or use an archive") from None

    def output(self, *arguments: str) -> bytes:
        with self.start(*arguments, stdout=subprocess.PIPE) as process:
            assert process.stdout
            # A small repository can list one tree inside itself many times over.
            if len(output := process.stdout.read(128 * MIB)) == 128 * MIB:
                raise too_large(self.source.key)
        if process.returncode:
            raise self.failure()
        return output

    def fetch(self, *arguments: str) -> bool:
        """Whether it worked. Gives up on a repository that stalls or outgrows the limit."""
        quiet_since, seen = time.monotonic(), 0
        options = ("--progress", "--no-tags", "--no-recurse-submodules")
        with self.start("fetch", *options, *arguments) as process:
            try:
                while True:
                    with suppress(subprocess.TimeoutExpired):
                        return process.wait(0.5) == 0
                    if (size := self._size()) > ARCHIVE_BYTES:
                        raise too_large(self.source.key)
                    # At a terminal, silence may be the user typing a password.
                    if size != seen or self.can_prompt:
                        quiet_since, seen = time.monotonic(), size
                    elif time.monotonic() - quiet_since > 2 * STALL_SECONDS:
                        raise self.stalled()
            finally:
                process.kill()

    def _size(self) -> int:
        size = os.path.getsize(self.log)
        with suppress(OSError), os.scandir(os.path.join(self.repository, "objects", "pack")) as packs:
            size += sum(pack.stat().st_size for pack in packs)
        return size

    def said(self) -> str:
        """git's complaints, without its progress and without credentials."""
        with open(self.log, encoding="utf-8", errors="replace") as log:
            lines = [line.strip() for line in log if not re.search(r"\d%|objects:|Total \d|^hint:", line)]
        text = re.sub(r"://[^/\s]*@", "://", " ".join(filter(None, lines)))
        url = urlsplit(self.source.address)
        if secret := url.password or (url.scheme != "ssh" and url.username):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return text[:600]

    def stalled(self) -> SkillgenError:
        cause = f"the server stalled for {STALL_SECONDS} seconds"
        return fault(self.source.key, None, cause, "check the network, then run again")

    def failure(self) -> SkillgenError:
        if "too slow" in (said := self.said()):
            return self.stalled()
        fix = "check the address, and that `git ls-remote` can read it with your login"
        return fault(self.source.key, None, f"git cannot fetch it: {said}", fix)


def _fetch(git: _Git, pinned: str) -> str:
    source = git.source
    wanted = pinned or source.ref or "HEAD"
    if git.fetch("--depth=1", "--", source.address, wanted):
        wanted = "FETCH_HEAD"
    elif not _NEEDS_HISTORY.search(git.said()):
        raise git.failure()
    elif re.fullmatch("[0-9a-fA-F]{7,40}", wanted):
        # A short commit id, or a server that hands out only the tips of its refs.
        if not git.fetch("--", source.address, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"):
            raise git.failure()
    elif "shallow" in git.said() and git.fetch("--", source.address, wanted):
        wanted = "FETCH_HEAD"
    else:
        raise _not_found(source, pinned)
    try:
        commit = git.output("rev-parse", "--verify", f"{wanted}^{{commit}}").decode().strip()
    except SkillgenError:
        raise _not_found(source, pinned) from None
    if pinned not in ("", commit):
        raise _not_found(source, pinned)
    return commit


def _not_found(source: Source, pinned: str) -> SkillgenError:
    if pinned:
        cause = f"the pinned commit {pinned[:12]} is no longer in the repository"
        return fault(source.key, None, cause, "run `skillgen update` to pin what is there now")
    cause = f'the repository has no branch, tag or commit "{source.ref or "HEAD"}"'
    return fault(source.key, None, cause, 'after the "@", write one that `git ls-remote` lists')


def _entries(
    listed: list[bytes], reader: "subprocess.Popen[bytes]", source: Source, report: Report
) -> Iterator[Member]:
    def warn(name: str, cause: str) -> None:
        if f"{name}/".startswith(f"{source.subdirectory}/".lstrip("/")):
            report.warn(
                f"{source.key}/{name}", None, cause, "if a skill needs it, use an archive of the pack"
            )

    def chunks(blob: bytes, name: str, size: int) -> Iterator[bytes]:
        assert reader.stdin
        assert reader.stdout
        reader.stdin.write(blob + b"\n")
        reader.stdin.flush()
        reader.stdout.readline()
        for start in range(0, size, MIB):
            if len(chunk := reader.stdout.read(min(MIB, size - start))) < min(MIB, size - start):
                raise fault(source.key, None, f'git stopped while reading "{name}"', "run again")
            if not start and chunk.startswith(_LFS_POINTER):
                warn(name, "this is a Git LFS pointer, and the file behind it is not fetched")
            yield chunk
        reader.stdout.read(1)

    for line in listed:
        details, _, path = line.partition(b"\t")
        (mode, kind, blob, size), name = details.split(), os.fsdecode(path)
        if kind == b"blob":
            yield Member(name, _KINDS.get(mode, "file"), int(size), partial(chunks, blob, name, int(size)))
        else:
            warn(name, "left out: submodules are not fetched")
