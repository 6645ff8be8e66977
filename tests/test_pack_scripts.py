"""The scripts that built-in skills ship, run as an agent would: with `sh`, from the project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.trees import ROOT, read_tree, write_tree

pytestmark = pytest.mark.skipif(not shutil.which("sh"), reason="the scripts need a POSIX shell")
SCRIPTS = {path.stem: path for path in ROOT.glob("templates/packs/*/skills/*/scripts/*.sh")}
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


@pytest.fixture
def temp(tmp_path):
    return write_tree(tmp_path / "temp dir", {".keep": ""})


@pytest.fixture
def sh(here, temp):
    def run(script, *args, code=0):
        env = {**os.environ, "TMPDIR": str(temp), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        result = subprocess.run(["sh", SCRIPTS[script], *args], env=env, capture_output=True, text=True)
        assert result.returncode == code, result.stdout + result.stderr
        return result

    return run


EVERY_THIRD = ["sh", "-c", 'echo "output $REPEAT_RUN"; [ $((REPEAT_RUN % 3)) != 0 ]']


def test_repeat_counts_failures_and_keeps_only_their_output(sh, temp):
    printed = sh("repeat", "7", *EVERY_THIRD, code=1).stdout
    assert printed.startswith("2 of 7 runs failed.")
    assert printed.endswith("Run 3 ended:\noutput 3\n")
    assert {log.name: log.read_text() for log in temp.glob("*/*")} == {
        "run-3.log": "output 3\n",
        "run-6.log": "output 6\n",
    }


def test_repeat_can_stop_at_the_first_failure(sh):
    assert sh("repeat", "-x", "50", *EVERY_THIRD, code=1).stdout.startswith("1 of 3 runs failed.")


def test_repeat_says_how_little_clean_runs_prove_and_leaves_nothing(sh, temp):
    assert "up to 13.9% is still plausible" in sh("repeat", "20", "true").stdout
    assert os.listdir(temp) == [".keep"]


def test_repeat_does_not_count_a_mistyped_command_as_a_failure(sh):
    result = sh("repeat", "5", "pytest -q", code=2)
    assert (result.stdout, "cannot run the command" in result.stderr) == ("", True)


@pytest.mark.parametrize("args", [[], ["5"], ["0", "true"], ["1e3", "true"], ["9" * 30, "true"], ["--help"]])
def test_repeat_explains_its_usage(sh, args):
    assert sh("repeat", *args, code=2).stderr.startswith("usage:")


def test_the_polluter_of_a_real_pytest_suite_is_found(sh, here):
    suite = """
        import pytest

        SEEN = []

        @pytest.mark.parametrize("name", ["a b", "*", "it's $HOME", "d"])
        def test_other(name):
            if "$" in name:
                SEEN.append(name)

        def test_victim():
            assert not SEEN

        def test_later():
            assert False
        """
    write_tree(here, {"test_a.py": suite})
    listed = subprocess.check_output([*PYTEST, "--collect-only"], text=True)
    write_tree(here, {"list": listed})
    found = sh("find-polluter", "list", "test_a.py::test_victim", *PYTEST).stdout
    assert found == "test_a.py::test_other[it's $HOME]\n"


def runner(*patterns):
    """A command that fails when its tests, joined by spaces, match a pattern. It counts its runs."""
    return ["sh", "-c", f'echo >> runs; case " $* " in {"|".join(patterns)}) exit 1;; esac', "runner"]


@pytest.mark.parametrize("guilty", [["t1"], ["t200"], ["t77"], ["t3", "t150"], ["t1", "t2", "t200"]])
def test_all_the_tests_that_are_needed_are_found_by_halving(sh, here, temp, guilty):
    write_tree(here, {"list": "".join(f"t{n}\n" for n in range(1, 201))})
    pattern = "*' '" + "*".join(f"'{name} '" for name in guilty) + "*'victim '"
    assert sh("find-polluter", "list", "victim", *runner(pattern)).stdout.split() == guilty
    assert len(Path("runs").read_text()) <= 5 + 9 * len(guilty)
    assert os.listdir(temp) == [".keep"]


@pytest.mark.parametrize("text", ["\ufeffa\r\n\r\nb\r\nvictim\r\nc\r\n", "a \nb"])
def test_a_list_is_read_as_people_save_it(sh, here, text):
    write_tree(here, {"list": text})
    assert sh("find-polluter", "list", "victim", *runner("' a b victim '")).stdout == "a\nb\n"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (runner("*victim*"), "The victim fails alone"),
        (runner("*' b '*"), "The other tests fail without the victim"),
        (runner("never"), "The victim passes after all 3 tests"),
        (
            ["sh", "-c", "for t; do case $t in c) : > left;; victim) [ ! -e left ];; esac; done", "x"],
            "left files",
        ),
    ],
)
def test_no_test_is_blamed_when_order_is_not_the_cause(sh, here, command, reason):
    write_tree(here, {"list": "a\nb\nc\n"})
    result = sh("find-polluter", "list", "victim", *command, code=1)
    assert (result.stdout, reason in result.stderr) == ("", True)


@pytest.mark.parametrize(("name", "message"), [("missing", "usage:"), ("list", "no test before victim")])
def test_a_list_with_no_suspect_is_refused(sh, here, name, message):
    write_tree(here, {"list": "victim\na\n"})
    assert message in sh("find-polluter", name, "victim", "true", code=2).stderr


def git(*args):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args], check=True)


def commit(files, subject):
    write_tree(".", files)
    git("add", "-A")
    git("commit", "-qm", subject)


@pytest.fixture
def branch(here):
    git("init", "-qb", "main")
    commit({"src/a.py": "1\n2\n", "src/old.py": "gone\n", "src/check.py": "moved\n", "same": "x"}, "Start")
    git("branch", "work")
    commit({"src/theirs.py": "1\n"}, "Move main on")
    git("checkout", "-q", "work")
    git("rm", "-q", "src/old.py")
    git("mv", "src/check.py", "src/test_check.py")
    files = {
        "src/a.py": "1\n2\n++ b/x\nTOKEN = 'hunter2'  # noqa\n",
        "web/caf\u00e9 menu.test.ts": "it.only('x')\n",
        "migrations/1.sql": "x\n",
        "uv.lock": "x\n",
        "logo.png": b"\0\1",
    }
    commit(files, "Add the menu")
    write_tree(here, {"migrations/1.sql": "x\ny\n", "notes.txt": ""})


SUMMARY = """\
Source
  +2 -0  src/a.py
  +0 -1  src/old.py
  binary  logo.png

Migrations
  +2 -0  migrations/1.sql

Tests
  +1 -0  web/caf\u00e9 menu.test.ts
  +0 -0  src/{check.py => test_check.py}

Generated
  +1 -0  uv.lock

Deleted
  src/old.py

Not committed, but counted above
   M migrations/1.sql

Untracked, and not in the diff
  notes.txt

Added lines to look at
  src/a.py:4  silenced check
  web/caf\u00e9 menu.test.ts:1  focused or skipped test
"""


def test_a_summary_shows_the_branchs_own_work_and_changes_nothing(sh, here, branch):
    os.utime("same", (1, 1))
    before = read_tree(here)
    head, _, rest = sh("branch-summary").stdout.partition(" Add the menu\n\n")
    assert head.startswith("Base: main, 1 ahead of where this branch left it\n")
    assert rest == SUMMARY
    assert read_tree(here) == before


def test_a_summary_is_the_same_from_a_subfolder_and_with_the_users_diff_settings(sh, branch, monkeypatch):
    for setting in ("diff.noprefix=true", "color.ui=always", "diff.renames=false", "diff.external=false"):
        git("config", *setting.split("="))
    monkeypatch.chdir("src")
    assert sh("branch-summary", "main").stdout.endswith(SUMMARY)


@pytest.mark.parametrize(("base", "message"), [("mian", "no branch or commit"), ("--output=x", "usage:")])
def test_a_summary_refuses_a_bad_base(sh, branch, base, message):
    assert message in sh("branch-summary", base, code=2).stderr


def test_a_summary_asks_for_the_base_when_there_is_no_main(sh, branch):
    git("branch", "-qm", "main", "trunk")
    assert "give the base" in sh("branch-summary", code=2).stderr
