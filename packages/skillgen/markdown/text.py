"""What can be told of Markdown text without a parser, which is slow to import."""

import re

OPENING_TITLE = re.compile(r"\n*+# +(\S.*)")


def trimmed(text: str) -> str:
    """Without blank lines at either end, and ending in one newline unless empty."""
    words = text.strip(" \t\n")
    if not words:
        return ""
    start = text.find(words[0])
    end = text.find("\n", start + len(words))
    return text[text.rfind("\n", 0, start) + 1 : end if end >= 0 else None] + "\n"
