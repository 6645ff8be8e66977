"""The rules that read a skill's source, so that a finding has the author's own line number.

They find the traps in how it is typed, named and placed, which `emit` accepts.
"""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

from skillgen.errors import slashed
from skillgen.files.read import decode
from skillgen.linting.rules import PLACEHOLDERS, Hit
from skillgen.markdown.frontmatter import split
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.output import Power
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import TARGETS
from skillgen.yaml.ambiguity import ambiguity
from skillgen.yaml.reader import Plain, is_null
from skillgen.yaml.writer import reads_as_text

_AGENT_FOLDERS = tuple(
    {
        f"/{it}/"
        for t in TARGETS.values()
        for it in (t.folder, t.home, ".codex/skills", ".gemini/skills")
        if it
    }
    - {"/skills/"}
)
_QUOTE = "put the whole value in double quotes"

_OTHER_SUFFIXES = (".j2", ".jinja2")

_ARGUMENT = re.compile(r"\$(?<!\\\$)[0-9](?!\w)")
_NEVER_AN_ARGUMENT = re.compile(r"\$(?<!\\\$)[0-9](?=[.,][0-9])")
_MAYBE_A_LINK = re.compile(r"\](?:\(|:)\s*+(<[^<>\n]*+|[^\s)\]]++)")
# A URL, an anchor, an absolute path, or something for the reader to fill in.
_NOT_A_FILE = re.compile(r"\A(?:[a-zA-Z][\w+.-]*:|[#/~]|www\.)|[{}<>$*\[]|\.\.\.")
_ON_LOAD = {
    "command": (
        "inline-command",
        "Claude Code runs this command when the skill loads",
        "if that is not meant, part the exclamation mark from the backticks with a space",
    ),
    "attachment": (
        "attachment",
        'Claude Code sends the file after "@" to the model when the skill loads',
        "if that is not meant, put it in backticks",
    ),
    "unclear": (
        "ambiguous-frontmatter",
        "agents read this frontmatter in different ways, so skillgen refuses the skill from a remote source",
        "quote each value, and keep it on one line",
    ),
}

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("commonmark")
_PARAGRAPH_CHARS = 20_000


def frontmatter_traps(draft: Draft, data: bytes) -> Iterator[Hit]:
    """`data` is the file before repairs."""
    if os.path.basename(draft.path) != SKILL_FILE:
        yield Hit(
            "file-name", 1, f"clients look for {SKILL_FILE}, in that case", f"rename it to {SKILL_FILE}"
        )
    if data.startswith(b"\xef\xbb\xbf"):
        yield Hit("byte-order-mark", 1, "ADK and Codex reject a byte-order mark", "save it as plain UTF-8")
    if data != draft.source:
        for line, repair in split(decode(data, draft.path), draft.path).repairs:
            if line == 1:
                message = 'no client finds frontmatter unless "---" is the first line'
                yield Hit("text-before-frontmatter", 1, message, "move that text below the frontmatter")
            elif repair.startswith("quoted"):
                key = repair.split('"')[1]
                message = f'YAML misreads "{key}": clients skip the skill, or cut the value short'
                yield Hit("unquoted-value", line, message, _QUOTE)
    values = draft.head.values
    if values.ambiguous and (odd := ambiguity(draft.head.text)):
        message = f"agents differ on {odd[1]}, so they may see different fields"
        yield Hit("ambiguous-frontmatter", odd[0] + 2, message, "write it in plainer YAML")
    for key in ("name", "description"):
        if isinstance(value := values.get(key), Plain) and not (is_null(value) or reads_as_text(value)):
            yield Hit("unquoted-value", values.line(key), f'YAML does not read "{key}" as text', _QUOTE)
    if (dashes := draft.head.text.find("---")) >= 0:
        line = draft.head.text.count("\n", 0, dashes) + 2
        message = 'Claude Code ends the frontmatter at this "---", and drops every field'
        yield Hit(
            "dashes-in-frontmatter", line, message, 'remove it, or write "\\x2d--" inside double quotes'
        )


def bad_name(draft: Draft) -> Iterator[Hit]:
    name, line = draft.head.values.get("name"), draft.head.values.line("name") or 1
    folder = os.path.basename(os.path.dirname(os.path.abspath(draft.path)))
    result = "ADK and Agent Framework refuse the skill"
    if is_null(name):
        yield Hit("bad-name", line, f"it has no name: {result}", f"add name: {draft.id} to the frontmatter")
    elif not is_id(name):
        yield Hit(
            "bad-name", line, f'"{name}" is not a valid name: {result}', f"write {draft.id}, or {ID_RULE}"
        )
    elif name != folder:
        message = f'the name "{name}" differs from the folder "{folder}": {result}'
        yield Hit("name-not-folder", line, message, "rename one of them")


def tool_list(draft: Draft) -> Iterator[Hit]:
    typed, line = draft.head.values.get("allowed-tools"), draft.head.values.line("allowed-tools")
    fix = "write one line, with spaces between the tools"
    if isinstance(typed, list):
        yield Hit("tools-as-list", line, 'ADK and Agent Framework refuse "allowed-tools" as a list', fix)
    elif isinstance(typed, str) and "," in typed and "/.claude/skills/" not in _full_path(draft):
        yield Hit("tools-with-commas", line, "Strands takes each comma for part of a tool's name", fix)


def hidden_skill(draft: Draft) -> Iterator[Hit]:
    """Only in an agent's own folder: installers flatten the categories of a repository."""
    folder = os.path.dirname(_full_path(draft))
    above = f"{os.path.dirname(folder)}/"
    if above.endswith(_AGENT_FOLDERS):
        if os.path.islink(folder):
            message = "several clients do not follow a symlinked skill folder"
            yield Hit("hidden-skill", 1, message, "put a copy of the folder here")
    elif any(it in above for it in _AGENT_FOLDERS):
        message = "several clients do not look below a category folder"
        yield Hit("hidden-skill", 1, message, "move the skill's folder up, beside the other skills")


def _full_path(draft: Draft) -> str:
    return slashed(os.path.abspath(draft.path))


def placeholders(draft: Draft) -> Iterator[Hit]:
    for sentence in PLACEHOLDERS.values():
        if (at := draft.source.find(sentence.encode())) >= 0:
            message = f'the scaffold\'s text is still here: "{sentence}"'
            yield Hit(
                "placeholder", draft.source.count(b"\n", 0, at) + 1, message, "write your own, or delete it"
            )
            return


def unrendered_files(draft: Draft, skill: SkillTemplate | None) -> Iterator[tuple[str, Hit]]:
    """Resources that are named like templates, each with its name."""
    for name in draft.resources:
        stem, suffix = posixpath.splitext(name)
        # A skill may ship templates for its own scripts to fill in. It then names them.
        if suffix not in (TEMPLATE_SUFFIX, *_OTHER_SUFFIXES) or _is_named(name, draft, skill):
            continue
        if os.path.isdir(draft.path):
            fix = f"to have it rendered, add a file {draft.id}.md{TEMPLATE_SUFFIX} to overlays/"
        elif not draft.templated:
            fix = f"to have it rendered, add {TEMPLATE_SUFFIX} to the name of {os.path.basename(draft.path)}"
        elif suffix != TEMPLATE_SUFFIX:
            fix = f"to have it rendered, name it {posixpath.basename(stem)}{TEMPLATE_SUFFIX}"
        else:
            continue
        yield name, Hit("unrendered-template", None, "it will ship unrendered", fix)


def _is_named(path: str, draft: Draft, skill: SkillTemplate | None) -> bool:
    """An overlay's file may be named by the skill that it is added to."""
    name = posixpath.basename(path)
    return name.encode() in draft.source or bool(skill and name in skill.content)


def argument_placeholders(body: str, first_line: int, takes_arguments: bool) -> Iterator[Hit]:
    if found := (_NEVER_AN_ARGUMENT if takes_arguments else _ARGUMENT).search(body):
        yield Hit(
            "argument-placeholder",
            first_line + body.count("\n", 0, found.start()),
            f"Claude Code replaces {found[0]} with an argument when the skill is given some",
            f'write \\{found[0]} wherever it is text, or add "argument-hint" if it is an argument',
        )


def on_load(powers: Iterable[Power]) -> Iterator[tuple[str, Hit]]:
    """The first of each kind in each file, with that file's path in the skill."""
    first: dict[tuple[str, str], Power] = {}
    for power in sorted(powers, key=lambda power: power.line or 0):
        if power.kind in _ON_LOAD:
            first.setdefault((power.path, power.kind), power)
    for power in first.values():
        rule, message, fix = _ON_LOAD[power.kind]
        yield power.path, Hit(rule, power.line, message, fix)


def broken_links(body: str, first_line: int, exists: Callable[[str], bool]) -> Iterator[Hit]:
    @cache
    def is_broken(target: str) -> bool:
        path = re.split("[#?]", target := unquote(target), maxsplit=1)[0]
        return ("." in path or "/" in path) and not _NOT_A_FILE.search(target) and not exists(path)

    # Parsing costs more than all other rules together, so it waits for a suspect.
    if not any(is_broken(it[1].removeprefix("<")) for it in _MAYBE_A_LINK.finditer(body)):
        return
    broken: dict[str, int] = {}
    for line, target in _links(body):
        if is_broken(target):
            broken.setdefault(unquote(target).partition("#")[0], first_line + line)
    for target, line in broken.items():
        message = f'the link to "{target}" leads nowhere'
        yield Hit("broken-link", line, message, "add the file, or correct the link")


def _links(text: str) -> Iterator[tuple[int, str]]:
    """For each link, the number of lines above it and its target."""
    environment: dict[str, Any] = {}
    for block in _BLOCKS.parse(text, environment):
        if block.type != "inline" or not block.map or "](" not in block.content:
            continue
        content, line, position = block.content[:_PARAGRAPH_CHARS], block.map[0], 0
        for token in _INLINE.parseInline(content)[0].children or ():
            if target := str(token.attrs.get("href") or token.attrs.get("src") or ""):
                found = max(content.find(unquote(target), position), position)
                line, position = line + content.count("\n", position, found), found
                yield line, target
    for label, definition in environment.get("references", {}).items():
        if not label.startswith("^"):  # A footnote.
            yield definition["map"][0], definition["href"]
