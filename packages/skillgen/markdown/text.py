"""What can be told of Markdown text without a parser, which is slow to import.

The rules are CommonMark's, lists and quotes included, except that HTML is ordinary text. Skills often put a
fence straight after a tag such as <example>, where CommonMark would see more HTML and no fence.
"""

import re
from bisect import bisect_left

OPENING_TITLE = re.compile(r"(?>[ \t\n]*+<!--(?s:.*?)-->)*+(?:[ \t]*+\n)*+ {0,3}# +(\S.*)")
"""An H1 with nothing above it but blank lines and HTML comments. Its group is the title."""

_QUOTE = 0
"""Among the containers around a line, a quote. Any other number is a list item with that indentation."""
_DEEPEST = 100
# The patterns are compiled on first use, since most runs need none.
_BLOCK_START = (
    r" {0,3}(?:(?P<fence>`{3,}+(?!.*`)|~{3,}+)"
    r"|(?P<heading_or_rule>#{1,6}(?: |$)|(?P<dash>[-*_])(?: *+(?P=dash)){2,}+$)"
    r"|(?P<quote>> ?)"
    r"|(?P<item>(?:[-*+]|(?P<number>[0-9]{1,9})[.)])(?: {1,4}(?! )| |$)))"
)
_UNDERLINE = r" {0,3}(?:=++|-++)$"
# Below a blank line, a line at the margin is outside every list, quote and paragraph above it.
_UP_TO_FRESH_START = r"(?s).*\n\r?\n(?=[^ \t\r\n])"


def split_title(body: str) -> tuple[str, str] | None:
    """The opening title, and the body without it. Comments above the title stay in the body."""
    if not (title := OPENING_TITLE.match(body)):
        return None
    comments = body[: title.start(1)].rstrip(" ").removesuffix("#")
    parts = (trimmed(comments), trimmed(body[title.end() :]))
    return title[1].rstrip(), "\n".join(filter(None, parts))


def with_title(body: str, title: str) -> str:
    """A body that opens with no title stays as it is."""
    old = OPENING_TITLE.match(body)
    return body[: old.start(1)] + title + body[old.end(1) :] if old else body


def trimmed(text: str) -> str:
    """Without blank lines at either end, and ending in one newline unless empty."""
    words = text.strip(" \t\n")
    if not words:
        return ""
    start = text.find(words[0])
    end = text.find("\n", start + len(words))
    return text[text.rfind("\n", 0, start) + 1 : end if end >= 0 else None] + "\n"


def is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".mdx", ".markdown"))


def fences(text: str) -> list[range]:
    """The characters of each fence, in whole lines. One that is left open runs past the end of the text."""
    found: list[range] = []
    blocks, top, opened_at = _Blocks(), 0, 0
    for marks in re.finditer("```|~~~", text):
        if marks.start() < top:
            continue
        # Only the lines that bear on these marks are read.
        if blocks.fence:
            top = max(top, text.rfind("\n", top, marks.start()) + 1)
        elif fresh := re.compile(_UP_TO_FRESH_START).match(text, top, marks.end()):
            blocks, top = _Blocks(), fresh.end()
        while top <= marks.start() or (blocks.fence and blocks.containers and top < len(text)):
            bottom = text.find("\n", top) + 1 or len(text)
            line = text[top:bottom].rstrip(" \t\r\n").expandtabs(4)
            depth, rest = blocks.enter(line)
            if blocks.fence and depth == len(blocks.containers):
                if _closes(blocks.fence, rest):
                    found.append(range(opened_at, bottom))
                    blocks.fence = ""
            else:
                if blocks.fence:  # It ends with the list item or the quote that holds it.
                    found.append(range(opened_at, top))
                blocks.start(depth, rest)
                opened_at = top
            top = bottom
    return [*found, range(opened_at, len(text) + 1)] if blocks.fence else found


def fence_around(found: list[range], position: int) -> range | None:
    """The very start of a fence's opening line is still outside it."""
    index = bisect_left(found, position, key=lambda fence: fence.start)
    return found[index - 1] if index and position in found[index - 1] else None


def looks_like_fence(line: str) -> bool:
    """For a line that is seen without the text around it."""
    return line.lstrip().startswith(("```", "~~~"))


def _closes(fence: str, line: str) -> bool:
    marks = line.lstrip(" ")
    return len(line) - len(marks) < 4 and marks.startswith(fence) and not marks.strip(fence[0])


class _Blocks:
    """The blocks that are open between two lines. Lines come with no tabs, and no spaces at their end."""

    def __init__(self) -> None:
        self.containers: list[int] = []
        self.fence = ""
        """The marks that opened it."""
        self.in_paragraph = False
        self.in_empty_item = False

    def enter(self, line: str) -> tuple[int, str]:
        """How many of the containers go on in this line, and the rest of the line."""
        for depth, indent in enumerate(self.containers):
            text = line.lstrip(" ")
            spaces = len(line) - len(text)
            if indent == _QUOTE:
                if spaces > 3 or not text.startswith(">"):
                    return depth, line
                line = text[1:].removeprefix(" ")
            elif spaces >= indent:
                line = line[indent:]
            elif line or (self.in_empty_item and depth == len(self.containers) - 1):
                return depth, line
        return len(self.containers), line

    def start(self, depth: int, rest: str) -> None:
        """Reads what `enter` left of a line that is not in a fence."""
        interrupts = self.in_paragraph and depth == len(self.containers)
        if interrupts and re.match(_UNDERLINE, rest):
            self.in_paragraph = False
            return
        new: list[int] = []
        while (block := re.match(_BLOCK_START, rest)) and (block["quote"] or block["item"]):
            content = rest[block.end() :]
            is_weak = block["item"] and (not content or int(block["number"] or 1) != 1)
            if (is_weak and interrupts and not new) or depth + len(new) == _DEEPEST:
                block = None
                break
            new.append(_QUOTE if block["quote"] else block.end() + (not content))
            rest = content
        is_text = bool(rest) and not block
        # A paragraph's next line may leave out the quote marks and the indentation.
        if is_text and self.in_paragraph and not new:
            return
        self.containers[depth:] = new
        self.fence = (block and block["fence"]) or ""
        self.in_paragraph = is_text and not rest.startswith("    ")
        self.in_empty_item = bool(new) and new[-1] != _QUOTE and not rest


def on_one_line(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.split("\n"))))
