"""The `site` format: the downloads and the discovery file for installers, and the pages for people."""

import json
import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import methodcaller

from attrs import frozen
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from skillgen.build import Built
from skillgen.emitter.emit import body_tokens, listing_cost, tokens_in
from skillgen.errors import Report, SkillgenError
from skillgen.files.read import read_text, with_lf
from skillgen.files.tree import File, Tree
from skillgen.limits import DESCRIPTION_CHARS, KIB, LISTING_CHARS, MIB
from skillgen.linting.leaks import invisible_characters
from skillgen.markdown.frontmatter import split
from skillgen.markdown.text import is_markdown, on_one_line
from skillgen.model.output import Power, PowerKind
from skillgen.model.skill import SKILL_FILE
from skillgen.publish.archives import scratch_file, zipped
from skillgen.publish.contents import Contents, below, json_file
from skillgen.publish.site.code import highlighted, language_of, numbered, shown, without_colours
from skillgen.publish.site.prose import Links, Places, is_picture, is_text_file, places_of, rendered
from skillgen.search import Searchable, SkillSearch, body_of, triggers_of
from skillgen.trust.powers import powers_in_files

DISCOVERY = ".well-known/agent-skills"
_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
# Read in the source of the npm package `skills` 1.7.4.
_INSTALLER_FILES = 1000
_INSTALLER_BYTES = 50 * MIB

PAGES = "catalogue"
SHOWN_BYTES = 512 * KIB
_HERE = os.path.dirname(__file__)
_ASSETS = ("catalogue.css", "catalogue.js", "search.js")


def site(contents: Contents, report: Report) -> Tree:
    served, entries, downloads = {}, [], {}
    for built in contents.skills:
        skill, description, files = built.skill, _for_installers(built.description), built.files
        _warn_if_too_large(built, report)
        if len(files) == 1:
            # Not named SKILL.md, or a pack that holds the site would load it as a skill.
            kind, url, file = "skill-md", f"{skill.id}.skill.md", files[SKILL_FILE]
        else:
            # Not a tar, whose long and non-ASCII names `skills add` misreads.
            kind, url, file = "archive", f"{skill.id}.zip", zipped(files, contents.scratch)
        served[url], downloads[skill.id] = file, f"{DISCOVERY}/{url}"
        digest = f"sha256:{file.digest(exact=True)}"
        entries.append(
            {"name": skill.id, "type": kind, "description": description, "url": url, "digest": digest}
        )
    # Git must not change the line endings of files whose digests are published.
    served[".gitattributes"] = File(b"* -text\n")
    served["index.json"] = json_file({"$schema": _SCHEMA, "skills": entries})
    # Without .nojekyll, GitHub Pages leaves out every folder whose name starts with a dot.
    return below(DISCOVERY, served) | _pages(contents, downloads) | {".nojekyll": File(b"")}


def differs_only_in_colour(path: str, old: File, new: File) -> bool:
    """Another version of Pygments colours code differently, which is no reason to replace a page."""
    return path.endswith(".html") and without_colours(old.read()) == without_colours(new.read())


def _for_installers(description: str) -> str:
    """`skills add` passes over an entry with a longer one. It counts in UTF-16, where an emoji is two."""
    text = on_one_line(description)
    if len(units := text.encode("utf-16-le")) <= 2 * DESCRIPTION_CHARS:
        return text
    return units[: 2 * (DESCRIPTION_CHARS - 1)].decode("utf-16-le", "ignore") + "…"


def _warn_if_too_large(built: Built, report: Report) -> None:
    files = built.files
    if len(files) > _INSTALLER_FILES or sum(file.size for file in files.values()) > _INSTALLER_BYTES:
        why = f"it has over {_INSTALLER_FILES:,} files or {_INSTALLER_BYTES // MIB} MiB"
        report.warn(
            built.skill.path, None, f"`skills add` will pass over this skill: {why}", "make it smaller"
        )


@frozen
class _Entry:
    name: str
    description: str
    triggers: tuple[str, ...]
    is_manual: bool
    listing_chars: int
    body_tokens: int
    powers: dict[PowerKind, list[Power]]
    hidden_text: list[tuple[str, int | None]]
    """Each file with invisible characters, and the first line that has one."""
    files: Tree
    places: Places


@frozen
class _View:
    """One text file. Only Markdown has `prose` and `frontmatter`."""

    path: str
    size: int
    is_cut: bool
    source: Markup
    prose: Markup | None = None
    frontmatter: Markup | None = None


def _pages(contents: Contents, downloads: dict[str, str]) -> Tree:
    """`downloads` has each skill's file, by its path in the site."""
    entries = [_entry(built) for built in contents.skills]
    places = {entry.name: entry.places for entry in entries}
    tree = {_as_text(name): file for name, file in contents.licences.items()}
    environment = _environment(contents, license_files=list(tree))
    shown_files = [(entry, path) for entry in entries for path in entry.places.files]
    # By size, which brings the copies of a file together, so that it is parsed and highlighted once.
    for entry, path in sorted(shown_files, key=lambda it: it[0].files[it[1]].size):
        address = entry.places.files[path]
        if is_picture(path):
            tree[address] = File(entry.files[path].data)
            continue
        template = environment.get_template("skill.html.jinja" if path == SKILL_FILE else "file.html.jinja")
        view = _view(entry.files[path], Links(places, entry.name, path))
        page = template.render(entry=entry, view=view, download=downloads[entry.name])
        tree[address] = scratch_file(contents.scratch, methodcaller("write", page.encode()))
    for name in _ASSETS:
        tree[name] = File(read_text(os.path.join(_HERE, name)).encode())
    bodies = [body_of(entry.files[SKILL_FILE].read()) for entry in entries]
    tree["search-index.js"] = File(search_script(entries, bodies).encode())
    front = environment.get_template("index.html.jinja").render(entries=entries, listing_room=LISTING_CHARS)
    return below(PAGES, tree) | {"index.html": File(front.encode())}


def search_script(skills: Sequence[Searchable], bodies: Sequence[str]) -> str:
    """A script and not JSON, because a page that is opened from disk may not fetch."""
    data = json.dumps(SkillSearch(skills, bodies).export(bodies), separators=(",", ":"))
    # A line for each word keeps diffs readable. No word or phrase has a bracket in it.
    return f"var SEARCH_INDEX = {data};\n".replace(']],["', ']],\n["')


def _environment(contents: Contents, license_files: list[str]) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        number="{:,}".format,
        shown=lambda text: Markup(shown(text)),
        tokens=tokens_in,
        roughly=_roughly,
        size=_size,
    )
    environment.globals.update(about=contents.about, pack=contents.pack, license_files=license_files)
    return environment


def _entry(built: Built) -> _Entry:
    skill = built.skill
    powers: dict[PowerKind, list[Power]] = {}
    for power in powers_in_files(built.files):
        powers.setdefault(power.kind, []).append(power)
    return _Entry(
        name=skill.id,
        description=on_one_line(built.description),
        triggers=triggers_of(skill),
        is_manual=not skill.model_invocable,
        listing_chars=listing_cost(skill, built.description),
        body_tokens=body_tokens(skill),
        powers=powers,
        hidden_text=list(_hidden_text(built.files)),
        files=built.files,
        places=places_of(skill.id, built.files),
    )


def _hidden_text(files: Tree) -> Iterator[tuple[str, int | None]]:
    """In the whole of each file, since a page may show only its start."""
    for path, file in files.items():
        if is_text_file(path, file):
            yield from ((path, hit.line) for hit in invisible_characters(file.read()))


def _view(file: File, links: Links) -> _View:
    path, is_cut = links.path, file.size > SHOWN_BYTES
    text = with_lf(b"".join(_start_of(file)).decode("utf-8-sig", "replace"))
    if not is_markdown(path):
        return _View(path, file.size, is_cut, numbered(text, language_of(path, text)))
    frontmatter, body = None, text
    # A reference may start with a rule, or with frontmatter that is not valid. It is then all body.
    with suppress(SkillgenError):
        document = split(text, path)
        frontmatter, body = highlighted(document.head.text, "yaml"), document.body
    return _View(path, file.size, is_cut, numbered(text, ""), rendered(body, links), frontmatter)


def _start_of(file: File) -> Iterator[bytes]:
    room = SHOWN_BYTES
    for chunk in file.chunks():
        yield chunk[:room]
        if (room := room - len(chunk)) <= 0:
            return


def _as_text(name: str) -> str:
    """A host would serve a LICENSE.html as a page of the site, scripts and all."""
    return name if posixpath.splitext(name)[1].lower() in ("", ".txt", ".md") else f"{name}.txt"


def _roughly(number: int) -> str:
    """To two digits, as befits an estimate."""
    return f"{round(number, 2 - len(str(number))):,}"


def _size(size: int) -> str:
    if size < KIB:
        return f"{size} B"
    return f"{size / KIB:.0f} KiB" if size < MIB else f"{size / MIB:.1f} MiB"
