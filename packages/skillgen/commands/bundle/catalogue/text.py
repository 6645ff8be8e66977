"""An author's text as HTML that shows all of it, and does nothing else."""

import re
from html import escape
from itertools import groupby

from skillgen.commands.lint.leaks import invisible_runs

# Control characters and line separators, which a browser draws as nothing or as a space.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]+")
# Unicode's tag characters are an invisible copy of ASCII, in which whole sentences can be hidden.
_TAGS = range(0xE0020, 0xE007F)
_TAG_OFFSET = 0xE0000


def shown(text: str) -> str:
    """For the content of an element, not an attribute. A mark takes the place of each invisible run."""
    if text.isascii() and not _CONTROLS.search(text):
        return escape(text, quote=False)
    parts, position = [], 0
    for run in sorted([*invisible_runs(text), *_CONTROLS.finditer(text)], key=re.Match.span):
        if run.end() > position:
            start = max(run.start(), position)
            parts += [escape(text[position:start], quote=False), _mark(text[start : run.end()])]
            position = run.end()
    return "".join([*parts, escape(text[position:], quote=False)])


def _mark(run: str) -> str:
    labels = []
    for is_tag, codes in groupby(map(ord, run), _TAGS.__contains__):
        if is_tag:
            labels.append("hidden text: " + "".join(chr(code - _TAG_OFFSET) for code in codes))
        else:
            labels += (f"U+{code:04X}" for code in codes)
    return f'<mark title="Invisible in the file, but read by a model">{escape(" ".join(labels))}</mark>'
