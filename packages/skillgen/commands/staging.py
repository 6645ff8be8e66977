"""Creates new files in a folder: all of them or none, and never over anything that is there."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skillgen.errors import Problem, SkillgenError, fault, os_fault
from skillgen.files.atomic import write_file
from skillgen.files.tree import Tree
from skillgen.manifest.records import OWN_PREFIX


def refuse_existing(folder: str, names: list[str], fix: str) -> None:
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise fault(folder, None, "this is a file, not a folder", fix)
    paths = [path for name in names if os.path.lexists(path := os.path.join(folder, name))]
    if paths:
        raise SkillgenError(*(Problem(path, None, "it exists already", fix) for path in paths))


@contextmanager
def staged(folder: str, fix: str) -> Iterator[str]:
    """A scratch folder, whose entries move into `folder` if the block ends well and none is in the way."""
    refuse_existing(folder, [], fix)
    whole = Path(os.path.abspath(folder))
    made = [path for path in (whole, *whole.parents) if not path.exists()]
    scratch = None
    try:
        os.makedirs(folder, exist_ok=True)
        scratch = tempfile.mkdtemp(prefix=OWN_PREFIX, dir=folder)
        yield scratch
        refuse_existing(folder, names := sorted(os.listdir(scratch), reverse=True), fix)
        for name in names:
            os.rename(os.path.join(scratch, name), os.path.join(folder, name))
        made = []
    except OSError as error:
        raise os_fault(error, folder, "write") from None
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        for path in made:
            with suppress(OSError):
                path.rmdir()


def write_files(folder: str, tree: Tree) -> None:
    for name, file in tree.items():
        path = os.path.join(folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_file(path, file)
