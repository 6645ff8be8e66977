"""Renders a skill's Markdown, with links to where each file is shown. HTML in it stays text."""

import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from html import escape
from urllib.parse import quote, unquote

from attrs import frozen
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup

from skillgen.files.tree import File, Tree
from skillgen.linting.leaks import is_text
from skillgen.model.names import make_id
from skillgen.model.skill import SKILL_FILE
from skillgen.publish.site.code import RECENT_FILES, highlighted, shown
from skillgen.templating.printing import heading_anchor

# Not SVG, which runs its scripts when it is opened. It is shown as text.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_OWN_FOLDER = re.compile(r"\A(?:\$\{CLAUDE_SKILL_DIR\}|\{baseDir\})/")

_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LINE = re.compile(r"L\d+")
# One definition can be used by thousands of links, each of which repeats its address.
_LONGEST_ADDRESS = 2000
_LONGEST_LABEL = 60
# Keeps a heading such as "Source" from taking an id that the page itself uses.
_HEADING_PREFIX = "h-"

Tokens = Sequence[Token]


@frozen
class Places:
    """Those of one skill. Every address is a name in the one folder that holds all pages."""

    files: Mapping[str, str]
    """The address of each file that can be shown, by its path in the skill."""
    in_list_only: frozenset[str]
    """Folders, and files that are neither text nor a picture."""


def places_of(skill_id: str, files: Tree) -> Places:
    """An author's own file names are not used: hosts hide, run or refuse some of them."""
    names = {path: make_id(path) for path in files}
    uses = Counter(names.values())
    addresses, others = {SKILL_FILE: f"{skill_id}.html"}, set()
    for path, name in names.items():
        if not name or uses[name] > 1:
            name = f"{name}--{hashlib.sha256(path.encode()).hexdigest()[:12]}"
        # No id has two hyphens in a row, so these names are never another skill's.
        if is_picture(path):
            addresses[path] = f"{skill_id}--{name}{posixpath.splitext(path)[1].lower()}"
        elif is_text_file(path, files[path]):
            addresses.setdefault(path, f"{skill_id}--{name}.html")
        else:
            others.add(path)
        while path := posixpath.dirname(path):
            others.add(path)
    return Places(addresses, frozenset(others))


def is_picture(path: str) -> bool:
    return path.lower().endswith(_PICTURES)


@frozen
class Links:
    """Follows paths from one file of one skill."""

    places_by_skill: Mapping[str, Places]
    skill_id: str
    path: str

    def address_of(self, target: str) -> str | None:
        """Authors write paths from the file's folder and from the skill's, so both are tried."""
        from_root = _OWN_FOLDER.sub("", target)
        folders = [posixpath.dirname(self.path), ""] if from_root == target else [""]
        for folder in folders:
            whole = posixpath.normpath(posixpath.join(self.skill_id, folder, from_root))
            skill_id, _, path = whole.partition("/")
            if places := self.places_by_skill.get(skill_id):
                if address := places.files.get(path or SKILL_FILE):
                    return address
                if path in places.in_list_only:
                    return f"{places.files[SKILL_FILE]}#files"
        return None


def is_text_file(path: str, file: File) -> bool:
    return is_text(path, next(iter(file.chunks()), b""))


def rendered(markdown: str, links: Links) -> Markup:
    parser, env = _parser(), {"links": links, "headings": Counter[str](), "closers": []}
    return Markup(parser.renderer.render(_parsed(markdown), parser.options, env))


@lru_cache(RECENT_FILES)
def _parsed(markdown: str) -> Tokens:
    return _parser().parse(markdown)


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "linkify": False, "inline_definitions": True, "store_labels": True}
    parser = MarkdownIt("js-default", options, renderer_cls=_Renderer)
    parser.block.ruler.at("table", _whole_table, {"alt": ["paragraph", "reference"]})
    return parser


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Markdown drops the cells that have no column. A model reads them, so they join the row's last cell."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    cells = [token for token in state.tokens[first:] if token.type == "inline"]
    last_cells = {cell.map[0]: cell for cell in cells if cell.map}
    for line, last in last_cells.items():
        columns = len(cells) // len(last_cells)
        written = escapedSplit(getLine(state, line).strip().removeprefix("|"))
        if not written[-1]:
            written.pop()
        if len(written) > columns:
            last.content = "|".join(written[columns - 1 :]).strip()
    return True


class _Renderer(RendererHTML):
    """markdown-it calls the method that is named after a token's type."""

    def text(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        return shown(tokens[idx].content)

    def code_inline(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        """Most skills name their files in backticks, not in links."""
        text = tokens[idx].content
        code = f"<code>{shown(text)}</code>"
        is_path = not env["closers"] and text.strip("./") and ("." in text or "/" in text)
        address = env["links"].address_of(text) if is_path else None
        return f'<a href="{address}">{code}</a>' if address else code

    def fence(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        info = tokens[idx].info.strip()
        label = f"<figcaption>{shown(info)}</figcaption>" if info else ""
        code = highlighted(tokens[idx].content, re.split(r"[\s,:{]", info)[0])
        return f'<figure>{label}<pre tabindex="0"><code>{code}</code></pre></figure>\n'

    code_block = fence

    def definition(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        """Markdown hides a link's definition, so it is a way to tell the model what a reader never sees."""
        meta = tokens[idx].meta
        text = f"[{meta['label']}]: {unquote(meta['url'])} {meta['title']}".rstrip()
        return f'<p class="note">{shown(text)}</p>\n'

    def heading_open(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        """With the anchor that GitHub gives it, which is the one that authors link to."""
        anchor = heading_anchor(_words_of(tokens[idx + 1]))
        repeats = env["headings"][anchor]
        env["headings"][anchor] += 1
        anchor += f"-{repeats}" if repeats else ""
        return f'<{_heading_tag(tokens[idx])} id="{_HEADING_PREFIX}{escape(anchor)}">'

    def heading_close(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        return f"</{_heading_tag(tokens[idx])}>\n"

    def table_open(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        env["columns"] = []
        return '<div class="table" tabindex="0"><table>\n'

    def table_close(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        return "</table></div>\n"

    def tr_open(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        env["columns_left"] = iter(env["columns"])
        return "<tr>"

    def th_open(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        env["columns"].append(_words_of(tokens[idx + 1])[:_LONGEST_LABEL])
        return f"<th{_alignment(tokens[idx])}>"

    def td_open(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        """On a narrow screen a row becomes a list, in which each cell needs its column's name."""
        return f'<td{_alignment(tokens[idx])} data-column="{escape(next(env["columns_left"]))}">'

    def link_open(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        opener, closer = _link(str(tokens[idx].attrs["href"]), env["links"])
        env["closers"].append(closer + _title_of(tokens[idx]))
        return opener

    def link_close(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        return str(env["closers"].pop())

    def image(self, tokens: Tokens, idx: int, options: OptionsDict, env: EnvType) -> str:
        """Only a picture among the skill's own files is loaded. Any other becomes a link."""
        source, words = str(tokens[idx].attrs["src"]), tokens[idx].content
        address = env["links"].address_of(unquote(source))
        caption = f'<span class="image">Image{": " if words else ""}{shown(words)}</span>'
        if address and is_picture(address):
            opener, closer = f'<img src="{address}" alt="" loading="lazy">', ""
        else:
            opener, closer = ("", "") if env["closers"] else _link(source, env["links"])
        return opener + caption + closer + _title_of(tokens[idx])


def _title_of(link: Token) -> str:
    """A model reads it, so it is text and no tooltip. One from a definition is shown there, once."""
    title = "" if "label" in link.meta else str(link.attrs.get("title", ""))
    return title and f' <span class="note">"{shown(title)}"</span>'


def _words_of(inline: Token) -> str:
    return "".join(child.content for child in inline.children or ())


def _alignment(cell: Token) -> str:
    """As a class, because the pages' security policy allows no `style` attribute."""
    side = str(cell.attrs.get("style", "")).removeprefix("text-align:")
    return f' class="{side}"' if side else ""


def _heading_tag(token: Token) -> str:
    """One level down, since the page has a title of its own."""
    return f"h{min(int(token.tag[1]) + 1, 6)}"


def _link(target: str, links: Links) -> tuple[str, str]:
    """What goes before and after a link's words. A link that leads nowhere safe shows its target as text."""
    if len(target) <= _LONGEST_ADDRESS:
        if _OUTSIDE.match(target):
            return f'<a href="{escape(target)}" rel="nofollow noreferrer">', "</a>"
        if address := _inner_address(target, links):
            return f'<a href="{address}">', "</a>"
    return "", f' <span class="note">({shown(unquote(target[:200]))})</span>'


def _inner_address(target: str, links: Links) -> str | None:
    path, _, fragment = target.partition("#")
    address = links.address_of(unquote(path.partition("?")[0])) if path else ""
    if address is None or not fragment or "#" in address:
        return address
    if line := _LINE.match(fragment):
        return f"{address}#{line[0]}"
    return f"{address}#{_HEADING_PREFIX}{quote(unquote(fragment).lower())}"
