import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skillgen import File, SkillTemplate
from skillgen.sources.cache import cache_folder
from skillgen.trust.powers import powers_of
from tests.sources.publishing import PACK, SCRIPT, emitted, granting, repo, saying, sealed, state
from tests.trees import write_tree

__all__ = ["repo", "sealed"]
TEMPLATE = "skills/greet/SKILL.md.jinja"
LOCAL = {
    "skillgen.yaml": "packs: [./own]\n",
    "own/pack.yaml": "name: own\nvars: {tool: {default: Read}}",
    "own/skills/mine/SKILL.md.jinja": "---\nallowed-tools: '{{ tool }}'\n---\nSee !`date`.\n",
    "own/skills/mine/run.sh": "echo mine",
}
HIDDEN = {
    "tool Bash(git:*)": granting("Bash(git:*)"),
    "script run.sh": PACK | SCRIPT,
    "command id": saying("```!\nid\n```"),
    "command built": {TEMPLATE: "{{ '!' ~ '`built`' }}"},
    "command titled": {TEMPLATE: "---\ntitle: Hi !`titled`\n---\nText."},
    "command included": {TEMPLATE: "{% include 'p' %}", "partials/p": "!`included`"},
    "command joined": saying("!$ARGUMENTS`joined`"),
    'hook Stop: ["x"]': {TEMPLATE: "---\nextra: {hooks: {Stop: [x]}}\n---\nText."},
    "script made.py": {TEMPLATE: "Text.", "skills/greet/made.py.jinja": "{{ 1 }}"},
    "safe-refactoring: tool WebFetch": {
        "pack.yaml": "extends: [base]",
        "overlays/safe-refactoring.md": "---\nallowed-tools: {add: [WebFetch]}\n---\n",
    },
}


@pytest.mark.parametrize("power", HIDDEN)
def test_a_power_is_listed_and_refused_however_it_is_made(cli, repo, power):
    repo.publish({"pack.yaml": "name: team"} | HIDDEN[power])
    before = state()
    for command in (["add"], ["emit", "--pack"]):
        said = cli(*command, repo.url, code=2, input="y\n").stderr
        assert f" {power}\n" in said
        assert "--yes" in said
    assert state() == before
    assert f" {power}\n" in cli("add", repo.url, "--yes").stderr
    cli("emit", "--locked")


def test_update_asks_only_for_new_powers(cli, repo):
    repo.publish(granting("Read"))
    cli("add", repo.url, "--yes")
    repo.publish({"README.md": "Hello."})
    cli("update")
    repo.publish(granting("Read, Bash"))
    before = state()
    said = cli("update", code=2).stderr
    assert "tool Bash" in said
    assert "tool Read" not in said
    assert state() == before
    cli("update", "--yes")
    cli("emit")
    assert "Bash" in emitted()


def test_a_moved_pin_names_the_accepted_scripts_that_changed_even_on_a_cold_cache(cli, repo):
    repo.publish(PACK | SCRIPT | {"skills/greet/same.py": "pass"})
    cli("add", repo.url, "--yes")
    repo.publish({"skills/greet/run.sh": "echo two"})
    shutil.rmtree(cache_folder())
    assert cli("update").stdout.splitlines()[1:] == [f"changed script greet/run.sh of {repo.url}"]
    repo.publish(saying("Other words."))
    assert "script" not in cli("update").stdout
    repo.publish({"skills/greet/same.py": "print()"}, "v2")
    assert "changed script greet/same.py" in cli("add", f"{repo.url}@v2").stdout
    cli("emit", "--locked")


def test_a_variable_inside_a_script_does_not_change_the_lock(cli, repo):
    script = {"skills/greet/go.sh.jinja": "echo {{ word }}"}
    repo.publish({"pack.yaml": "vars: {word: {default: a}}", TEMPLATE: "Hi."} | script)
    cli("add", repo.url, "--yes")
    cli("emit", "--locked", "--var", "word=b")
    assert Path(".claude/skills/greet/go.sh").read_text() == "echo b"


def test_consent_carries_over_to_another_ref(cli, repo):
    repo.publish(granting("Read"), "v1")
    repo.publish({}, "v2")
    cli("add", f"{repo.url}@v1", "--yes")
    cli("add", f"{repo.url}@v2")
    assert "@v1" not in Path("skillgen.yaml").read_text() + Path("skillgen.lock").read_text()


def test_a_variable_that_turns_a_power_on_asks_again(cli, repo):
    repo.publish(
        {"pack.yaml": "vars: {live: {default: false}}", TEMPLATE: "Hi. {% if live %}!`id`{% endif %}"}
    )
    cli("add", repo.url)
    assert "greet: command id" in cli("emit", "--var", "live=true", code=2).stderr
    assert "lock does not list" in cli("emit", "--var", "live=true", "--locked", "--yes", code=1).stderr
    cli("emit", "--var", "live=true", "--yes")
    cli("emit", "--locked")


def test_a_skill_that_was_left_out_is_asked_about_when_it_comes_in(cli, repo):
    repo.publish(granting("Bash") | saying("Hi.", "other"))
    cli("add", repo.url, "--exclude", "greet")
    assert "tool Bash" in cli("emit", "--skill", "greet", code=2).stderr


def test_the_users_own_powers_need_no_consent(cli, repo):
    repo.publish(PACK | {"pack.yaml": "vars: {x: {default: y}}"})
    overlay = "---\nallowed-tools: {add: [Bash]}\n---\nAlso !`pwd`.\n"
    write_tree(".", LOCAL | {".skillgen/overlays/greet.md": overlay, ".skillgen/overlays/greet/x.sh": ""})
    cli("add", repo.url)
    assert "powers:" not in Path("skillgen.lock").read_text()


@pytest.mark.parametrize(
    ("remote", "local", "power"),
    [
        (
            {"partials/p": "!`id`"},
            {".skillgen/skills/x/SKILL.md.jinja": "{% include 'p' %}"},
            "x: command id",
        ),
        (
            {"partials/p": "!`id`"},
            {".skillgen/overlays/mine.md.jinja": "{% include 'p' %}"},
            "mine: command id",
        ),
        (
            {"pack.yaml": "vars: {how: {default: '!`id`'}}"},
            {".skillgen/skills/x/SKILL.md.jinja": "{{ how }}"},
            "x: command id",
        ),
    ],
)
def test_a_remote_pack_cannot_slip_a_power_into_a_local_skill(cli, repo, remote, local, power):
    repo.publish({"pack.yaml": "name: team"} | remote)
    write_tree(".", LOCAL | local)
    said = cli("add", repo.url, code=2).stderr
    assert [line.strip() for line in said.splitlines() if line.startswith("    ")] == [power]


def test_a_one_off_pack_is_asked_about_whenever_a_skill_with_powers_changes(cli, repo):
    repo.publish(granting("Read"))
    cli("emit", "--pack", repo.url, "--yes")
    cli("emit", "--pack", repo.url)
    assert os.listdir() == [".claude"]
    repo.publish(granting("Bash"))
    cli("emit", "--pack", repo.url, code=2)


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("", 2)])
def test_a_terminal_is_asked_and_the_default_is_no(repo, answer, code):
    repo.publish(granting("Read"))
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [sys.executable, "-m", "skillgen", "add", repo.url]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"greet: tool Read" in terminal.read(4096)
    assert (done.returncode, Path("skillgen.lock").exists()) == (code, code == 0)


def test_powers_are_whole_printable_lines_and_prose_is_none():
    files = {"bin/go": File(b"#!/bin/sh"), "LICENSE": File(b"MIT"), "a.md": File(b"!`no`")}
    record = SkillTemplate(id="a", content="Use `!` or `#REF!`, `x`. !`one\n\x1b[2Ktwo`", resources=files)
    assert powers_of(record) == ("command one\\n\\x1b[2Ktwo", "script bin/go")
