import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.processes import COMMAND
from tests.trees import skill, write_tree

PAGE = ".claude/skills/a/SKILL.md"


def until(text, path=PAGE):
    deadline = time.monotonic() + 60
    while not (Path(path).exists() and text in Path(path).read_text()):
        assert time.monotonic() < deadline, Path("../log").read_text()
        time.sleep(0.01)


@pytest.fixture
def start(here):
    started = []

    def run(*args):
        with open("../log", "w") as log:
            started.append(subprocess.Popen([*COMMAND, "emit", "--watch", *args], stdout=log, stderr=log))

    yield run
    for process in started:
        assert process.poll() is None
        process.terminate()
        process.wait()


def test_each_kind_of_save_is_built_and_a_typo_is_survived(start):
    source = "skills/a/SKILL.md.jinja"
    write_tree(".", {"pack.yaml": "name: p\nvars: {v: {default: one}}\n", source: "Say {{ v }}.\n"})
    start()
    until("Say one.")
    write_tree(".", {source: "Say {{ v .\n"})
    until("Jinja cannot read this", "../log")
    write_tree(".", {"partials/p.md": "a partial", "new": "Say {{ v }}, {% include 'p.md' %}.\n"})
    os.replace("new", source)
    until("Say one, a partial.")
    write_tree(".", {"partials/p.md": "again"})
    until("Say one, again.")
    write_tree(".", {"pack.yaml": "name: [p\n"})
    until("pack.yaml:1: not valid YAML", "../log")
    write_tree(".", {"pack.yaml": "name: p\nvars: {v: {default: two}}\n"})
    until("Say two, again.")


def test_it_follows_the_projects_settings_to_new_packs(start):
    write_tree(".", {"skillgen.yaml": "packs: [\n", "p/a/SKILL.md": skill("a", "First.\n")})
    start()
    until("not valid YAML", "../log")
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n"})
    until("First.")
    write_tree(".", {".skillgen/overlays/a.md": "Ours.\n"})
    until("Ours.")
    shutil.rmtree("p")
    until("unknown pack", "../log")
    for text in ("Second.", "Third."):
        write_tree(".", {"p/a/SKILL.md": skill("a", f"{text}\n")})
        until(text)


@pytest.mark.skipif(os.name == "nt", reason="a symlink needs a privilege there")
def test_a_file_behind_a_symlink_is_watched(start):
    write_tree(".", {"pack.yaml": "name: p\n", "skills/a/SKILL.md": skill("a"), "common/notes.md": "One."})
    os.symlink("../../common/notes.md", "skills/a/notes.md")
    start()
    until("One.", ".claude/skills/a/notes.md")
    write_tree(".", {"common/notes.md": "Two."})
    until("Two.", ".claude/skills/a/notes.md")
