"""The same packs give the same bytes, however their files were saved and wherever they are built."""

import os
from pathlib import Path

import pytest

from tests.processes import run_skillgen
from tests.trees import read_tree, write_tree

PROJECT = {
    "skillgen.yaml": "packs:\n  - ./team\ntargets: [claude, codex]\nvars:\n  who: café\n",
    "team/pack.yaml": "name: team\nversion: 1.10\nvars:\n  who:\n    default: you\n",
    "team/partials/foot.md": "Bye.\n",
    "team/skills/a/SKILL.md.jinja": "---\ndescription: |\n  For {{ who }}.\n---\n## One\n\n{% include 'foot.md' %}",
    ".skillgen/overlays/a.md": "---\nallowed-tools: {add: [Read]}\n---\n## One\n\nMore.\n",
}
RESOURCES = {f"team/skills/a/{name}": name for name in ["é.txt", "z/1", "b/2", "Z.txt"]}


def built(folder):
    return {
        name: data
        for name, data in read_tree(folder, manifest=True).items()
        if name.startswith((".claude", ".agents"))
    }


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n", 2),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("---\n", "--- \n") + "\n\n",
    ],
    ids=["bom", "crlf", "cr", "mixed", "no-final-newline", "stray-space"],
)
def test_files_as_editors_save_them_give_the_clean_result(cli, here, monkeypatch, resave):
    for folder, files in [
        ("clean", PROJECT),
        ("saved", {name: resave(text) for name, text in PROJECT.items()}),
    ]:
        monkeypatch.chdir(write_tree(here / folder, files))
        cli("emit")
    assert built(here / "saved") == built(here / "clean") != {}


@pytest.mark.parametrize("name", PROJECT)
def test_a_file_saved_as_utf_16_is_named(cli, name):
    write_tree(".", PROJECT | {name: PROJECT[name].encode("utf-16")})
    assert f"{name}:1: not UTF-8" in cli("emit", code=2).stderr


def test_locale_hash_seed_umask_and_directory_order_change_nothing(here):
    files = PROJECT | RESOURCES
    write_tree("one", files), write_tree("two", dict(reversed(files.items())))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONHASHSEED": "2"}
    assert run_skillgen("emit", cwd="one", env={"PYTHONHASHSEED": "1"}, umask=0o002).returncode == 0
    assert run_skillgen("emit", cwd="two", env=ascii_only, umask=0o077).returncode == 0
    assert built("one") == built("two")
    assert {os.stat(Path(folder, name)).st_mode for folder in ("one", "two") for name in built(folder)} == {
        0o100644
    }
