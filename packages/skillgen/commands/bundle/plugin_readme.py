"""The README of a plugin whose author has written none."""

import re
import shlex
from collections.abc import Sequence

from skillgen.commands.bundle.about import About
from skillgen.files.tree import File
from skillgen.run import Built

_INSTALL = """\
## Install

{note}| With | Run |
|---|---|
| Claude Code | `claude plugin marketplace add {source}`, then `claude plugin install {name}@{name}` |
| Codex | `codex plugin marketplace add {source}`, then `codex plugin add {name}@{name}` |
| Gemini CLI | `gemini extensions install {source}` |
| `npx skills` | `npx skills add {source}` |
| GitHub CLI | `gh skill install {source} --all` |
| skillgen | `skillgen add {skillgen_source}` |
"""


def install_section(name: str, repository: str) -> str:
    source = shlex.quote(repository) if repository else "URL"
    note = "" if repository else "`URL` is the https address of this repository.\n\n"
    return _INSTALL.format(note=note, name=name, source=source, skillgen_source=f"git+{source}")


def plugin_readme(about: About, skills: Sequence[Built]) -> File:
    rows = "".join(f"| `{it.skill.id}` | {_as_text(it.description)} |\n" for it in skills)
    sections = [
        f"# {about.name}\n",
        f"{_as_text(about.description)}\n",
        install_section(about.name, about.repository),
        f"## Skills\n\n| Skill | Description |\n|---|---|\n{rows}",
    ]
    return File("\n".join(sections).encode())


def _as_text(text: str) -> str:
    """On one line, with nothing that Markdown would take for markup."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^([0-9]*)([-+#.)])(?=[ #+-]|$)", r"\1\\\2", escaped)
