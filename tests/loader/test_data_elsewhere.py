"""`data` in pack.yaml: files from elsewhere in the pack's repository."""

import subprocess

import pytest

from tests.sources.publishing import repo, sealed
from tests.trees import read_tree, write_tree

__all__ = ["repo", "sealed"]
FILES = {
    "tools/pack/pack.yaml": "name: p\ndata: [../../registry/recipes.yaml, ../../rules]\n",
    "tools/pack/data/own.json": '"ours"',
    "tools/pack/skills/a/SKILL.md.jinja": "---\ndescription: Cooks.\n---\n"
    '{{ data.recipes }} {{ data.own }} {{ files("data/rules/*") | map(attribute="path") | join }}\n',
    "registry/recipes.yaml": "[soup, tea]\n",
    "rules/one.md": "One.\n",
    ".gitignore": "*.local.*\n",
}
RENDERED = "soup, tea ours data/rules/one.md\n"


@pytest.fixture
def clone(here):
    folder = write_tree(here / "clone", FILES | {"rules/two.local.md": "Mine.", "me.local.json": "1"})
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def test_a_folder_a_fetched_repository_and_an_archive_give_the_same_skill(cli, clone, repo):
    repo.publish(FILES)
    cli("bundle", clone / "tools/pack", "--format", "pack", "--out", "dist")
    for number, source in enumerate(
        [clone / "tools/pack", f"{repo.url}#subdirectory=tools/pack", "dist/p.tar.gz"]
    ):
        cli("emit", "--pack", source, "--out", f"out{number}")
        assert read_tree(f"out{number}")["a/SKILL.md"].decode().endswith(RENDERED)


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("../../../outside.json", "is not in the pack's git repository"),
        ("../../link/outside.json", "is not in the pack's git repository"),
        ("../../.git/HEAD", "is not in the pack's git repository"),
        ("../../missing.json", "does not exist"),
        ("../../me.local.json", "is ignored by git"),
        ("../../credentials.json", "holds nothing to read"),
        ("../../own.json", "would be a second data/own.json"),
    ],
)
def test_what_a_clone_would_not_have_is_refused(cli, here, clone, path, said):
    write_tree(here, {"outside.json": "1", "clone/credentials.json": "1", "clone/own.json": "1"})
    (clone / "link").symlink_to(here)
    write_tree(clone, {"tools/pack/pack.yaml": f"name: p\ndata: [{path}]\n"})
    assert f'pack.yaml:2: "{path}" {said}' in cli("emit", "--pack", clone / "tools/pack", code=2).stderr


def test_a_home_folder_under_git_is_not_the_packs_repository(cli, clone, monkeypatch):
    monkeypatch.setenv("HOME", str(clone))
    assert "is not in the pack's git repository" in cli("emit", "--pack", clone / "tools/pack", code=2).stderr
