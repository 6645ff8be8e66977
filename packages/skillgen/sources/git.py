"""Runs the system's git in a scratch repository, so that the user's own logins work."""

import atexit
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from threading import Event, Thread
from typing import TypeAlias
from urllib.parse import unquote, urlsplit

from attrs import frozen

from skillgen.errors import SkillgenError, fault
from skillgen.files.git import Stream, run_git, start_git
from skillgen.limits import ARCHIVE_BYTES, MIB
from skillgen.sources.spec import STALL_SECONDS, SourceSpec
from skillgen.sources.traffic import Traffic, traffic
from skillgen.sources.unpack import too_large

Process: TypeAlias = "subprocess.Popen[bytes]"

REMOTE = "skillgen"
"""The source's name in the scratch repository. It is set for each command, so no login is written down."""
_ASKS_NOTHING = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_WANTS_LOGIN = re.compile(
    "could not read (User|Pass)|unable to get password|Authentication failed|Permission denied"
    "|Host key verification|authentication failures"
)


class Git:
    def __init__(self, source: SourceSpec, scratch: str, algorithm: str = "sha1") -> None:
        self.source, self.traffic = source, traffic()
        self.repository = tempfile.mkdtemp(dir=scratch)
        self.log, self.answer = f"{self.repository}.log", f"{self.repository}.answer"
        self.may_ask = False
        """Whether a process that starts now may ask the user for a login."""
        self.received = 0
        """The bytes that came through a `Connection`."""
        # This is all that `git init` would have to make.
        os.makedirs(os.path.join(self.repository, "objects", "pack"))
        os.mkdir(os.path.join(self.repository, "refs"))
        self._write("HEAD", "ref: refs/heads/main\n")
        self.use_algorithm(algorithm)

    def use_algorithm(self, algorithm: str) -> None:
        """The hash that names objects. It can change only while the repository has none."""
        self.algorithm = "sha256" if algorithm == "sha256" else "sha1"
        format_1 = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
        self._write("config", f"[core]\nbare = true\n{format_1 if self.algorithm == 'sha256' else ''}")

    def _write(self, name: str, text: str) -> None:
        with open(os.path.join(self.repository, name), "wb") as file:
            file.write(text.encode())

    def start(
        self,
        *arguments: str,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        more_settings: tuple[str, ...] = (),
        variables: Mapping[str, str] | None = None,
        detached: bool = False,
    ) -> Process:
        settings = (
            *more_settings,
            *(f"core.hooksPath={os.devnull}", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1"),
            *("protocol.ext.allow=never", "http.lowSpeedLimit=32", f"http.lowSpeedTime={STALL_SECONDS}"),
            *(() if self.source.on_this_machine else ("protocol.http.allow=never",)),
        )
        options = ["--no-replace-objects", *(word for setting in settings for word in ("-c", setting))]
        variables = {"GIT_DIR": self.repository, **(variables or {})}
        # A connection that is still open writes to the log too.
        with open(self.log, "ab") as log:
            log.seek(0)
            log.truncate()
            try:
                return start_git([*options, *arguments], stdin, stdout, log, variables, detached)
            except OSError as error:
                cause = f"cannot run git: {error.strerror}"
                raise fault(self.source.key, None, cause, "install git, or use an archive") from None

    def reach(
        self,
        *arguments: str,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        settings: tuple[str, ...] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Process:
        """Starts a command that knows the remote and the user's logins. It cannot outlive the run."""
        folder, variables = self.traffic.folder, dict(variables or {})
        settings += self.traffic.settings.get(folder, partial(_included_in, folder))
        settings += (f"remote.{REMOTE}.url={self.source.address}", "fetch.negotiationAlgorithm=noop")
        if socket := self.traffic.login_socket:
            settings += (f"credential.helper=cache --socket {shlex.quote(socket)}",)
        if not self.may_ask:
            settings += ("credential.interactive=false",)
            variables |= _ASKS_NOTHING
        elif not (sys.stdin and sys.stdin.isatty()):
            variables["GIT_TERMINAL_PROMPT"] = "0"
        process = self.start(
            *arguments,
            stdin=stdin,
            stdout=stdout,
            more_settings=settings,
            variables=variables,
            detached=not self.may_ask,
        )
        self.traffic.at_end(partial(stop, process))
        return process

    def about_remote(self, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
        """The output of a command that only reads settings, whether or not it fails."""
        with self.reach(*arguments, stdout=subprocess.PIPE, variables=variables) as process:
            return os.fsdecode(process.communicate()[0])

    def logging_in(self, attempt: Callable[[], bool]) -> bool:
        """Whether the attempt works. One that fails for want of a login is made again, and may ask."""
        if (worked := attempt()) or not _WANTS_LOGIN.search(self.said()):
            return worked
        with self.traffic.terminal():
            if not (self.traffic.login_socket or os.name == "nt"):
                self.traffic.login_socket = _login_socket(self.traffic)
            self.may_ask = True
            try:
                return attempt()
            finally:
                self.may_ask = False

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
        """Whether it worked; its output is in `answer`."""

        def attempt() -> bool:
            with tempfile.TemporaryFile(dir=self.repository) as stdin, open(self.answer, "wb") as stdout:
                stdin.write(given.encode())
                stdin.seek(0)
                process = self.reach(*arguments, stdin=stdin, stdout=stdout, settings=settings)
            with self.watching(process):
                return process.wait() == 0

        return self.logging_in(attempt)

    @contextmanager
    def watching(self, process: Process) -> Iterator[None]:
        """For a wait on the server. Stops the process and raises if it stalls or outgrows the limit."""
        done, faults = Event(), list[SkillgenError]()
        # At a terminal, silence may be the user typing a password.
        is_patient = self.may_ask and sys.stdin and sys.stdin.isatty()

        def watch() -> None:
            quiet_since, seen = time.monotonic(), 0
            while not (faults or done.wait(0.5)):
                if (size := self._size()) > ARCHIVE_BYTES:
                    faults.append(too_large(self.source.key))
                elif size != seen or is_patient:
                    quiet_since, seen = time.monotonic(), size
                elif time.monotonic() - quiet_since > 2 * STALL_SECONDS:
                    faults.append(self.stalled())
            if faults:
                stop(process)

        Thread(target=watch, daemon=True).start()
        try:
            with self.traffic.showing(self.source.key):
                yield
        except BaseException:
            stop(process)
            if not faults:
                raise
        finally:
            done.set()
        if faults:
            raise faults[0]

    def _size(self) -> int:
        size = 0
        with suppress(OSError), os.scandir(os.path.join(self.repository, "objects", "pack")) as packs:
            size += sum(pack.stat().st_size for pack in packs)
            size += os.path.getsize(self.log) + os.path.getsize(self.answer)
        return max(size, self.received)

    def note(self, complaint: bytes) -> None:
        with open(self.log, "ab") as log:
            log.write(complaint.removeprefix(b"ERR ").removeprefix(b"\3") + b"\n")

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


def stop(process: Process) -> None:
    """With all that it started, if it is detached. Git passes the signal on to a transport that it runs."""
    if process.poll() is None:
        with suppress(OSError):
            if sys.platform != "win32" and os.getpgid(process.pid) == process.pid:
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.terminate()
        process.wait()


def _included_in(folder: str) -> tuple[str, ...]:
    """The files that an `includeIf` of the user's adds in the project, and so not in a scratch repository."""
    try:
        listed = run_git(folder, "config", "--list", "--show-scope", "--show-origin", "-z").stdout
    except OSError:
        return ()
    words = os.fsdecode(listed).split("\0")
    entries = zip(words[::3], words[1::3], words[2::3], strict=False)
    # The entries of a file follow the one that includes it.
    return tuple(
        f"include.path={origin.removeprefix('file:')}"
        for (scope, parent, entry), (_, origin, _) in pairwise(entries)
        if scope in ("system", "global") and entry.startswith("includeif.") and origin != parent
        if os.path.basename(origin) == os.path.basename(entry.partition("\n")[2])
    )


def _login_socket(run: Traffic) -> str:
    """Git keeps a typed login in memory until the run ends, so that it is asked for once."""
    socket = os.path.join(folder := tempfile.mkdtemp(prefix="skillgen-"), "login")

    def forget() -> None:
        if os.path.exists(socket):
            run_git(folder, "credential-cache", "--socket", socket, "exit")
        with suppress(OSError):
            os.rmdir(folder)

    atexit.register(forget)
    run.at_end(forget)
    return socket


@frozen
class Refs:
    commits: dict[str, str]
    """By full name. An annotated tag gives its commit."""

    @property
    def tags(self) -> list[str]:
        return [name.removeprefix("refs/tags/") for name in self.commits if name.startswith("refs/tags/")]

    @staticmethod
    def meanings(ref: str) -> list[str]:
        """As in git, a tag hides a branch of its name."""
        return [prefix + (ref or "HEAD") for prefix in ("", "refs/", "refs/tags/", "refs/heads/")]

    def commit_of(self, ref: str) -> str | None:
        return next((self.commits[name] for name in self.meanings(ref) if name in self.commits), None)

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
