import os
from pathlib import Path

import pytest

from tests.trees import read_tree, skill, write_tree

KEY = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n"


def test_junk_is_left_out_silently_and_dot_files_are_kept(emit):
    junk = [".DS_Store", "__pycache__/x.pyc", ".git/HEAD", "node_modules/m/SKILL.md"]
    result = emit(
        {f"{folder}{name}": "x" for folder in ("", "a/") for name in [*junk, "metadata.json", ".keep"]}
    )
    assert (list(read_tree("out")), result.stderr) == (["a/.keep", "a/SKILL.md", "a/metadata.json"], "")


def test_secrets_are_left_out_with_a_warning(emit):
    secrets = {
        "a/.env": "A=1",
        "a/x/.env.local": "A=1",
        "a/id_rsa": KEY,
        "a/.env~": "A=1",
        "a/prod.env": "A=1",
        "a/k.yaml": "k: |\n  " + KEY.replace("\n", "\n  "),
        "a/deploy.txt": KEY,
    }
    result = emit(
        secrets | {"a/.env.example": "A=", "a/guide.md": KEY, ".env": "A=1"}, {"a/settings": "../.env"}
    )
    assert list(read_tree("out")) == ["a/.env.example", "a/SKILL.md", "a/guide.md"]
    assert all(f"warning: p/{name}: left out" in result.stderr for name in [*secrets, "a/settings"])


def test_links_inside_the_pack_become_real_files(emit):
    links = {"a/r.txt": "../shared/r.txt", "a/all": "../shared", "b": "node_modules/b"}
    emit({"shared/r.txt": "r", "node_modules/b/SKILL.md": skill("b")}, links)
    assert list(read_tree("out")) == ["a/SKILL.md", "a/all/r.txt", "a/r.txt", "b/SKILL.md"]
    assert not any(path.is_symlink() for path in Path("out").rglob("*"))


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("a/r", "../../outside/b/SKILL.md", "leaves the pack"),
        ("a/r", "../../outside", "leaves the pack"),
        ("a/r", "../.git/config", "leaves the pack"),
        ("b", "../outside/b", "leaves the pack"),
        ("c/SKILL.md", "../../outside/b/SKILL.md", "leaves the pack"),
        ("a/r", "r", "loops"),
        ("a/r", "..", "loops"),
        ("b", "b", "loops"),
    ],
)
def test_a_link_that_leaves_or_loops_is_refused(emit, name, target, cause):
    write_tree("outside", {"b/SKILL.md": skill("b")})
    assert (
        f"p/{name}: the symlink {cause}"
        in emit({"c/x": "", ".git/config": "x"}, {name: target}, code=2).stderr
    )


@pytest.mark.parametrize(
    "names", [["r.md", "R.md"], ["x/a", "X/b"], ["aux.txt"], ["a:b"], ["dot."], ["é", "e\u0301"]]
)
def test_names_that_another_system_cannot_hold_are_refused(emit, names):
    assert "rename it" in emit({f"a/{name}": "x" for name in names}, code=2).stderr


def test_a_named_pipe_is_refused_without_waiting_on_it(emit):
    os.makedirs("p/b")
    os.mkfifo("p/b/SKILL.md")
    assert "p/b/SKILL.md: not a regular file" in emit({}, code=2).stderr
