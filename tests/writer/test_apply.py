"""The disk changes between the plan and the write."""

import os
import shutil
from pathlib import Path

import pytest

import skillgen
from skillgen.files import tree
from skillgen.files.atomic import TEMPORARY
from skillgen.manifest import PENDING
from skillgen.writer.apply import carry_out
from skillgen.writer.user_files import look_at, plan_edits
from tests.sources.publishing import granting, repo, sealed
from tests.trees import MANIFEST, read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
OUT = Path(".claude/skills")
MINE = b"Saved just now.\n"


@pytest.fixture(autouse=True)
def project(here):
    """The next emit updates a and b, creates b/new.txt, and deletes b/old.txt."""
    pages = {f"p/{name}/SKILL.md": skill(name) for name in "ab"}
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/b/old.txt": "old", **pages})
    skillgen.emit()
    os.remove("p/b/old.txt")
    write_tree("p", {"b/new.txt": "new", **{f"{name}/SKILL.md": skill(name, "New.\n") for name in "ab"}})


def saving(path, data=MINE):
    """An answer to a prompt, given after saving a file."""
    return lambda *_: bool(write_tree(".", {path: data}))


def with_prompt(repo):
    repo.publish(granting("Bash"))
    write_tree(".", {"skillgen.yaml": f"packs: [./p, '{repo.url}']\n"})


def after_first_file(action):
    """A `progress` that acts once the first skill is written."""
    return lambda done, _: done == 1 and "New." in (OUT / "a/SKILL.md").read_text() and action()


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    "path", [OUT / "b/SKILL.md", OUT / "b/old.txt", OUT / "b/new.txt", OUT / "greet", Path("skillgen.lock")]
)
def test_a_file_saved_during_the_prompt_stops_all_writing(repo, path, force):
    with_prompt(repo)
    before = read_tree(".", manifest=True)
    with pytest.raises(skillgen.ConflictError, match="changed while skillgen was running"):
        skillgen.emit(ask=saving(path), force=force)
    assert read_tree(".", manifest=True) == before | {path.as_posix(): MINE}


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("name", ["b/SKILL.md", "b/new.txt", "b/new.txt/inside"])
def test_a_file_saved_while_others_are_written_survives(name, force):
    if force:
        write_tree(OUT, {"b/SKILL.md": "An earlier edit."})
    with pytest.raises(skillgen.ConflictError, match="changed while skillgen was running"):
        skillgen.emit(force=force, progress=after_first_file(saving(OUT / name)))
    assert (OUT / name).read_bytes() == MINE
    assert MINE in read_tree(skillgen.emit(force=True).backup).values()
    assert skillgen.check(exact=True).up_to_date


def test_force_does_not_remove_a_folder_that_gained_a_file(repo):
    with_prompt(repo)
    write_tree(OUT, {"b/new.txt/first": "x"})
    with pytest.raises(skillgen.ConflictError):
        skillgen.emit(ask=saving(OUT / "b/new.txt/second"), force=True)
    assert read_tree(OUT / "b/new.txt") == {"first": b"x", "second": MINE}


@pytest.mark.parametrize("name", ["skillgen.yaml", "skillgen.lock"])
def test_add_keeps_settings_saved_during_its_prompt(repo, name):
    repo.publish(granting("Bash"))
    before, saved = read_tree("."), b"packs: [./p]  # Saved just now.\n"
    with pytest.raises(skillgen.ConflictError, match=name):
        skillgen.add(repo.url, ask=saving(name, saved))
    assert read_tree(".") == before | {name: saved}


def test_a_resource_saved_during_the_run_is_recorded_as_it_was_written():
    skillgen.emit(progress=after_first_file(saving("p/b/new.txt")))
    assert (OUT / "b/new.txt").read_bytes() == MINE
    write_tree("p", {"b/new.txt": "newest"})
    assert [(it.action, it.conflict) for it in skillgen.emit().changes] == [("update", None)]


def test_an_emptied_file_is_an_edit():
    write_tree("p", {"a/run.sh": "git push --force\n"})
    skillgen.emit()
    write_tree(OUT, {"a/run.sh": b""})
    with pytest.raises(skillgen.ConflictError, match=r"a/run\.sh: emptied, by hand or by a power cut"):
        skillgen.emit()
    write_tree(OUT, {"a/run.sh": "# Off.\n"})
    skillgen.adopt("a")
    assert (skillgen.emit().up_to_date, (OUT / "a/run.sh").read_text()) == (True, "# Off.\n")


@pytest.mark.parametrize("name", ["a/SKILL.md", "b/new.txt"])
@pytest.mark.parametrize("left", [b"", b"\n"])
def test_an_emptied_file_is_not_adopted_and_force_writes_it_again(name, left):
    skillgen.emit()
    write_tree(OUT, {name: left})
    with pytest.raises(skillgen.SkillgenError, match=f"{name}:1: the file is empty"):
        skillgen.adopt()
    assert ((OUT / name).read_bytes(), os.path.exists(".skillgen")) == (left, False)
    skillgen.emit(force=True)
    assert read_tree(OUT) == read_tree("p")


@pytest.mark.parametrize(("left", "has_manifest"), [(bytes(70), True), (bytes(70), False), (b"", False)])
def test_what_only_a_power_cut_leaves_is_drift_and_no_edit(left, has_manifest):
    skillgen.emit()
    write_tree(OUT, {"a/SKILL.md": left} | ({} if has_manifest else {MANIFEST: left}))
    assert [(it.action, it.conflict) for it in skillgen.check().changes] == [("update", None)]
    assert (skillgen.emit().backup, read_tree(OUT)) == (None, read_tree("p"))


def test_windows_does_not_flip_the_exec_bit_in_the_manifest(monkeypatch):
    os.chmod("p/b/new.txt", 0o755)
    skillgen.emit()
    before = (OUT / MANIFEST).read_text()
    monkeypatch.setattr(tree, "IS_WINDOWS", True)
    assert skillgen.emit().up_to_date
    assert ((OUT / MANIFEST).read_text(), '"executable": true' in before) == (before, True)


@pytest.fixture
def events(monkeypatch):
    """The inode of each file or folder that is flushed, and each path that is replaced, in order."""
    log, fsync, replace = [], os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda it: (log.append(os.fstat(it).st_ino), fsync(it)))
    monkeypatch.setattr(os, "replace", lambda old, new: (log.append(Path(new)), replace(old, new)))
    return log


def flushed_before(events, replaced):
    return set(events[: events.index(replaced)])


def inodes(*paths):
    return {os.stat(path).st_ino for path in paths}


def test_a_plain_emit_flushes_nothing(events):
    skillgen.emit()
    assert {type(event) for event in events} == {type(OUT)}


def test_a_backup_is_flushed_before_its_original_is_replaced(events):
    write_tree(OUT, {"b/SKILL.md": MINE})
    backup = Path(skillgen.emit(force=True).backup)
    copy = inodes(backup / "b/SKILL.md", backup / "b", backup, backup.parent)
    assert copy <= flushed_before(events, OUT / "b/SKILL.md")


def test_an_edit_is_flushed_before_the_edited_file_is_replaced(events):
    write_tree(OUT, {"b/SKILL.md": "\ufeff" + skill("b", "Do it.\n\n## Mine\n\nText.\n")})
    skillgen.settle("b", keep="mine")
    stored = Path(".skillgen/edits/b/mine/SKILL.md")
    assert inodes(stored, *stored.parents) <= flushed_before(events, OUT / "b/SKILL.md")


def test_settings_are_flushed_before_they_replace_the_old_ones(events):
    skillgen.add("base")
    assert inodes("skillgen.yaml") <= flushed_before(events, Path("skillgen.yaml").resolve())
    assert inodes(".") <= set(events)


@pytest.mark.parametrize(("before", "after"), [(0o600, 0o700), (0o644, 0o755), (0o641, 0o751)])
def test_ones_own_file_becomes_executable_only_for_those_who_may_read_it(here, before, after):
    write_tree(".", {"go.sh": "old"})
    os.chmod("go.sh", before)
    carry_out([plan_edits("", {"go.sh": tree.File(b"new", True)}, look_at("", ["go.sh"]))])
    assert os.stat("go.sh").st_mode & 0o777 == after


def test_what_a_killed_run_left_in_a_skill_is_removed():
    write_tree(OUT, {PENDING: (OUT / MANIFEST).read_bytes(), f"b/{TEMPORARY}": "half"})
    shutil.rmtree("p/b")
    skillgen.emit()
    assert sorted(os.listdir(OUT)) == [MANIFEST, "a"]


def test_the_next_manifest_is_written_once_if_no_resource_changes_meanwhile(events):
    skillgen.emit()
    assert events.count(OUT / PENDING) == 1
