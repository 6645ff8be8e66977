"""A pack with one skill, and packs that overlay it."""

import skillgen
from tests.trees import write_tree

BODY = """\
Intro.

## Commands

Run it.

### Windows

Use py.

## Checklist

- one
- two

## Legacy

```md
## Commands
```
"""
HEAD = "---\ndescription: Core.\nallowed-tools: [Read, Glob]\n---\n"


def pack(name, overlay=None, extends="../core", **files):
    if overlay is not None:
        files["overlays/a.md"] = overlay
    write_tree(name, {"pack.yaml": f"name: {name}\nextends: [{extends}]", **files})
    return name


def result(*packs, **options):
    return skillgen.resolve(packs=packs, **options)[0]


def replacing(title, text):
    return f"---\nreplace: [{title}]\n---\n## {title.split(' > ')[-1]}\n\n{text}\n"
