"""One connection to a repository, for as many requests as it takes: version 2 of git's protocol.

Each `git fetch` connects, logs in and greets anew, which is three round trips or more before it asks for
anything. Here git's own transports still do all of that, but once.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from threading import Lock
from typing import IO

from skillgen.sources.git import REMOTE, Git, Process, Refs, stop

_FLUSH, _DELIMITER = b"0000", b"0001"


class _Broken(Exception):
    """The server hung up, refused, or sent something that is not of the protocol."""


class Connection:
    """Where a request gives None or False, `git fetch` may still get it, or will say why not."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.offers: dict[str, str] = {}
        self._process: Process | None = None
        self._in_use = Lock()

    def open(self) -> bool:
        """False for a folder, an old server, or a transport that only git knows. Raises if unreachable."""
        with self._in_use:
            return self._open()

    def hang_up(self) -> None:
        """Unless it is in use. The next request connects again."""
        if self._in_use.acquire(blocking=False):
            self._close()
            self._in_use.release()

    def commit_of(self, ref: str) -> str | None:
        names = [f"ref-prefix {name}" for name in Refs.meanings(ref)]
        with self._in_use, suppress(_Broken):
            if not self._open():
                return None
            commits = {}
            for line in self._ask("ls-refs", ["peel", *names]):
                commit, _, rest = line.decode(errors="replace").rstrip("\n").partition(" ")
                name, _, peeled = rest.partition(" peeled:")
                if name in Refs.meanings(ref) and re.fullmatch("[0-9a-f]{40,64}", peeled or commit):
                    commits[name] = peeled or commit
            return Refs(commits).commit_of(ref)
        return None

    def fetch(self, objects: Iterable[str], is_commit: bool = False) -> bool:
        """Puts them in the repository: a commit with no history, and with no files if the server can."""
        with self._in_use, suppress(_Broken):
            if not self._open():
                return False
            can = self.offers["fetch"].split()
            wants = ["ofs-delta", *(f"want {it}" for it in objects)]
            if is_commit and "shallow" in can:
                wants.append("deepen 1")
            if "filter" in can:
                wants.append("filter blob:none")
            return self._store(self._ask("fetch", [*wants, "done"]))
        return False

    def _open(self) -> bool:
        if not self._process and (command := _transport(self.git)):
            self.git.traffic.take_line(self.hang_up)
            if not self.git.logging_in(lambda: self._greet(command)):
                raise self.git.failure()
        return self._process is not None

    def _greet(self, command: list[str]) -> bool:
        """Whether the server answered. The connection stays open only if it speaks this protocol."""
        is_http = command[0].startswith("remote-")
        if not (is_http or self.git.may_ask):
            # On Windows, a process cannot be cut off from the terminal.
            command = [*command[:3], "-o", "BatchMode=yes", *command[3:]]
        pipe, self.offers = subprocess.PIPE, {}
        variables = {} if is_http else {"GIT_PROTOCOL": "version=2"}
        self._process = process = self.git.reach(*command, stdin=pipe, stdout=pipe, variables=variables)
        assert process.stdout
        try:
            with self.git.watching(process):
                if is_http:
                    self._send(b"stateless-connect git-upload-pack\n")
                    if process.stdout.readline() == b"fallback\n":
                        return True
                if next(lines := self._packets(process.stdout), b"").strip() == b"version 2":
                    pairs = (line.decode(errors="replace").strip().partition("=") for line in lines)
                    self.offers = {name: value for name, _, value in pairs}
                return True
        except _Broken:
            return False
        finally:
            if {"ls-refs", "fetch"} <= self.offers.keys():
                self.git.use_algorithm(self.offers.get("object-format", "sha1"))
            else:
                self._close()

    def _ask(self, command: str, arguments: list[str]) -> Iterator[bytes]:
        head = [f"command={command}"]
        if "object-format" in self.offers:
            head.append(f"object-format={self.git.algorithm}")
        assert self._process
        assert self._process.stdout
        try:
            with self.git.watching(self._process):
                self._send(_packed(head) + _DELIMITER + _packed(arguments) + _FLUSH)
                yield from self._packets(self._process.stdout)
        except BaseException:
            self._close()
            raise

    def _store(self, answer: Iterator[bytes]) -> bool:
        """Git names each object by its content, so nothing here needs to be trusted."""
        with self.git.start("index-pack", "--stdin", stdin=subprocess.PIPE) as indexer:
            assert indexer.stdin
            has_begun = False
            try:
                for packet in answer:
                    if has_begun and packet.startswith(b"\1"):
                        indexer.stdin.write(packet[1:])
                    has_begun = has_begun or packet.rstrip() == b"packfile"
            except OSError:
                self._close()
            finally:
                with suppress(OSError):
                    indexer.stdin.close()
        return indexer.returncode == 0

    def _send(self, data: bytes) -> None:
        assert self._process
        assert self._process.stdin
        try:
            self._process.stdin.write(data)
            self._process.stdin.flush()
        except OSError:
            raise _Broken from None

    def _packets(self, stream: IO[bytes]) -> Iterator[bytes]:
        """Up to the end of one answer. Each starts with its size; sizes below 4 are marks."""
        while (head := stream.read(4)) != _FLUSH:
            if not re.fullmatch(b"[0-9a-f]{4}", head):
                raise _Broken
            if (size := int(head, 16) - 4) > 0:
                if len(packet := stream.read(size)) < size or packet.startswith((b"ERR ", b"\3")):
                    self.git.note(packet)
                    raise _Broken
                self.git.received += size
                yield packet

    def _close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                if os.name == "nt":
                    # There, stopping git does not stop its transport. The end of its input does.
                    with suppress(OSError, subprocess.TimeoutExpired):
                        assert process.stdin
                        process.stdin.close()
                        process.wait(1)
                stop(process)


def _packed(lines: list[str]) -> bytes:
    return b"".join(b"%04x%s\n" % (len(line) + 5, line) for line in map(str.encode, lines))


def _is_allowed(scheme: str, git: Git) -> bool:
    """Where any setting may forbid it, the decision is left to `git fetch`."""
    if (listed := os.environ.get("GIT_ALLOW_PROTOCOL")) is not None:
        return scheme in listed.split(":")
    words = git.about_remote("config", "--get-regexp", rf"^protocol\.({scheme}\.)?allow$").split()
    rules = dict(zip(words[::2], words[1::2], strict=False))
    return rules.get(f"protocol.{scheme}.allow", rules.get("protocol.allow", "always")) == "always"


def _transport(git: Git) -> list[str] | None:
    """The git command whose input and output lead to the server."""
    url = git.about_remote("ls-remote", "--get-url", REMOTE).strip()
    if url.startswith(("http://", "https://")):
        scheme = url.partition(":")[0]
        return [f"remote-{scheme}", REMOTE, url] if _is_allowed(scheme, git) else None
    if not (url.startswith("ssh://") or re.match(r"[^/:]{2,}:(?!//|:)", url)):
        return None
    ssh = os.environ.get("GIT_SSH_COMMAND") or git.about_remote("config", "core.sshCommand").strip()
    ssh = ssh or shlex.quote(os.environ.get("GIT_SSH", "ssh"))
    variant = os.environ.get("GIT_SSH_VARIANT") or git.about_remote("config", "ssh.variant").strip()
    if variant not in ("", "auto", "ssh"):
        return None
    if not re.match(r"""(?:\S*/|['"][^'"]*[/\\])?ssh(?:\.exe)?['"]?(?:\s|\Z)""", ssh):
        return None
    # Git is given an ssh that prints its arguments, so the address is read as git reads it.
    printer = {"GIT_SSH_COMMAND": r"printf >&2 '%s\0'", "GIT_SSH_VARIANT": "ssh"}
    git.about_remote("ls-remote", REMOTE, variables=printer)
    with open(git.log, "rb") as log:
        arguments = [os.fsdecode(word) for word in log.read().split(b"\0")[:-1]]
    # An alias runs in the shell that git would use, on Windows too.
    return ["-c", f"alias.skillgen-ssh=!{ssh}", "skillgen-ssh", *arguments] if arguments else None
