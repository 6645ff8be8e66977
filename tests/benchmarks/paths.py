"""Follows the paths in a skill's code, in its clone and where it was installed. Shares no code with skillgen.

A path is a word, in a code fence or a code span, that holds a slash. It counts if it led to a file in the
clone. No rewrite adds a line or a word, so a page and its original are compared word by word.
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
NOT_FOR_AGENTS = re.compile(r"(?i)(?:\A|/)(?:readme\.md|changelog\.md|(?:tests?|evals|fixtures)/)")


class Followed(NamedTuple):
    page: str
    before: str
    after: str
    kind: str
    """How it led to a file in the clone: "relative", "rooted", or "bare" for one outside all skills. Or ""."""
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
    for page in sorted(skill.rglob("*.md")):
        name = page.relative_to(skill).as_posix()
        sources = [(it, _lines(it / name)) for it in originals if os.path.isfile(it / name)]
        if not sources or NOT_FOR_AGENTS.search(name):
            continue
        lines = _lines(page)
        # Of the copies for several agents, the one that was installed.
        original, typed = max(sources, key=lambda it: (len(it[1]) == len(lines), len({*it[1]} & {*lines})))
        assert len(typed) == len(lines), page
        in_code = _code_of(typed)
        for number, (old, new) in enumerate(zip(typed, lines, strict=True)):
            if old == new and "/" not in old:
                continue
            words = list(WORD.finditer(old)), list(WORD.finditer(new))
            if len(words[0]) != len(words[1]):
                yield Followed(f"{skill.name}/{name}", old, new, "", False, new)
                continue
            for was, now in zip(*words, strict=True):
                is_code = number in in_code or old.count("`", 0, was.start()) % 2
                kind = _kind(was[0], original, name, clone) if is_code else ""
                if kind or was[0] != now[0]:
                    is_quoted = new.count('"', 0, now.start()) % 2 or new[: now.start()].endswith("'")
                    works = _leads_to_a_file(now[0], is_quoted, skill, name, landing)
                    yield Followed(f"{skill.name}/{name}", was[0], now[0], kind, works, new.strip())


def _lines(page):
    text = page.read_text(encoding="utf-8-sig", errors="replace")
    return re.sub(r"(?s)\A\s*---.*?\n---[ \t]*\n", "", text).strip().split("\n")


def _code_of(lines):
    tokens = MARKDOWN.disable("inline").parse("\n".join(lines))
    return {number for it in tokens if it.type in ("fence", "code_block") for number in range(*it.map)}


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


def _leads_to_a_file(word, is_quoted, skill, name, landing):
    """As a shell reads it in the project or, for a relative path, as the spec says: from the skill."""
    if landing.agent == "claude" and name == "SKILL.md":
        word = word.replace("${CLAUDE_SKILL_DIR}", str(skill))
    word = re.sub(r"\A\$\{?HOME\}?/", f"{landing.home}/", word.replace('"', ""))
    word = re.sub(r"\A\$PWD/", f"{landing.project}/", word)
    if not is_quoted:
        word = re.sub(r"\A~/", f"{landing.home}/", word)
    return any(os.path.isfile(start / word) for start in (landing.project, skill, (skill / name).parent))
