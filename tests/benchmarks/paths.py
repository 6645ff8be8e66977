"""Follows the paths in a skill's code, in its clone and where it was installed. Shares no code with skillgen.

A path is a word, in a code fence or a code span, that holds a slash. It counts if it led to a file in the
clone. No rewrite adds a line or a word, so a file and its original are compared word by word. Every word that
differs is listed too, also in prose, scripts, READMEs and carried files, so that each rewrite can be read.
After a `cd` in its block or span, a relative path is taken to lead nowhere, in the clone and where it lands.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

MARKDOWN = MarkdownIt("commonmark")
WORD = re.compile(r"""(?:\$\{[^{}\s]*\}(?:"(?=/))?|[^\s"'`()<>|;&=,:\[\]])+""")
VARIABLE = re.compile(r'\A\$\{?(CLAUDE_SKILL_DIR|CLAUDE_PLUGIN_ROOT)(?::-[^}]*)?\}?"?/')
INSTALLED = re.compile(r"(?:(?:~|\$\{?HOME\}?|\.)/)?(?:\.[\w-]+|\$\{?CODEX_HOME[^/]*)/skills/([\w-]+)/(.+)")
NOT_FOR_AGENTS = re.compile(r"(?i)(?:\A|/)(?:readme\.md|changelog\.md|(?:tests?|evals|fixtures|_source)/)")
CD = re.compile(r"(?m)^[^#\n]*?(?<![\w-])cd +[^\s;&|]+\s")
SHELLS = {"", "sh", "bash", "zsh", "shell", "console", "powershell", "pwsh"}


class Followed(NamedTuple):
    page: str
    before: str
    after: str
    kind: str
    """How it led to a file in the clone: "relative", "rooted", or "bare" for one outside all skills. Or ""."""
    is_command: bool
    """Whether it is in a shell's fence, a fence with no language, or a code span of several words."""
    works: bool
    line: str


class Landing(NamedTuple):
    """A folder of skills, and the project and home folder of the agent that reads it."""

    agent: str
    folder: Path
    project: Path
    home: Path


def followed(skill, originals, clone, landing):
    """Each path of an installed skill that counts or was rewritten. `originals` are its folders in the clone."""
    # skillgen adds its own settings to Codex's file.
    for file in sorted(it for it in skill.rglob("*") if it.is_file() and it.name != "openai.yaml"):
        name = file.relative_to(skill).as_posix()
        page, counts = f"{skill.name}/{name}", name.endswith(".md") and not NOT_FOR_AGENTS.search(name)
        sources = [(it, it / name) for it in originals] + [(clone, clone / name.removeprefix("_source/"))]
        sources = [
            it for it in sources[: None if name.startswith("_source/") else -1] if os.path.isfile(it[1])
        ]
        if not sources or (not counts and any(it.read_bytes() == file.read_bytes() for _, it in sources)):
            continue
        lines = _lines(file)
        # Of the copies for several agents, the one that was installed.
        original, typed = max(
            ((folder, _lines(it)) for folder, it in sources),
            key=lambda it: (len(it[1]) == len(lines), len({*it[1]} & {*lines})),
        )
        assert len(typed) == len(lines), file
        blocks = _blocks_of(typed) if counts else {}
        for number, (old, new) in enumerate(zip(typed, lines, strict=True)):
            if old == new and not (counts and "/" in old):
                continue
            words = list(WORD.finditer(old)), list(WORD.finditer(new))
            if len(words[0]) != len(words[1]):
                yield Followed(page, old, new, "", False, False, new.strip())
                continue
            for was, now in zip(*words, strict=True):
                block, span = blocks.get(number), _span_around(old, was.start())
                if was[0] == now[0] and not (counts and (block or span) and "/" in was[0]):
                    continue
                above = "\n".join([*typed[block.map[0] : number], old[: was.start()]]) if block else ""
                moves = _moves_in(above or (span and old[: was.start()].rpartition("`")[2]))
                kind = _kind(was[0], original, name, clone) if counts and (block or span) else ""
                kind = "" if moves and was[0][0] not in "$~" else kind
                if kind or was[0] != now[0]:
                    is_command = block.info.strip().lower() in SHELLS if block else " " in span
                    is_quoted = new.count('"', 0, now.start()) % 2 or new[: now.start()].endswith("'")
                    works = _leads_to_a_file(now[0], is_quoted, moves, skill, name, landing)
                    yield Followed(page, was[0], now[0], kind, is_command, works, new.strip())


def _lines(file):
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    return re.sub(r"(?s)\A\s*---.*?\n---[ \t]*\n", "", text).strip().split("\n")


def _blocks_of(lines):
    """The code blocks, by the number of each of their lines."""
    tokens = MARKDOWN.disable("inline").parse("\n".join(lines))
    return {number: it for it in tokens if it.type in ("fence", "code_block") for number in range(*it.map)}


def _moves_in(code):
    """How many lines have a `cd`. One in brackets that are closed again has no effect."""
    return len(CD.findall(re.sub(r"\([^()]*\)", "X", re.sub(r"\([^()]*\)", "X", code))))


def _span_around(line, position):
    ticks = line.count("`", 0, position)
    return line.split("`")[ticks] if ticks % 2 else ""


def _kind(word, skill, name, clone):
    if "/" not in word or word.startswith("/"):
        return ""
    above = [it for it in (skill, *skill.parents) if it.is_relative_to(clone)]
    plugin = next((it for it in above if (it / ".claude-plugin").is_dir()), clone)
    if match := VARIABLE.match(word):
        start = skill if match[1] == "CLAUDE_SKILL_DIR" else plugin
        return "rooted" if os.path.isfile(start / word[match.end() :]) else ""
    if any(os.path.isfile(start / word) for start in (skill, (skill / name).parent)):
        return "relative"
    if (match := INSTALLED.fullmatch(word)) and os.path.isfile(skill.parent / match[1] / match[2]):
        return "rooted"
    for file in (start / word for start in (plugin, clone) if os.path.isfile(start / word)):
        folders = (it for it in file.parents if it.is_relative_to(clone))
        return "rooted" if any((it / "SKILL.md").is_file() for it in folders) else "bare"
    return ""


def _leads_to_a_file(word, is_quoted, moves, skill, name, landing):
    """As a shell reads it in the project or, for a relative path, as the spec says: from the skill."""
    if landing.agent == "claude" and name == "SKILL.md":
        word = word.replace("${CLAUDE_SKILL_DIR}", str(skill))
    word = re.sub(r"\A\$\{?HOME\}?/", f"{landing.home}/", word.replace('"', ""))
    if variable := {0: "$PWD/", 1: "$OLDPWD/"}.get(moves):
        word = word.replace(variable, f"{landing.project}/")
    if not is_quoted:
        word = re.sub(r"\A~/", f"{landing.home}/", word)
    if moves:
        return os.path.isabs(word) and os.path.isfile(word)
    return any(os.path.isfile(start / word) for start in (landing.project, skill, (skill / name).parent))
