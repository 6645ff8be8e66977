"""The rules for an author's slips that `emit` accepts, though the result is not what was meant."""

import os
import posixpath
import re
from collections.abc import Iterator

from skillgen.commands.lint.rules import Hit
from skillgen.commands.new.scaffold import skill_template
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft
from skillgen.model.skill import SkillTemplate

_OTHER_SUFFIXES = (".j2", ".jinja2")
_RAW = re.compile(r"(?s)\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\{%[-+]?\s*endraw|\Z)")
_CODE_SPAN = re.compile(r"(?<!`)(`++)([^\n]+?)(?<!`)\1(?!`)")


def placeholders(draft: Draft) -> Iterator[Hit]:
    """The sentences are read off the scaffold, so that the two cannot drift apart."""
    for sentence in _SCAFFOLD_SENTENCES:
        if (at := draft.source.find(sentence)) >= 0:
            message = f'the scaffold\'s text is still here: "{sentence.decode()}"'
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


def comments_in_code(text: str, first_line: int) -> Iterator[Hit]:
    """In a code span, `{# #}` is more likely an example than a note, and it would vanish from the skill."""
    text = _RAW.sub(lambda raw: "\n" * raw[0].count("\n"), text) if "{#" in text else ""
    for number, line in enumerate(text.split("\n"), first_line):
        if "{#" in line and "`" in line:
            # A backtick inside a comment opens no span.
            line = re.sub(r"\{#.*?#\}", "{##}", line[:2000])
            if any("{#" in span[2] for span in _CODE_SPAN.finditer(line)):
                fix = "to keep it, put it between {% raw %} and {% endraw %}"
                yield Hit("comment-in-code", number, "Jinja drops this comment from the code span", fix)


_SCAFFOLD_SENTENCES = re.findall(rb"[A-Za-z][^:\n]{30,}\.", skill_template("x", None).read())
