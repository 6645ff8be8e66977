"""Escapes text, so that a template prints it unchanged."""

import re

from skillgen.model.pack import TAG

_END_OF_RAW = re.compile(r"\{%(?=[-+]?\s*endraw)")
_MOST_WRAPPERS = 1000


def literal(text: str) -> str:
    """Jinja that renders to `text`. Only the tags are wrapped, so that an author can add variables around."""

    def wrap(match: re.Match[str]) -> str:
        end = match[0].rfind("}") + 1
        end = len(match[0]) if TAG.search(match[0], end) else end
        tags = _END_OF_RAW.sub("{% endraw %}{{ '{%' }}{% raw %}", match[0][:end])
        return f"{{% raw %}}{tags}{{% endraw %}}{match[0][end:]}"

    # With this many tags, one wrapper runs to the end: one for each could pass the limit on tokens.
    to_the_end = len(TAG.findall(text)) > _MOST_WRAPPERS
    return re.sub(TAG.pattern + ".*", wrap, text, flags=re.DOTALL if to_the_end else 0)
