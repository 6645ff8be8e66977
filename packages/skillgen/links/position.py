"""Tells where in a page a path stands. A page shows many paths, and uses only those in a few positions."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from skillgen.markdown.text import fence_around, fences

_SHELLS = ("sh", "bash", "zsh", "shell", "console", "shell-session", "powershell", "pwsh", "cmd", "!")
_PLAIN = ("", "text")
_REACH = 2000
"""How much is read on either side of a path, so that time grows only with the page."""

# The patterns are compiled on first use, since few pages need them.
_INTERPRETER = r"python[\d.]*|(?:ba|z|pw)?sh|node|bun|deno|tsx|ruby"
_COMMAND = (
    r"\s*(?:(?:[$!]|if|then|else|do|exec|export|nohup|sudo|timeout \w+|\w+=\S*)\s+)*+(?:"
    # Any argument of a program that runs or reads a file. A path or a variable may name the program.
    rf"(?:{_INTERPRETER}|powershell(?:\.exe)?|uvx?|np[mx]|pip3?|pytest|swift|osascript|Rscript|source"
    r"|perl|php|go run|cd|cat|head|tail|diff|ls|test|\[\[?|chmod|[.~$][\w/.{}$-]+)\s.*"
    # Any argument after the first, which is a pattern or a program.
    r"|(?:grep|rg|sed|awk|[jy]q)(?:\s+-\S+)*+\s+\S+\s.*"
    # What is copied, the value of a variable, or the program itself.
    r"|(?:cp|ln)(?:\s+-\S+)*\s+|\w+=(?:\S*:-)?|)"
)
_IN_HERE_DOCUMENT = r"""(?s)(?<!<)<<-? *["']?(\w++)(?!.*\n\s*\1\b).*\n"""


class Position(NamedTuple):
    kind: Literal["command", "prose", "code", "sample"]
    """A word of a command that runs or reads it; a link, a sentence or a code span of its own; anywhere else
    in a span, a shell's fence or a plain one; or in a fence of another language."""
    before: str
    """What stands before it in its line."""
    block: int
    """Where its fence starts, or else its line."""
    moves: int = 0
    """How many times its command or its block has changed to another folder."""

    @property
    def takes_variable(self) -> bool:
        """Whether a variable with no path after it is used here, and not spoken of."""
        return self.kind == "command" or (self.kind == "code" and self.before.endswith('"'))


class Page:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _fences(self) -> list[range]:
        return fences(self.text)

    def position(self, start: int, end: int) -> Position:
        text, fence = self.text, fence_around(self._fences, start)
        above = text[max(start - _REACH, fence.start if fence else 0) : start]
        before, after = above.rpartition("\n")[2], text[end : end + _REACH].partition("\n")[0]
        block = fence.start if fence else start - len(before)
        if fence:
            opening = re.search(r"[`~]{3,} *([\w!+#-]*)", text[fence.start : fence.start + 80])
            if (language := opening[1].lower() if opening else "") not in _SHELLS + _PLAIN:
                return Position("sample", before, block)
            code, is_shell = above.partition("\n")[2], language in _SHELLS
        elif before.endswith("](") and not _has_open_span(above.rpartition("\n\n")[2]):
            # The marks on its own line may be the ends of two spans that wrap.
            return Position("prose", before, block)
        elif _has_open_span(before) and _has_open_span(after):
            sentence, _, code = before.rpartition("`")
            is_shell = sentence.lower().endswith(("run ", "run: ", "!"))
            if not (code or is_shell or " " in after.partition("`")[0]):
                return Position("prose", before, block)
        elif (code := before.rpartition("Bash(")[2]) != before and not re.search(r"\)|\]\(", code):
            is_shell = True
        elif re.search(rf"""(?<![\w.-])(?:{_INTERPRETER}|cd) +["']?\Z""", before[-20:]):
            return Position("command", before, block, _moves_in(before))
        else:
            return Position("prose", before, block)
        is_command = _is_command(code, is_shell or bool(re.match(r'"? [-\w"<\[$./~{]', after)))
        return Position("command" if is_command else "code", before, block, _moves_in(code))


def _has_open_span(text: str) -> bool:
    return "`" in text and len(re.findall("`+", text)) % 2 == 1


def _is_command(code: str, may_be_program: bool) -> bool:
    """Whether what follows is a word of a known command, and not part of a string, a comment or a crontab."""
    line = _without_brackets(re.sub(r"\\\r?\n", " ", code).rpartition("\n")[2][-500:])
    words = re.sub(r""""[^"]*"|'[^']*'""", "$X", line.rpartition("$(")[2])
    words = re.sub(r"""(?<![^\s=])["'](?=(?:\S*:-)?\Z)""", "", words)
    if re.search(r"""\A\s*[\d*@]|["'#]""", words) or ("<<" in code and re.search(_IN_HERE_DOCUMENT, code)):
        return False
    command = re.split(r"[;&|]|(?<!\S)\(", words)[-1]
    return bool(re.fullmatch(_COMMAND, command)) if command.strip() else may_be_program or "&&" in words


def _moves_in(code: str) -> int:
    if "cd " not in code and "pushd " not in code:
        return 0
    commands = _without_brackets(re.sub(r"(?<!\S)#.*", "", code))
    return len(re.findall(r"(?<![\w-])(?:cd|pushd) [^\n;&|]*+[\n;&|]", commands))


def _without_brackets(code: str) -> str:
    """What runs in brackets has no effect once they are closed. Two levels cover `$(cd "$(dirname ...)")`."""
    return re.sub(r"\((?:[^()]|\([^()]*+\))*+\)", "$X", code)
