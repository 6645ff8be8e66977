import errno
import os
import time

import pytest

from skillgen.errors import SkillgenError
from skillgen.files import tree
from skillgen.files.atomic import move_if_absent, write_file
from skillgen.files.tree import File
from tests.trees import read_tree, write_tree

pytestmark = pytest.mark.usefixtures("here")


def held_open_for(tries, monkeypatch):
    refusals, real = iter(range(tries)), os.replace

    def replace(source, path):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        real(source, path)

    monkeypatch.setattr(tree, "IS_WINDOWS", True)
    monkeypatch.setattr(os, "replace", replace)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    write_tree(".", {"a": "old"})


def test_windows_waits_for_a_file_that_is_open_for_a_moment(monkeypatch):
    held_open_for(3, monkeypatch)
    write_file("a", File(b"new"))
    assert read_tree(".") == {"a": b"new"}


def test_windows_gives_up_on_a_file_that_stays_open(monkeypatch):
    held_open_for(99, monkeypatch)
    with pytest.raises(SkillgenError, match="a: cannot write it: Access is denied"):
        write_file("a", File(b"new"))
    assert read_tree(".") == {"a": b"old"}


def test_a_file_system_without_hard_links_still_creates_and_never_overwrites(monkeypatch):
    def link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    write_tree(".", {"new": "new", "taken": "own"})
    assert (move_if_absent("new", "taken"), move_if_absent("new", "free")) == (False, True)
    assert read_tree(".") == {"free": b"new", "taken": b"own"}
