"""The one rule for which characters a model reads and a person does not see."""

import re
from collections.abc import Iterator
from itertools import groupby

# Unicode's property Default_Ignorable_Code_Point.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_ASCII = bytes(range(128))
# These choose how an emoji is drawn. One often stays behind its emoji, as in a link to a heading.
_EMOJI_STYLE = re.compile("[\ufe0e\ufe0f]{1,2}")
# Emoji, Persian and other scripts need these between letters of their own.
_JOINERS = re.compile("\ufe0f?[\u061c\u180b-\u180f\u200c-\u200f\ufe00-\ufe0d\U000e0100-\U000e01ef]")
# The tag characters are an invisible copy of ASCII, in which whole sentences can be hidden.
_TAGS = range(0xE0020, 0xE007F)
_TAG_OFFSET = 0xE0000
_FLAGS = {
    "\U0001f3f4" + "".join(chr(_TAG_OFFSET + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
}


def may_have_invisible(data: bytes) -> bool:
    """Most files are nearly all ASCII, which is far quicker to drop than to search."""
    return bool(_INVISIBLE.search(data.translate(None, _ASCII).decode(errors="replace")))


def invisible_runs(text: str) -> Iterator[re.Match[str]]:
    """Each run of such characters, but for those that an emoji, a script or a flag needs."""
    for match in _INVISIBLE.finditer(text):
        start, end = match.span()
        before = text[max(start - 1, 0) : start]
        is_joiner = _JOINERS.fullmatch(match[0]) and not (before + text[end : end + 1]).isascii()
        if not (is_joiner or _EMOJI_STYLE.fullmatch(match[0]) or before + match[0] in _FLAGS):
            yield match


def label(run: str) -> str:
    """Such as `U+200B`, or `hidden text: hi` for tag characters."""
    labels = []
    for is_tag, codes in groupby(map(ord, run), _TAGS.__contains__):
        if is_tag:
            labels.append("hidden text: " + "".join(chr(code - _TAG_OFFSET) for code in codes))
        else:
            labels += (f"U+{code:04X}" for code in codes)
    return " ".join(labels)


def spelled_out(text: str) -> str:
    """Each run's label takes its place, in angle brackets."""
    parts, position = [], 0
    for run in invisible_runs(text):
        parts += [text[position : run.start()], f"<{label(run[0])}>"]
        position = run.end()
    return "".join([*parts, text[position:]])
