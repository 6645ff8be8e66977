"""The package as a user gets it: installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.trees import ROOT, read_tree, write_tree


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("packages", "templates"):
        shutil.copytree(
            ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def pip(*args):
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            *map(str, args),
            "-q",
            "--no-deps",
            "--no-build-isolation",
            "--no-index",
        ],
        check=True,
    )


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    clone = shutil.copytree(source, folder / "source")
    write_tree(
        clone, {"build/lib/skillgen_templates/packs/base/skills/stale/SKILL.md": "from an earlier build"}
    )
    pip("wheel", clone, "-w", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(source, tmp_path):
    folder = shutil.copytree(source, tmp_path / "repository")
    for command in ["init -q", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm t"]:
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


def test_the_wheel_holds_the_packages_and_templates_and_nothing_else(source, wheel):
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    templates = {f"skillgen_templates/{name}" for name in read_tree(source / "templates")}
    assert held == {*read_tree(source / "packages"), *templates}


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_an_installed_copy_emits_the_base_snapshots(request, here, tmp_path, origin):
    pip("install", "--target", tmp_path / "site", request.getfixturevalue(origin))
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    command = tmp_path / "site" / "bin" / "skillgen"
    subprocess.run([command, "emit", "--pack", "base"], env=environment, check=True)
    assert read_tree(".claude/skills") == read_tree(ROOT / "snapshots/v4/base")
    explained = subprocess.check_output(
        [command, "explain", "api-design", "--pack", "base"], env=environment, text=True
    )
    assert str(tmp_path / "site") in explained
