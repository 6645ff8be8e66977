"""A project with some of the overlays that release 0.3.0 adopted, and their pack in a folder of its own."""

import shutil
from pathlib import Path

import pytest

from tests.trees import ROOT, read_tree, write_tree

DATA = ROOT / "tests/data/format2"
OVERLAYS = Path(".skillgen/overlays")


def copy_overlays(ids, folder=OVERLAYS):
    stored = DATA / "project" / OVERLAYS
    for path in (
        it for name in ids for pattern in (f"{name}*", f".base/{name}") for it in stored.glob(pattern)
    ):
        (copy := folder / path.relative_to(stored)).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)


@pytest.fixture
def adopted(here, cli):
    def start(*ids):
        files = read_tree(DATA / "upstream")
        write_tree("kit", {it: files[it] for it in files if it == "pack.yaml" or it.split("/")[1] in ids})
        write_tree(".", {"skillgen.yaml": "packs: [./kit]\nvars: {kit.test_command: tox}\n"})
        copy_overlays(ids)
        cli("emit")

    return start
