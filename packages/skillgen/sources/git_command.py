"""The one place where git is started.

Git gets the user's environment, so that their logins, proxies and settings apply. It does not get the
variables that another git sets for a hook or an alias: those describe that command's repository, and would
override the one that is meant here.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from typing import IO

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
) -> "subprocess.Popen[bytes]":
    """Raises OSError if git is not installed."""
    env = {name: value for name, value in os.environ.items() if not _OF_ANOTHER_COMMAND.fullmatch(name)}
    env |= {**_ALWAYS, **(variables or {})}
    # A repository's own settings can name a program as its file monitor.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, env=env)


def run_git(folder: str, *arguments: str, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    """Runs git to its end, in the repository that holds `folder`."""
    with start_git(["-C", folder, *arguments]) as git:
        output, said = git.communicate(given)
    return subprocess.CompletedProcess(git.args, git.returncode, output, said)
