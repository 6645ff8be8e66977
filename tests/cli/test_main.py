import json
import os
import subprocess

import pytest

import skillgen
from skillgen.cli.main import main
from tests.processes import COMMAND, run_skillgen
from tests.trees import skill, write_tree


def test_version(cli):
    assert cli("--version").stdout == f"skillgen {skillgen.__version__}\n"


@pytest.mark.parametrize("command", main.list_commands(None))
def test_every_command_has_help(cli, command):
    assert f"  {command} " in cli("--help").stdout
    assert cli(command, "--help").stdout.startswith("Usage:")


@pytest.mark.parametrize(
    ("args", "guess"),
    [
        (["emitt"], "emit"),
        (["install", "owner/repo"], "add"),
        (["sync"], "emit"),
        (["emit", "--pack", "bse"], "base"),
        (["check", "--pack", "base", "--target", "codx"], "codex"),
        (["emit", "--pack", "base", "--skill", "api-desing"], "api-design"),
        (["emit", "--pack", "python", "--var", "test_comand=x"], "python.test_command"),
        (["explain", "api-desing", "--pack", "base"], "api-design"),
    ],
)
def test_a_mistyped_name_gets_a_suggestion(cli, args, guess):
    assert f'did you mean "{guess}"' in cli(*args, code=2).stderr
    assert os.listdir() == []


def test_help_lists_the_commands_by_job(cli):
    said = cli("--help").stdout
    places = [said.index(it) for it in ("Get skills:", "  add ", "Change skills:", "  adopt ", "  bundle ")]
    assert places == sorted(places)


def test_g_is_short_for_global(cli):
    cli("add", "base", "-g"), cli("emit", "-g")
    assert (os.listdir(), os.path.isdir(os.path.expanduser("~/.claude/skills/api-design"))) == ([], True)


def test_with_no_pack_and_no_project_it_says_how_to_start(cli):
    assert "skillgen init" in cli("emit", code=2).stderr


def test_results_and_errors_come_as_json(cli):
    write_tree("p", {"a/SKILL.md": skill("a")})
    drift = json.loads(cli("check", "--pack", "p", "--json", code=1).stdout)
    assert (drift["up_to_date"], "+name: a" in drift["folders"][0]["changes"][0]["diff"]) == (False, True)
    [change] = json.loads(cli("emit", "--pack", "p", "--json").stdout)["folders"][0]["changes"]
    assert (change["action"], change["path"]) == ("create", ".claude/skills/a/SKILL.md")
    assert json.loads(cli("list", "--pack", "p", "--json").stdout)["listing_chars"] == len("aDoes it.")
    assert json.loads(cli("explain", "a", "--pack", "p", "--json").stdout)["path"] == "p/a/SKILL.md"
    write_tree("p", {"a/SKILL.md": "---\n"})
    [error] = json.loads(cli("emit", "--pack", "p", "--json", code=2).stdout)["errors"]
    assert (error["path"], error["line"]) == ("p/a/SKILL.md", 1)


def test_list_shows_packs_costs_and_the_budget(cli):
    output = cli("list", "--pack", "python").stdout
    assert all(part in output for part in ["base + python", " tokens", "█", "of 8,000 listing characters"])
    assert "\x1b" not in output


def test_emit_warns_when_the_listing_would_overflow(cli):
    write_tree("p", {f"s{n}/SKILL.md": skill(f"s{n}", description="x" * 1000) for n in range(8)})
    assert "8,016 characters" in cli("emit", "--pack", "p").stderr


def test_a_pack_cannot_command_the_terminal(cli):
    write_tree("p", {"a/SKILL.md": skill("a", "\x1b]0;title\x07\n")})
    write_tree(".claude/skills", {"a/SKILL.md": skill("a")})
    assert "+\\x1b]0;title\\x07\n" in cli("check", "--pack", "p", code=1).stdout


def test_colour_appears_on_a_terminal(here):
    ours, theirs = pytest.importorskip("pty").openpty()
    subprocess.run([*COMMAND, "emit", "--pack", "base"], stdout=theirs, check=True)
    assert b"\x1b[1m.claude/skills" in os.read(ours, 1000)
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("em", "emit"),
        ("emit --target gem", "gemini"),
        ("emit --pack py", "python"),
        ("explain --pack base api", "api-design"),
    ],
)
def test_the_shell_completes_commands_and_names(here, words, offered):
    asked = {
        "_SKILLGEN_COMPLETE": "bash_complete",
        "COMP_WORDS": f"skillgen {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert run_skillgen(env=asked).stdout == f"plain,{offered}\n"


def test_the_completion_script_is_valid_bash(cli):
    script = cli("completion", "bash").stdout
    assert "complete " in subprocess.check_output(
        ["bash", "-c", f"{script}\ncomplete -p skillgen"], text=True
    )
