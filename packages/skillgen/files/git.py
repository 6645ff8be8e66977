"""The one place where git is started, and what it says of the user's own repository.

Git gets the user's environment, so that their logins, proxies and settings apply. It does not get the
variables that another git sets for a hook or an alias: those describe that command's repository, and would
override the one that is meant here.
"""

import os
import re
import subprocess
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import IO

from skillgen.errors import fault

Stream = int | IO[bytes]

_OF_ANOTHER_COMMAND = re.compile(
    "GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|(INTERNAL_SUPER_)?PREFIX|NAMESPACE|OBJECT_DIRECTORY"
    "|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE|NO_REPLACE_OBJECTS"
    "|REPLACE_REF_BASE|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS)"
)
# Git's messages are matched in English, and no command that only reads may reach the network.
_ALWAYS = {"LC_ALL": "C", "GIT_NO_LAZY_FETCH": "1"}


def start_git(
    arguments: Iterable[str],
    stdin: Stream = subprocess.PIPE,
    stdout: Stream = subprocess.PIPE,
    stderr: Stream = subprocess.PIPE,
    variables: Mapping[str, str] | None = None,
    detached: bool = False,
) -> "subprocess.Popen[bytes]":
    """Raises OSError if git is not installed. Once `detached`, it has no terminal, and leads a group."""
    env = {name: value for name, value in os.environ.items() if not _OF_ANOTHER_COMMAND.fullmatch(name)}
    env |= {**_ALWAYS, **(variables or {})}
    # A repository's own settings can name a program as its file monitor. A user's can add lines to a log.
    command = ["git", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", *arguments]
    return subprocess.Popen(
        command, stdin=stdin, stdout=stdout, stderr=stderr, env=env, start_new_session=detached
    )


def run_git(folder: str, *arguments: str, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    """Runs git to its end, in the repository that holds `folder`."""
    with start_git(["-C", folder, *arguments]) as git:
        output, said = git.communicate(given)
    return subprocess.CompletedProcess(git.args, git.returncode, output, said)


def ignored_by_git(paths: Iterable[str]) -> frozenset[str]:
    """Those of `paths` that git ignores, spelled as they were given. They need not exist.

    A tracked file is not ignored, nor is one outside any work tree. A symlink is ignored if it or its
    target is. git runs once for each work tree.
    """
    real_folder = cache(os.path.realpath)

    @cache
    def work_tree(folder: str) -> str | None:
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        above = os.path.dirname(folder)
        return None if above == folder else work_tree(above)

    asked: dict[str, dict[str, list[str]]] = {}
    for path in paths:
        folder, name = os.path.split(os.path.abspath(path))
        places = [os.path.join(real_folder(folder), name)]
        if os.path.islink(path):
            places.append(os.path.realpath(path))
        for place in places:
            if root := work_tree(os.path.dirname(place)):
                # The "./" keeps a leading colon from being read as pathspec magic.
                relative = "./" + place[len(root) :].lstrip(os.sep).replace(os.sep, "/")
                asked.setdefault(root, {}).setdefault(relative, []).append(path)
    return frozenset(
        path for root, names in asked.items() for name in _check_ignore(root, names) for path in names[name]
    )


def _check_ignore(root: str, names: Collection[str]) -> list[str]:
    # With its index, check-ignore goes through every tracked file for each name, which takes quadratic time.
    listing = b"".join(os.fsencode(name) + b"\0" for name in names)
    matched = _git(root, ["check-ignore", "--no-index", "-z", "--stdin"], listing)
    tracked: set[str] = set()
    for name in (
        _git(root, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]) if matched else ()
    ):
        while name and f"./{name}" not in tracked:
            tracked.add(f"./{name}")
            name = name.rpartition("/")[0]
    return [name for name in matched if name not in tracked]


def _git(root: str, arguments: list[str], listing: bytes = b"") -> list[str]:
    try:
        done = run_git(root, *arguments, given=listing)
    except OSError as error:
        cause = f"cannot run git to learn which files it ignores: {error.strerror}"
        raise fault(root, None, cause, "install git") from None
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    # 1 means that none is ignored. A stray `.git` that is no repository ignores nothing either.
    if done.returncode > 1 and "not a git repository" not in said:
        cause = f"git cannot say which files it ignores: {said}"
        raise fault(root, None, cause, "make `git status` work there, then run again")
    return [os.fsdecode(name) for name in done.stdout.split(b"\0")[:-1]]
