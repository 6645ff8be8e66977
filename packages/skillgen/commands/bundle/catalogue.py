"""The pages of a site. Each skill has its own, so that the first page stays small."""

import os
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from skillgen.commands.bundle.contents import Contents, below, published_licences
from skillgen.emitter.describe import body_tokens, listing_cost, on_one_line
from skillgen.errors import Report
from skillgen.files.read import read_text
from skillgen.files.tree import File, Tree
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.run import Built
from skillgen.trust.powers import powers_of

PAGES = "catalogue"
_HERE = os.path.dirname(__file__)


class _Entry(NamedTuple):
    skill: SkillTemplate
    description: str
    listing_chars: int
    body_tokens: int
    powers: dict[str, list[str]]
    files: Tree


def catalogue(contents: Contents, downloads: dict[str, str], report: Report) -> Tree:
    """`downloads` has each skill's file, by its path in the site."""
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = "{:,}".format
    entries = [_entry(rendered) for rendered in contents.skills]
    pages = published_licences(contents, report)
    about = {"pack": contents.pack, "license": contents.license, "license_files": list(pages)}
    template = environment.get_template("skill.html.jinja")
    for entry in entries:
        text, download = entry.files[SKILL_FILE].read().decode(), downloads[entry.skill.id]
        page = template.render(about, entry=entry, text=text, download=download)
        pages[f"{entry.skill.id}.html"] = File(page.encode())
    for name in ("catalogue.css", "catalogue.js"):
        pages[name] = File(read_text(os.path.join(_HERE, name)).encode())
    index = environment.get_template("index.html.jinja")
    front = index.render(about, description=contents.description, entries=entries)
    return below(PAGES, pages) | {"index.html": File(front.encode())}


def _entry(rendered: Built) -> _Entry:
    skill, description, files = rendered.skill, rendered.description, rendered.files
    powers: dict[str, list[str]] = {}
    for power in powers_of(skill):
        kind, _, detail = power.partition(" ")
        powers.setdefault(kind, []).append(detail)
    costs = listing_cost(skill, description), body_tokens(skill)
    return _Entry(skill, on_one_line(description), *costs, powers, files)
