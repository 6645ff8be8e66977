"""Builds and reads real folders from path-to-text dicts."""

import os
from pathlib import Path
from textwrap import dedent

import yaml

ROOT = Path(__file__).parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
MANIFEST = ".skillgen-manifest.json"


def write_tree(folder, files):
    """Text that starts with a newline is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = (dedent(content[1:]) if content.startswith("\n") else content).encode()
        path.write_bytes(content)
    return Path(folder)


def read_tree(folder, manifest=False):
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names if manifest or name != MANIFEST):
            data = os.readlink(path).encode() if path.is_symlink() else path.read_bytes()
            found[path.relative_to(folder).as_posix()] = data
    return dict(sorted(found.items()))


def skill(name, body="Do it.\n", description="Does it.", more=""):
    """The text of a ready-made SKILL.md."""
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n\n{body}"


def frontmatter(path):
    """The frontmatter of a file, as a YAML reader other than ours sees it."""
    return yaml.safe_load(Path(path).read_text(encoding="utf-8")[4:].split("\n---\n")[0] + "\n")
