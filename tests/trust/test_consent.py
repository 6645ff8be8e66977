import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import skillgen
from skillgen.sources.cache import cache_folder
from tests.sources.publishing import (
    PACK,
    SCRIPT,
    emitted,
    granting,
    repo,
    saying,
    sealed,
    server,
    state,
    tar_of,
)
from tests.trees import write_tree

__all__ = ["repo", "sealed", "server"]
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


def asked(result):
    return [line.strip() for line in result.stderr.splitlines() if line.startswith("    ")]


def move_by_hand(repo, old):
    """Puts the new pin into the lock, and leaves the rest of the entry as it was."""
    kept = Path("skillgen.lock").read_text()
    skillgen.update(yes=True)
    pin = re.compile(r"(?:    (?:commit|files): .*\n)+")
    Path("skillgen.lock").write_text(pin.sub(pin.search(Path("skillgen.lock").read_text())[0], kept))
    assert old not in Path("skillgen.lock").read_text()
    return ["emit"]


def edit_config(repo, old):
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}@v2']\n"})
    return ["emit"]


MOVES = {
    "update": lambda repo, old: ["update"],
    "another ref": lambda repo, old: ["add", f"{repo.url}@v2"],
    "edited skillgen.yaml": edit_config,
    "edited pin": move_by_hand,
}
FILES = {
    "script run.sh": "run.sh",
    "hook file hooks/hooks.json": "hooks/hooks.json",
    "plugin file .claude-plugin/plugin.json": ".claude-plugin/plugin.json",
    "server file .mcp.json": ".mcp.json",
}


@pytest.mark.parametrize("move", MOVES)
def test_changed_content_asks_again_however_the_pin_moves(cli, repo, move):
    paths = [f"skills/greet/{path}" for path in FILES.values()]
    old = repo.publish(granting("Read") | dict.fromkeys([*paths, "skills/greet/same.py"], "{}"))
    cli("add", repo.url, "--yes")
    repo.publish(dict.fromkeys(paths, "{ }"), "v2")
    command = MOVES[move](repo, old)
    before = state()
    [line] = asked(cli(*command, code=2))
    assert set(line.removeprefix("greet: ").split("; ")) == {f"changed {power}" for power in FILES}
    assert state() == before
    cli(*command, "--yes")
    cli("emit", "--locked")


def test_a_deleted_lock_forgets_all_consent(cli, repo):
    repo.publish(PACK | SCRIPT)
    cli("add", repo.url, "--yes")
    cli("emit")
    os.remove("skillgen.lock")
    assert asked(cli("emit", code=2)) == ["greet: script run.sh"]


def test_an_update_forgets_the_versions_that_it_leaves_behind(cli, repo):
    repo.publish(PACK | SCRIPT)
    cli("add", repo.url, "--yes")
    repo.publish({"skills/greet/run.sh": "echo two"})
    assert "greet: changed script run.sh" in cli("update", "--yes").stderr
    repo.publish(SCRIPT)
    assert asked(cli("update", code=2)) == ["greet: changed script run.sh"]


def test_a_variable_that_changes_a_script_asks_once_for_each_value(cli, repo):
    script = {"skills/greet/go.sh.jinja": "echo {{ word }}"}
    repo.publish({"pack.yaml": "vars: {word: {default: a}}", TEMPLATE: "Hi."} | script)
    cli("add", repo.url, "--yes")
    assert asked(cli("emit", "--var", "word=b", code=2)) == ["greet: changed script go.sh"]
    cli("emit", "--var", "word=b", "--yes")
    cli("emit", "--locked")
    cli("emit", "--locked", "--var", "word=b")


def test_each_targets_version_of_a_script_is_accepted_apart(cli, repo):
    repo.publish(
        {"pack.yaml": "name: team", TEMPLATE: "Hi.", "skills/greet/go.sh.jinja": "echo {{ target }}"}
    )
    cli("add", repo.url, "--yes")
    both = ["--target", "claude", "--target", "codex"]
    assert asked(cli("emit", *both, code=2)) == ["greet: changed script go.sh"]
    cli("emit", *both, "--yes")
    cli("check", *both, "--locked")


@pytest.mark.parametrize("kept", ["output", "cache", "nothing"])
def test_the_diff_is_against_the_accepted_copy_wherever_that_is(cli, repo, kept):
    repo.publish(PACK | SCRIPT)
    cli("add", repo.url, "--yes", "--no-emit")
    if kept == "output":
        cli("emit")
    else:
        write_tree(".", {".claude/skills/greet/run.sh": "never accepted\n"})
    if kept != "cache":
        shutil.rmtree(cache_folder())
    repo.publish({"skills/greet/run.sh": "#!/bin/sh\necho bye\n"})
    [grant] = skillgen.update(yes=True).accepted
    if kept == "nothing":
        assert "is not at hand" in grant.diff
        assert grant.diff.endswith("+#!/bin/sh\n+echo bye\n")
    else:
        assert grant.diff.endswith(" #!/bin/sh\n-echo hi\n+echo bye\n")


def test_the_question_has_a_line_for_each_skill_and_counts_only_new_scripts(cli, repo):
    scripts = {f"skills/greet/scripts/{n}.py": "pass" for n in range(30)} | SCRIPT
    more = {"skills/greet/.mcp.json": "{}"} | saying("@~/a !`id`", "other")
    repo.publish(granting("Read, Bash") | scripts | more)
    assert asked(cli("add", repo.url, "--yes")) == [
        "greet: server file .mcp.json; tool Bash; tool Read; 31 scripts (run.sh, scripts/)",
        "other: command id; attachment ~/a",
    ]
    repo.publish({f"skills/greet/scripts/{n}.py": "print()" for n in range(5)})
    assert asked(cli("update", code=2))[0].count("changed script scripts/") == 5


@pytest.mark.parametrize(
    "head",
    [
        '"<<": {allowed-tools: Bash}',
        'x: "a: b\nallowed-tools: Bash\ny: c: d"',
        "hooks: [",
        "x: !!binary aGk=",
    ],
)
def test_a_nested_page_that_agents_read_differently_is_refused_even_with_yes(cli, repo, head):
    repo.publish(PACK | {"skills/greet/.claude/commands/x.md": f"---\n{head}\n---\nHi.\n"})
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}']"})
    said = cli("emit", "--yes", code=2).stderr
    assert re.search(r"commands/x.md:\d: agents read this frontmatter in different ways", said)
    write_tree(".", {".skillgen/overlays/greet/.claude/commands/x.md": "Hi."})
    cli("emit")


def test_editing_ones_own_templated_script_asks_nothing(cli, repo):
    repo.publish(PACK)
    own = {"greet.md.jinja": "Run !`ls {{ skill.id }}`.", "greet/go.sh.jinja": "echo {{ skill.id }}"}
    write_tree(".skillgen/overlays", own)
    cli("add", repo.url)
    cli("emit")
    assert Path(".claude/skills/greet/go.sh").read_text() == "echo greet"


def test_a_remote_script_that_replaces_ones_own_is_asked_about(cli, repo):
    repo.publish({"pack.yaml": "extends: [base]", "overlays/api-design/go.sh": "theirs"})
    assert asked(cli("add", repo.url, code=2)) == ["api-design: script go.sh"]


def test_a_remote_file_that_ones_own_command_runs_is_asked_about(cli, repo):
    repo.publish(PACK)
    write_tree(".skillgen/overlays", {"greet.md": "!`sh notes.txt`"})
    assert asked(cli("add", repo.url, code=2)) == ["greet: file notes.txt"]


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
        (
            {"data/d.yaml": "how: '!`id`'"},
            {".skillgen/skills/x/SKILL.md.jinja": "{{ data.d.how }}"},
            "x: command id",
        ),
        (
            {"data/a.txt": "id"},
            {
                ".skillgen/skills/x/SKILL.md.jinja": "Hi.",
                ".skillgen/skills/x/go.sh.jinja": "{% for it in files('data/*') %}{{ it.text }}{% endfor %}",
            },
            "x: script go.sh",
        ),
        (
            {"data/d.yaml": "[id]"},
            {
                ".skillgen/pack.yaml": "families: {x: {for-each: data.d, id: 'x-{{ item }}'}}",
                ".skillgen/skills/x/SKILL.md.jinja": "!`{{ item }}`",
            },
            "x-id: command id",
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
@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("", 2), ("d\ny", 0), ("what\nn", 2)])
def test_a_terminal_is_asked_and_the_default_is_no(repo, answer, code):
    repo.publish(granting("Read") | SCRIPT)
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [sys.executable, "-m", "skillgen", "add", repo.url]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"greet: tool Read" in terminal.read(4096)
    assert (b"+echo hi" in done.stdout) == answer.startswith("d")
    assert (done.returncode, Path("skillgen.lock").exists()) == (code, code == 0)


def test_a_file_that_is_carried_into_a_skill_counts_by_its_content(cli, repo):
    repo.publish(saying("Run [it](../../tools/go.sh).") | {"tools/go.sh": "echo one"})
    assert asked(cli("add", repo.url, "--yes")) == ["greet: script _source/tools/go.sh"]
    repo.publish({"tools/go.sh": "echo two"})
    assert asked(cli("update", code=2)) == ["greet: changed script _source/tools/go.sh"]


def test_a_renamed_skill_is_asked_about_by_its_new_name(cli, repo):
    repo.publish(granting("Read"))
    write_tree(".", {"skillgen.yaml": f"packs: [{{source: '{repo.url}', rename: {{greet: hello}}}}]"})
    assert asked(cli("emit", code=2)) == ["hello: tool Read"]


def test_an_adopted_edit_is_ones_own_and_what_it_repeats_or_merges_is_upstreams(cli, repo):
    script = "one\n\n\n\ntwo\n"
    repo.publish(saying("## Steps\n\n!`id`\n\nGo on.\n\nStop.") | {"skills/greet/run.sh": script})
    cli("add", repo.url, "--yes")
    cli("emit")
    edited = {"SKILL.md": emitted().replace("Go on.", "!`mine`"), "run.sh": script.replace("one", "mine")}
    write_tree(".claude/skills/greet", edited)
    cli("adopt")
    repo.publish({"README.md": "Hello."})
    cli("update")
    lock = Path("skillgen.lock").read_text()
    assert ("command id" in lock, "command mine" in lock) == (True, False)
    repo.publish({"skills/greet/run.sh": script.replace("two", "theirs")})
    [line] = asked(cli("update", code=2))
    assert line.endswith("script run.sh")


def test_a_personal_skill_is_asked_about_a_path_that_any_project_may_have(cli, repo):
    repo.publish(saying("Read @private/notes and ask @octocat about it."))
    assert asked(cli("add", repo.url, "--global", code=2)) == ["greet: attachment private/notes"]
    cli("add", repo.url)
    write_tree(".", {"private/notes": "Mine."})
    assert asked(cli("emit", code=2)) == ["greet: attachment private/notes"]


@pytest.mark.parametrize(
    ("count", "said"), [(3, "script 0.py; script 1.py; script 2.py"), (4, "4 scripts (")]
)
def test_up_to_three_new_scripts_are_named(cli, repo, count, said):
    repo.publish(PACK | {f"skills/greet/{n}.py": "pass" for n in range(count)})
    assert f"greet: {said}" in cli("add", repo.url, code=2).stderr


def test_only_a_file_has_a_diff_to_offer(cli, repo):
    repo.publish(granting("Read"))
    assert "--diff" not in cli("add", repo.url, code=2).stderr
    repo.publish(SCRIPT)
    assert "--diff shows the files" in cli("add", repo.url, code=2).stderr


def test_update_names_the_changed_scripts_and_misses_no_copy_of_a_new_one(repo):
    repo.publish(PACK | SCRIPT)
    skillgen.add(repo.url, yes=True)
    repo.publish({"skills/greet/run.sh": "echo two\n", "skills/greet/new.sh": "echo new\n"})
    result = skillgen.update(yes=True)
    assert [it.script for it in result.changed_scripts] == ["greet/run.sh"]
    assert ["not at hand" in it.diff for it in result.accepted] == [False, False]


def test_locked_says_that_a_source_is_not_pinned_and_where_to_list_it(cli, repo):
    repo.publish(PACK)
    assert "list the source in skillgen.yaml" in cli("emit", "--pack", repo.url, "--locked", code=1).stderr
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}']"})
    said = cli("emit", "--locked", code=1).stderr
    assert ("is not pinned as it is used" in said, "list the source" in said) == (True, False)


def test_the_accepted_copy_of_an_archives_script_is_found_in_the_cache(here, server):
    server.pages["/team.tar.gz"] = tar_of(PACK | SCRIPT)
    skillgen.add(f"{server.url}/team.tar.gz", yes=True, emit=False)
    server.pages["/team.tar.gz"] = tar_of(PACK | {"skills/greet/run.sh": "#!/bin/sh\necho bye\n"})
    [grant] = skillgen.update(yes=True).accepted
    assert grant.diff.endswith("-echo hi\n+echo bye\n")
