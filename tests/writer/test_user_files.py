import os
from pathlib import Path

import pytest

from skillgen.errors import ConflictError, SkillgenError
from skillgen.files.tree import File, Stored
from skillgen.writer.apply import carry_out
from skillgen.writer.journal import carry_out_together, finish_interrupted
from skillgen.writer.user_files import create_files, look_at, plan_edits
from tests.trees import read_tree, write_tree

pytestmark = pytest.mark.usefixtures("here")
NEW = File(b"new")


def test_a_users_file_keeps_its_mode_and_its_symlink():
    write_tree(".", {"dotfiles/notes": "old"})
    os.chmod("dotfiles/notes", 0o600)
    os.symlink("dotfiles/notes", "notes")
    carry_out([plan_edits("", {"notes": NEW}, look_at("", ["notes"]))])
    assert read_tree(".") == {"dotfiles/notes": b"new", "notes": b"dotfiles/notes"}
    assert os.stat("notes").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("new", [NEW, None])
@pytest.mark.parametrize("is_planned", [False, True])
def test_only_the_bytes_that_were_seen_are_replaced_or_deleted(new, is_planned):
    write_tree("d", {"a": "old", "b": "old"})
    seen, edits = look_at("d", "ab"), {"a": NEW, "b": new}
    plan = plan_edits("d", edits, seen) if is_planned else None
    write_tree("d", {"b": "own"})
    with pytest.raises(ConflictError, match="b: it changed"):
        carry_out([plan or plan_edits("d", edits, seen)])
    assert read_tree("d") == {"a": b"old", "b": b"own"}


def test_new_files_are_taken_back_if_one_is_in_the_way_after_all():
    plan = plan_edits("d", {"x/a": NEW, "b": NEW}, {})
    write_tree("d", {"b": "own"})
    with pytest.raises(ConflictError):
        carry_out([plan])
    assert (os.listdir("d"), Path("d/b").read_text()) == (["b"], "own")


def test_a_failed_creation_leaves_no_folder_behind():
    with pytest.raises(SkillgenError, match="gone: cannot read"):
        create_files("one/two", {"x/a": NEW, "y/b": File(Stored("gone", 1))}, "")
    assert os.listdir() == []


def test_edits_that_belong_together_may_move_a_file():
    write_tree("d", {"a": "old"})
    carry_out_together(plan_edits("d", {"a": None, "x/a": File(Stored("d/a", 3))}, look_at("d", "a")))
    assert (read_tree("d"), os.listdir("d")) == ({"x/a": b"old"}, ["x"])


def test_finishing_keeps_aside_what_the_user_wrote_since():
    journal = {".skillgen-pending/write/a": "new", ".skillgen-pending/delete/b": ""}
    write_tree("d", {"a": "own a", "b": "own b", **journal})
    backup = finish_interrupted("d")
    assert (read_tree("d"), read_tree(backup)) == ({"a": b"new"}, {"a": b"own a", "b": b"own b"})
