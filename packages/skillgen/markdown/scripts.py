"""What a script, a style sheet or a page of markup says, without what a formatter may choose."""

import re

_JSON = ("json", "jsonc")
_SCRIPTS = ("js", "mjs", "cjs", "jsx", "javascript", "ts", "mts", "cts", "tsx", "typescript", "json5")
LANGUAGES = (*_JSON, *_SCRIPTS, "css", "scss", "less", "graphql", "gql", "html", "vue", "mjml")
"""Those in which spaces, the kind of quote and closing punctuation are a formatter's to choose."""

_TOKEN = re.compile(
    r"(?P<comment>(?<!:)//.*|/\*(?s:.*?)(?:\*/|\Z))"
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
    r"|\w+|=>|[=!<>]=+|\\?\S"
)
_STRING = "\0"
"""Stands for a string's quotes."""
# A trailing comma, the slash of <br/>, and the last zeros of 0.50.
_OPTIONAL = re.compile(r"(\0[^\0]*\0)|,(?=[)\]}]|/[/*])|/(?=>)|(\.\d+?)0+\b")
_BEFORE_EXPRESSION = ("", "=", "=>", "return", "(", "[", "{", "}", ",", ";")
_AFTER_EXPRESSION = ("", ")", "]", "}", ",", ";", "const", "let", "return")


def script_meaning(language: str, text: str) -> str:
    tokens = [_spelled(token) for token in _TOKEN.finditer(text)]
    dropped = {";", ","} if language in ("graphql", "gql") else {";"}
    # Comments stand anywhere, so they are no token's neighbour.
    places = [at for at, token in enumerate(tokens) if not token.startswith(("//", "/*"))]
    code, opened = ["", *(tokens[at] for at in places), ""], []
    for at, token in enumerate(code):
        if token == "(":
            opened.append(at)
        elif token == ")" and opened and _is_needless(code, start := opened.pop(), at):
            tokens[places[start - 1]] = tokens[places[at - 1]] = ""
        elif language not in _JSON and _is_quoted_key(code, at):
            tokens[places[at - 1]] = token.strip(_STRING)
    return _OPTIONAL.sub(r"\1\2", "".join(token for token in tokens if token not in dropped))


def _spelled(token: re.Match[str]) -> str:
    if not token["string"]:
        return "".join(token[0].split())
    text = re.sub(r"\\(['\"])", r"\1", token[0][1:-1])
    if token[0].startswith("`"):
        text = re.sub(r"\$\{[^{}]*+\}", lambda code: script_meaning("js", code[0]), text)
    return _STRING + text.replace(_STRING, '"') + _STRING


def _is_needless(code: list[str], start: int, end: int) -> bool:
    """Whether the parentheses at these places change nothing. Those of `(a + b) * c` do."""
    before, first, last, after = code[start - 1], code[start + 1], code[end - 1], code[end + 1]
    if after == "=>":
        return end == start + 2
    is_call = before not in _BEFORE_EXPRESSION and (before.isidentifier() or before == ")")
    if is_call or first in ("{", ")") or after in (".", "[", "("):
        return False
    is_whole = before in _BEFORE_EXPRESSION and after in _AFTER_EXPRESSION
    is_markup = (first, last) == ("<", ">")
    is_one_await = first == "await" and last == ")" and after in (">", "<", "==", "===", "!=", "!==")
    return is_whole or is_markup or is_one_await


def _is_quoted_key(code: list[str], at: int) -> bool:
    is_word = code[at].startswith(_STRING) and code[at].strip(_STRING).isidentifier()
    return is_word and code[at - 1] in ("{", ",") and code[at + 1] == ":"
