"""The `site` format: the discovery index that installers read, and a catalogue for people."""

from skillgen.commands.bundle.archives import zipped
from skillgen.commands.bundle.contents import Contents, below, json_file
from skillgen.emitter.describe import on_one_line
from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.limits import DESCRIPTION_CHARS, MIB
from skillgen.model.skill import SKILL_FILE
from skillgen.run import Built

DISCOVERY = ".well-known/agent-skills"
_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
# Read in the source of the npm package `skills` 1.7.4.
_INSTALLER_FILES = 1000
_INSTALLER_BYTES = 50 * MIB


def site(contents: Contents, report: Report) -> Tree:
    from skillgen.commands.bundle.catalogue.pages import catalogue

    served, entries, downloads = {}, [], {}
    for built in contents.skills:
        skill, description, files = built.skill, _for_the_index(built.description), built.files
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
    return below(DISCOVERY, served) | catalogue(contents, downloads) | {".nojekyll": File(b"")}


def differs_only_in_colour(path: str, old: File, new: File) -> bool:
    """Another version of Pygments colours code differently, which is no reason to replace a page."""
    from skillgen.commands.bundle.catalogue.code import without_colours

    return path.endswith(".html") and without_colours(old.read()) == without_colours(new.read())


def _for_the_index(description: str) -> str:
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
