"""What a script, a style sheet or a page of markup says, without what a formatter may choose.

In doubt a difference counts. Taken for an edit, it only stops a run; taken for formatting, it is overwritten.
"""

import re

_SCRIPTS = ("js", "mjs", "cjs", "jsx", "javascript", "ts", "mts", "cts", "tsx", "typescript")
_STYLES, _MARKUP, _QUERIES = ("css", "scss", "less"), ("html", "vue", "mjml"), ("graphql", "gql")
LANGUAGES = ("json", "jsonc", "json5", *_SCRIPTS, *_STYLES, *_MARKUP, *_QUERIES)

_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
_VALUE = r"""(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|(?P<number>\d+\.\d+)|\w+"""
_JSX_TEXT = r"(?<=[>}])[^<>{}]++(?=</)"
_REGEX = r"(?:(?<=[(,=:\[!&|?])|(?<==>)|(?<=return))\s*+/(?![/*>])(?:[^/\\\n]|\\.)++/"
_TOKEN = re.compile(
    rf"(?P<prose>(?<!:)//.*|{_COMMENT}|{_JSX_TEXT})|{_REGEX}|(?P<template>`(?:[^`\\]|\\.)*+`)"
    rf"|(?P<bare_return>return(?=[ \t]*+(?:[;}}\n]|//|\Z)))|{_VALUE}|=>|&&|\|\||[=!<>]=+|\\?\S"
)
_STYLE_TOKEN = re.compile(rf"(?P<prose>{_COMMENT})|{_VALUE}|\s+|\\?\S")
_EMBEDDED = re.compile(r"(?is)(<(script|style|pre|textarea)\b[^<>]*+>)(.*?)(?=</\2|\Z)")
_BEFORE_EXPRESSION = ("", "=", "=>", "return", "(", "[", "{", ",", ";")
_AFTER_EXPRESSION = ("", ")", "]", "}", ",", ";", "const", "let", "return")


def script_meaning(language: str, text: str) -> list[str]:
    if language in _MARKUP:
        return _markup(text)
    if language in _STYLES:
        return _style(text)
    if language == "json":
        return [token[0].strip() for token in _TOKEN.finditer(text)]
    tokens = list(filter(None, map(_spelled, _TOKEN.finditer(text))))
    return [it for it in tokens if it != ","] if language in _QUERIES else _script(tokens)


def _spelled(token: re.Match[str]) -> str:
    text = token[0].strip()
    match token.lastgroup:
        case "prose":
            return " ".join(text.split())
        case "string":
            return '"' + re.sub(r"\\(['\"])", r"\1", text[1:-1]) + '"'
        case "template":
            return re.sub(r"\$\{[^{}]*+\}", lambda code: " ".join(script_meaning("js", code[0])), text)
        case "number":
            return text.rstrip("0")
        case "bare_return":
            return "return;"
    return text or " "


def _markup(text: str) -> list[str]:
    def words(markup: str) -> list[str]:
        return re.findall(r"[<>]|[^\s<>]+", markup.replace("/>", ">").replace("'", '"'))

    parts, found = _EMBEDDED.split(text), []
    for before, tag, name, content in zip(*(parts[at::4] for at in range(4)), strict=False):
        language = {"script": "js", "style": "css"}.get(name.lower())
        found += words(before + tag) + (script_meaning(language, content) if language else [content])
    return found + words(parts[-1])


def _style(text: str) -> list[str]:
    """Most spaces count: `.a .b` is not `.a.b`."""
    text = "\0".join(map(_spelled, _STYLE_TOKEN.finditer(text.strip())))
    text = re.sub(r"(?<=\0[{};,>:(]\0) \0| \0(?=[{};,>)](?:\0|\Z))", "", text)
    return text.replace(";\0}", "}").removesuffix("\0;").split("\0")


def _script(tokens: list[str]) -> list[str]:
    # Comments stand anywhere, so they are no token's neighbour.
    places = [at for at, token in enumerate(tokens) if not token.startswith(("//", "/*"))]
    code = ["", *(tokens[at] for at in places), ""]
    opened: list[tuple[int, list[str]]] = [(0, [])]  # Each open bracket, and the tokens directly inside it.
    empty_body = 0
    for at, token in enumerate(code[1:-1], 1):
        before, after, place = code[at - 1], code[at + 1], places[at - 1]
        if token in ("(", "[", "{"):
            opened.append((at, []))
        elif token in (")", "]", "}") and len(opened) > 1:
            start, inside = opened.pop()
            if code[start - 1] in ("if", "for", "while"):
                empty_body = at + 1
            if token == ")" and _is_needless(code, start, at, inside):
                tokens[places[start - 1]] = tokens[place] = ""
        elif token == "," and after in (")", "]", "}") and before not in (",", "["):
            tokens[place] = ""
        else:
            opened[-1][1].append(token)
        # Without its semicolon, a statement would go on into a bracket on the next line.
        if token == ";" and at != empty_body and after not in ("(", "["):
            tokens[place] = ""
        elif before in ("{", ",") and after == ":" and token.strip('"').isidentifier():
            tokens[place] = token.strip('"')
    return list(filter(None, tokens))


def _is_needless(code: list[str], start: int, end: int, inside: list[str]) -> bool:
    """Whether the parentheses at these places change nothing. Those of `(a + b) * c` do."""
    before, first, last, after = code[start - 1], code[start + 1], code[end - 1], code[end + 1]
    if after == "=>":
        return end == start + 2
    if (first, last) == ("<", ">"):
        return before in (*_BEFORE_EXPRESSION, "&&", "?", ":") and after in (*_AFTER_EXPRESSION, ":")
    if first == "await" and after in (">", "<", "==", "===", "!=", "!=="):
        is_one_call = all(it == "." or it.isidentifier() for it in inside)
        return is_one_call and before in _BEFORE_EXPRESSION
    is_whole = before in _BEFORE_EXPRESSION and after in _AFTER_EXPRESSION
    return is_whole and first not in ("{", ")") and "," not in inside
