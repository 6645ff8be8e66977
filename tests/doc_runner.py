"""Runs a Markdown page as its reader would: `run_page("docs/walkthrough.md", here)`.

- A fenced block after a paragraph that ends in a path and a colon (Save `a/b.yaml`:) is written there.
- In a `console` block, each `$ ` line runs in bash; `> ` lines right after it go on with it. `cd` and
  `export` carry over. It must exit with 0, or with N if it ends in the comment `# exits with N`.
- The lines below a command, if any, must be its whole output, stdout and stderr together. `...` stands for
  any text within a line, or, on a line of its own, for any number of lines.
- `<!-- run: COMMAND -->` runs a command that the reader does not see.
- `<!-- not run -->` skips the next block.
"""

import os
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.trees import ROOT

_GIT = {
    "GIT_ALLOW_PROTOCOL": "file:http",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Reader" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "reader@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class ShownFile(NamedTuple):
    path: str
    text: str


class Command(NamedTuple):
    line: int
    text: str
    output: str = ""


def steps(page):
    """The files and commands of a page's text, in order."""
    lead_in, skip = "", False
    for token in MarkdownIt("commonmark").parse(page):
        if token.type == "inline":
            lead_in = token.content
        elif token.type == "html_block":
            skip = token.content.strip() == "<!-- not run -->"
            if hidden := re.fullmatch(r"(?s)<!-- run:(.*)-->\s*", token.content):
                yield Command(token.map[0] + 1, hidden[1].strip())
        elif token.type == "fence":
            path = re.search(r"`([^\s`]*[./][^\s`]*)`:\Z", lead_in)
            if token.info == "console" and not skip:
                yield from _commands(token.content, token.map[0] + 2)
            elif path and not skip:
                yield ShownFile(path[1], token.content)
            lead_in, skip = "", False


def _commands(block, first_line):
    for found in re.finditer(r"(?m)^\$ (.*\n(?:>(?: .*)?\n)*)((?:(?!\$ ).*\n)*)", block):
        line = first_line + block.count("\n", 0, found.start())
        yield Command(line, re.sub(r"\n> ?", "\n", found[1]).rstrip("\n"), found[2])


def matches(shown, actual):
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in _lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in _lines(actual))))


def _lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


def run_page(page, folder, env=None):
    """`page` is a path from the checkout's root. Returns the folder that its last command ended in."""
    found = list(steps((ROOT / page).read_text(encoding="utf-8")))
    assert any(isinstance(step, Command) for step in found), f"{page} has no command to run"
    with tempfile.TemporaryDirectory() as scratch:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "XDG_", "CLAUDE_"))}
        path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        env = {**inherited, **_GIT, "HOME": scratch, "PATH": path, "DOC_STATE": scratch, **(env or {})}
        Path(scratch, "exports").touch()
        for step in found:
            if isinstance(step, ShownFile):
                (file := Path(folder, step.path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(step.text.encode())
            else:
                _run(step, page, folder, env)
                folder = Path(scratch, "cwd").read_text().rstrip("\n")
    return Path(folder)


def _run(command, page, folder, env):
    keep_state = 'pwd > "$DOC_STATE/cwd"; export -p > "$DOC_STATE/exports"'
    script = f". \"$DOC_STATE/exports\"; trap '{keep_state}' EXIT; set -o pipefail\n{command.text}"
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    said = re.search(r"# exits with (\d+)\Z", command.text)
    place = f"{page}:{command.line}: $ {command.text}\n"
    assert done.returncode == int(said[1] if said else 0), (
        f"{place}exited with {done.returncode}:\n{done.stdout}"
    )
    if command.output.strip():
        assert matches(command.output, done.stdout), (
            f"{place}shows:\n{command.output}but prints:\n{done.stdout}"
        )
