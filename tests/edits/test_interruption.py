"""A run that stops at any write loses nothing, and the next one finishes the job."""

import os
import shutil
from itertools import count

import pytest

from skillgen.commands.adopt import adopt
from tests.trees import read_tree, write_tree


class Killed(BaseException):
    pass


@pytest.mark.parametrize("old", ["Be brief.", "# Review"], ids=["line", "title"])
@pytest.mark.parametrize("has_overlay", [False, True])
def test_a_second_run_finishes_what_a_killed_one_began(project, here, monkeypatch, old, has_overlay):
    if has_overlay:
        write_tree(here, {project.overlay: "## Commands\n\nTyped.\n"})
        project.cli("emit")
    project.commit()
    project.edit(old, "Replaced.")
    project.append("clear.\n", "- Appended.\n", project.other_page)
    write_tree(here, {".claude/skills/review/notes.txt": "mine\n"})
    for survived in count():
        monkeypatch.chdir(shutil.copytree(here, here.with_name(f"run-{survived}")))
        if finishes_within(survived, monkeypatch):
            break
        project.adopt()
        page = project.read()
        assert [page.count(text) for text in ("Replaced.", "- Appended.", "Typed.")] == [1, 1, has_overlay]
        assert read_tree(".agents/skills/review")["notes.txt"] == b"mine\n"
        assert '"roles": ["reviewer"]' in project.read(".claude/skills/.skillgen-manifest.json")
    assert survived > 5


def finishes_within(writes, monkeypatch):
    done = count()

    def failing(real):
        def call(*paths, **options):
            is_ours = not options and os.path.abspath(paths[0]).startswith(os.getcwd())
            if is_ours and next(done) >= writes:
                raise Killed
            return real(*paths, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "link", "unlink"):
            patch.setattr(os, name, failing(getattr(os, name)))
        try:
            adopt()
        except Killed:
            return False
    return True
