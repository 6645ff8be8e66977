"""Runs the system's git in a scratch repository, so that the user's own logins work."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from threading import Thread
from urllib.parse import unquote, urlsplit

from attrs import frozen

from skillgen.errors import SkillgenError, fault
from skillgen.files.git import Stream, start_git
from skillgen.limits import ARCHIVE_BYTES, MIB
from skillgen.sources.spec import STALL_SECONDS, SourceSpec
from skillgen.sources.unpack import too_large

REMOTE = "skillgen"
"""The source's name in the scratch repository. It is set for each command, so no login is written down."""


class Git:
    def __init__(self, source: SourceSpec, scratch: str, algorithm: str = "sha1") -> None:
        self.source, self.algorithm = source, algorithm
        self.repository = tempfile.mkdtemp(dir=scratch)
        self.log, self.answer = f"{self.repository}.log", f"{self.repository}.answer"
        self.can_prompt = bool(sys.stdin and sys.stdin.isatty())
        self.output("init", "--bare", "--template=")

    def start(
        self,
        *arguments: str,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        more_settings: tuple[str, ...] = (),
    ) -> "subprocess.Popen[bytes]":
        settings = (
            *(f"core.hooksPath={os.devnull}", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1"),
            *("protocol.ext.allow=never", "http.lowSpeedLimit=32", f"http.lowSpeedTime={STALL_SECONDS}"),
            *(() if self.source.on_this_machine else ("protocol.http.allow=never",)),
            *more_settings,
        )
        options = [word for setting in settings for word in ("-c", setting)]
        variables = {"GIT_DIR": self.repository, "GIT_DEFAULT_HASH": self.algorithm}
        if not self.can_prompt:
            variables["GIT_TERMINAL_PROMPT"] = "0"
        with open(self.log, "wb") as log:
            try:
                return start_git(
                    ["--no-replace-objects", *options, *arguments], stdin, stdout, log, variables
                )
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

    def fetch(self, *arguments: str, with_files: bool = True, given: str = "") -> bool:
        """A server that cannot leave the files out sends them all the same."""
        options = ["--progress", "--no-tags", "--no-recurse-submodules"]
        settings: tuple[str, ...] = ()
        if not with_files:
            options.append("--filter=blob:none")
            # Not saved in the repository, so that no other command fetches a missing file by itself.
            settings = (f"remote.{REMOTE}.promisor=true", f"remote.{REMOTE}.partialCloneFilter=blob:none")
        return self.ask_server("fetch", *options, *arguments, given=given, settings=settings)

    def ask_server(self, *arguments: str, given: str = "", settings: tuple[str, ...] = ()) -> bool:
        """Whether it worked; its output is in `answer`. Gives up if it stalls or outgrows the limit."""
        quiet_since, seen = time.monotonic(), 0
        settings += (f"remote.{REMOTE}.url={self.source.address}", "fetch.negotiationAlgorithm=noop")
        with tempfile.TemporaryFile(dir=self.repository) as stdin, open(self.answer, "wb") as stdout:
            stdin.write(given.encode())
            stdin.seek(0)
            process = self.start(*arguments, stdin=stdin, stdout=stdout, more_settings=settings)
        # `process.wait` with a timeout polls, and would notice the end up to 50 ms late.
        waiter = Thread(target=process.wait, daemon=True)
        with process:
            try:
                waiter.start()
                while True:
                    waiter.join(0.5)
                    if not waiter.is_alive():
                        return process.returncode == 0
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
        size = os.path.getsize(self.log) + os.path.getsize(self.answer)
        with suppress(OSError), os.scandir(os.path.join(self.repository, "objects", "pack")) as packs:
            size += sum(pack.stat().st_size for pack in packs)
        return size

    def said(self) -> str:
        """git's complaints, without its progress and without credentials."""
        with open(self.log, encoding="utf-8", errors="replace") as log:
            lines = [
                line.strip()
                for line in log
                if not re.search(r"\d%|objects:|Total \d|^hint:|filtering not", line)
            ]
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


def list_refs(source: SourceSpec) -> Refs:
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        git = Git(source, scratch)
        if not git.ask_server("ls-remote", REMOTE):
            raise git.failure()
        with open(git.answer, encoding="utf-8", errors="replace") as answer:
            lines = [line.rstrip("\n").partition("\t") for line in answer]
    # A tag's commit comes after the tag itself.
    return Refs({name.removesuffix("^{}"): commit for commit, _, name in lines})


def not_found(source: SourceSpec, pinned: str = "", meant: tuple[str, str] | None = None) -> SkillgenError:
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
