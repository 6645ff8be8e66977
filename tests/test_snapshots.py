import os

import pytest

from skillgen.sources.shapes import built_in_names
from skillgen.testing import assert_snapshot
from tests.trees import ROOT

# An old and a current project for each stack. `snapshots/v4` has each pack with nothing set.
PROJECTS = {
    "python-3.9": ("python", {"python_version": "3.9", "package_manager": "pip"}),
    "python-3.14": ("python", {"python_version": "3.14", "package_manager": "uv"}),
    "node-18": (
        "node-ts",
        {
            "node_version": "18",
            "typescript_version": "4.8",
            "package_manager": "yarn",
            "test_runner": "mocha",
            "test_command": "yarn test",
            "lint_command": "",
            "typecheck_command": "yarn tsc --noEmit",
        },
    ),
    "node-24": ("node-ts", {"node_version": "24", "typescript_version": "7.0", "package_manager": "npm"}),
    "react-17": ("react", {"react_version": "17", "test_runner": "jest"}),
    "react-19.2": ("react", {"react_version": "19.2", "test_runner": "vitest"}),
    "go-1.18": ("go", {"go_version": "1.18"}),
    "go-1.26": ("go", {"go_version": "1.26"}),
    "rust-2018": ("rust", {"rust_edition": "2018", "rust_version": "1.63"}),
    "rust-2024": ("rust", {"rust_edition": "2024", "rust_version": "1.95", "test_runner": "nextest"}),
}


@pytest.mark.parametrize("pack", built_in_names())
def test_a_shipped_pack_renders_its_snapshot(snapshot, pack):
    assert_snapshot(snapshot, f"../snapshots/v4/{pack}", packs=pack)


@pytest.mark.parametrize("project", PROJECTS)
def test_a_stack_renders_its_snapshot_for_an_old_and_a_current_version(snapshot, project):
    pack, variables = PROJECTS[project]
    folder = ROOT / "templates" / "packs" / pack
    own = [
        path.name.partition(".")[0] for part in ("skills", "overlays") for path in (folder / part).iterdir()
    ]
    assert_snapshot(snapshot, f"../snapshots/versions/{project}", packs=pack, vars=variables, skills=own)


def test_every_snapshot_belongs_to_a_shipped_pack():
    assert set(os.listdir(ROOT / "snapshots" / "v4")) <= set(built_in_names())
    assert set(os.listdir(ROOT / "snapshots" / "versions")) == set(PROJECTS)
