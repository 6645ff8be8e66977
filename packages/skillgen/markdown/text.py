"""What can be told of Markdown text without a parser, which is slow to import."""

import re

OPENING_TITLE = re.compile(r"(?>[ \t\n]*+<!--(?s:.*?)-->)*+(?:[ \t]*+\n)*+ {0,3}# +(\S.*)")
"""An H1 with nothing above it but blank lines and HTML comments. Its group is the title."""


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
