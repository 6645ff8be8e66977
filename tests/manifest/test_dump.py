"""Branches that each ran `emit` are merged by real git."""

import shutil
import subprocess
from pathlib import Path

import pytest

from skillgen.manifest import (
    BundledFile,
    PackVersion,
    Recorded,
    Records,
    SkillRecord,
    dump_manifest,
    parse_manifest,
)
from tests.trees import MANIFEST, read_tree, skill, write_tree

OUT = Path(".claude/skills")


def git(*args, check=True):
    who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    return subprocess.run(["git", *who, *args], check=check, capture_output=True, text=True)


def change(step):
    """`b` rewrites or adds that skill, `-b` removes it, and a number is the pack's new version."""
    if step[0].isdigit():
        write_tree("p", {"pack.yaml": f"name: p\nversion: {step}\n"})
    elif step[0] == "-":
        shutil.rmtree(f"p/skills/{step[1:]}")
    else:
        name, _, body = step.partition(" ")
        write_tree("p/skills", {f"{name}/SKILL.md": skill(name, f"{body or 'Changed'}.\n")})


@pytest.fixture
def merged(cli):
    """Makes one change on each of two branches, and returns the files that conflict when they are merged."""

    def commit(*steps):
        for step in steps:
            change(step)
        cli("emit")
        git("add", ".")
        git("commit", "-m", "Emit")

    def merge(ours, theirs, *, with_attributes=True, style="merge"):
        git("checkout", "-b", "theirs")
        commit(theirs)
        git("checkout", "main")
        commit(ours)
        if not with_attributes:
            write_tree(".git", {"info/attributes": "* !merge\n"})
        git("-c", f"merge.conflictStyle={style}", "merge", "theirs", "-m", "Merge", check=False)
        return git("diff", "--name-only", "--diff-filter=U").stdout.split()

    git("init", "-b", "main")
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n"})
    commit("1.0.0", "b First", "d First", "f First")
    return merge


def assert_mended(cli):
    """The folder ends as a fresh emit would make it."""
    cli("emit")
    mended = read_tree(OUT, manifest=True)
    shutil.rmtree(OUT)
    cli("emit")
    assert mended == read_tree(OUT, manifest=True)


@pytest.mark.parametrize(
    "steps",
    ["b d", "d f", "b -d", "-b d", "-d f", "d -f", "b c", "c d", "a b", "f g", "c e", "-b -f"]
    + [f"2.0.0 {other}" for other in ("b", "-b", "a", "g")],
)
def test_the_layout_alone_lets_different_skills_merge(cli, merged, steps):
    assert merged(*steps.split(), with_attributes=False) == []
    assert cli("emit").stderr == ""
    assert git("status", "--porcelain").stdout == ""


@pytest.mark.parametrize("steps", ["c1 c2", "c2 c1", "g h", "a1 a2", "-b -d", "-d c", "-d e", "-f g"])
def test_records_that_are_added_or_removed_at_one_place_merge_too(cli, merged, steps):
    assert merged(*steps.split()) == []
    assert (cli("check").stderr, cli("emit").stderr) == ("", "")
    assert read_tree(OUT).keys() - {".gitattributes"} == read_tree("p/skills").keys()


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_conflicted_manifest_loses_neither_sides_skill(cli, merged, style):
    assert merged("g", "h", with_attributes=False, style=style) == [f"{OUT.as_posix()}/{MANIFEST}"]
    change("-g"), change("h Again")
    assert_mended(cli)


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("with_attributes", [True, False])
def test_a_conflict_between_two_generated_texts_is_rewritten(cli, merged, with_attributes, style):
    conflicts = merged("d Ours", "d Theirs", with_attributes=with_attributes, style=style)
    assert ".claude/skills/d/SKILL.md" in conflicts
    change("d Both")
    assert "run `skillgen emit`" in cli("check", code=1).stderr
    assert_mended(cli)


def test_a_conflict_with_a_hand_edit_in_it_is_kept(cli, merged):
    merged("d Ours", "d Theirs")
    change("d Both")
    page = OUT / "d/SKILL.md"
    page.write_bytes(edited := page.read_bytes().replace(b"Ours.\n", b"Ours.\nMine.\n"))
    assert "conflict markers" in cli("emit", code=1).stderr
    assert "conflict markers" in cli("adopt", code=2).stderr
    assert page.read_bytes() == edited
    assert read_tree(cli("emit", "--force").stderr.split()[-1]) == {"d/SKILL.md": edited}


@pytest.mark.usefixtures("merged")
def test_an_autocrlf_clone_stays_clean(cli, here, monkeypatch):
    write_tree("p", {"skills/b/notes.md": "one\ntwo\n"})
    cli("emit"), git("add", "."), git("commit", "-m", "Add notes")
    git("clone", "-c", "core.autocrlf=true", ".", "../clone")
    monkeypatch.chdir(here.parent / "clone")
    before = read_tree(OUT, manifest=True)
    cli("check"), cli("emit")
    assert (b"\r\n" in before["b/notes.md"], read_tree(OUT, manifest=True)) == (True, before)


@pytest.mark.usefixtures("merged")
def test_the_merge_rule_goes_with_the_last_skill_unless_the_user_changed_it(cli):
    cli("check", "--exact"), cli("clean")
    assert read_tree(OUT, manifest=True) == {}
    write_tree(OUT, {".gitattributes": "* -text\n"})
    cli("emit"), cli("clean")
    assert read_tree(OUT, manifest=True) == {".gitattributes": b"* -text\n"}


def test_every_field_of_every_record_is_read_back():
    file = Recorded("0" * 64, True, True)
    page = SkillRecord("a", "p", "source", ("trigger",), ("role",), {"SKILL.md": file}, ("x/LICENSE",))
    records = [PackVersion("p", "1.0.0", "source"), page, BundledFile("a.zip", "zip", "1" * 64)]
    for record in (file, *records):
        assert all(getattr(record, name) != default for name, default in record._field_defaults.items())
    manifest = Records({"a": page}, {"a.zip": records[2]}, frozenset(records[:1]))
    assert parse_manifest(dump_manifest(manifest).read(), "").records == records
