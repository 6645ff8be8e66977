import os
import shutil

from skillgen_agents.catalog import Catalog
from skillgen_agents.cli import open_skills
from skillgen_agents.live import LiveCatalog
from tests.trees import skill, write_tree


def test_folders_that_have_not_changed_are_not_read_again(here):
    page = write_tree(here / "s", {"a/SKILL.md": skill("a")}) / "a/SKILL.md"
    os.utime(page, (0, 0))
    live = LiveCatalog.of("s")
    first = live.latest
    assert live.current() is first
    write_tree("s", {"b/SKILL.md": skill("b")})
    assert "b" in live.current()


def test_two_writes_that_leave_the_same_times_are_both_seen(here, monkeypatch):
    page = str(write_tree(here / "s", {"a/SKILL.md": skill("a", description="One.")}) / "a/SKILL.md")
    status, stat = os.stat(page), os.stat
    monkeypatch.setattr(os, "stat", lambda path, **more: status if path == page else stat(path, **more))
    live = LiveCatalog.of("s")
    write_tree("s", {"a/SKILL.md": skill("a", description="Two.")})
    assert live.current().get("a").description == "Two."


def test_a_broken_skill_is_told_of_once(here):
    write_tree("s", {"a/SKILL.md": "---\nname: a\n"})
    told = []
    live = LiveCatalog(lambda: ["s"], Catalog.from_records([]), told.append)
    write_tree("s", {"b/SKILL.md": skill("b")})
    assert "b" in live.current()
    assert len(told) == 1


def test_it_follows_a_project_to_a_targets_own_folder(cli, here):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/a/SKILL.md": skill("a")})
    cli("emit")
    live = open_skills((), ())
    write_tree(".", {"skillgen.yaml": "packs: [./p]\ntargets: [{name: cursor, out: ours}]\n"})
    cli("emit")
    shutil.rmtree(".claude", ignore_errors=True)
    assert live.current().get("a").path == str(here / "ours/a")
