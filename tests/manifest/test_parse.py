import json
import shutil
from pathlib import Path

import pytest

from skillgen.files.tree import File
from skillgen.manifest import PENDING, read_manifest
from skillgen_agents import Catalog
from tests.trees import MANIFEST, read_tree, skill, write_tree

OUT = Path(".claude/skills")
DAMAGE = {
    "empty": lambda data: b"",
    "zeros": lambda data: bytes(len(data)),
    "cut": lambda data: data[: data.index(b'"skill": "c"')],
    "markers": lambda data: b"<<<<<<< ours\n" + data + b"=======\n" + data + b">>>>>>> theirs\n",
    "a list": lambda data: b"[]",
    "wrong types": lambda data: data.replace(b'"files": {', b'"files": 7, "x": {'),
    "not text": lambda data: b"\xff\xfe" + data,
    "nested": lambda data: b'{"a": ' * 100_000,
    "missing": None,
}


@pytest.fixture(autouse=True)
def emitted(cli):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", **{f"p/{it}/SKILL.md": skill(it) for it in "abc"}})
    cli("emit")
    return read_tree(OUT, manifest=True)


def damage(kind):
    path = OUT / MANIFEST
    if DAMAGE[kind]:
        path.write_bytes(DAMAGE[kind](path.read_bytes()))
    else:
        path.unlink()


@pytest.mark.parametrize("kind", DAMAGE)
def test_every_command_works_and_emit_mends_it(cli, emitted, kind):
    damage(kind)
    for command in (["check"], ["list"], ["lint"], ["adopt", "--dry-run"], ["clean", "--dry-run"]):
        cli(*command)
    cli("list", "--pack", OUT, "--target", "agents")
    assert len(Catalog.from_paths([OUT])) == 3
    cli("emit")
    assert (read_tree(OUT, manifest=True), cli("emit").stderr) == (emitted, "")


@pytest.mark.parametrize("kind", DAMAGE)
def test_an_edit_outlasts_the_damage_and_can_be_adopted(cli, kind):
    damage(kind)
    write_tree(OUT, {"c/SKILL.md": skill("c", "Do it.\n\n## Mine\n\nText.\n")})
    cli("emit", code=1), cli("settle", "--mine", "c"), cli("check")
    assert "## Mine" in (OUT / "c/SKILL.md").read_text()


@pytest.mark.parametrize("kind", ["empty", "cut", "markers"])
def test_output_inside_a_pack_is_not_read_as_its_source(cli, kind):
    cli("emit", "--out", "p/built")
    before, path = read_tree("p", manifest=True), Path("p/built", MANIFEST)
    path.write_bytes(DAMAGE[kind](path.read_bytes()))
    cli("check"), cli("emit", "--out", "p/built")
    assert read_tree("p", manifest=True) == before


def test_readable_lines_still_count_and_the_other_skills_are_named(cli):
    damage("cut")
    shutil.rmtree("p/b"), shutil.rmtree("p/c")
    stderr = cli("emit").stderr
    assert (stderr.count("left alone"), "skills/c: left alone" in stderr) == (1, True)
    assert list(read_tree(OUT)) == ["a/SKILL.md", "c/SKILL.md"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        str.rstrip,
        lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True),
    ],
)
def test_a_manifest_that_an_editor_saved_is_read_whole_and_left_alone(cli, saved):
    before, path = read_manifest(str(OUT)), OUT / MANIFEST
    path.write_bytes(data := saved(path.read_text()).encode())
    assert (cli("emit").stderr, read_manifest(str(OUT)), path.read_bytes()) == ("", before, data)


def test_a_manifest_that_a_formatter_spread_out_survives_a_conflict():
    before, path = read_manifest(str(OUT)), OUT / MANIFEST
    spread = json.dumps(json.loads(path.read_text()), indent=2)
    path.write_text(spread.replace('"skill b",', '"skill b",\n<<<<<<< ours\n=======\n>>>>>>> theirs'))
    assert (read_manifest(str(OUT)), len(before)) == (before, 3)


def format_1(texts):
    lines = []
    for name, text in texts.items():
        files = {"SKILL.md": {"executable": False, "sha256": File(text.encode()).digest()}}
        entry = {"files": files, "pack": "p", "roles": ["r"], "source": "", "triggers": ["t"], "version": "1"}
        lines.append(f'    "{name}": {json.dumps(entry)}')
    return '{\n  "format": 1,\n  "skills": {\n' + ",\n".join(lines) + "\n  }\n}\n"


@pytest.mark.parametrize("end", [None, -6], ids=["whole", "cut"])
def test_format_1_and_its_pending_manifest_are_migrated(cli, emitted, end):
    old, unfinished = {"a": "old", "b": "old", "gone": "old"}, {"a": "newer", "b": "newer"}
    pages = {f"{name}/SKILL.md": text for name, text in (old | {"a": "newer"}).items()}
    write_tree(OUT, {MANIFEST: format_1(old)[:end], PENDING: format_1(unfinished), **pages})
    record = read_manifest(str(OUT))["gone"]
    assert (record.pack, record.triggers, record.roles) == ("p", ("t",), ("r",))
    cli("emit")
    assert read_tree(OUT, manifest=True) == emitted
