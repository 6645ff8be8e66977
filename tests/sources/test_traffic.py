"""Sources are fetched side by side, and nothing shows who answered first."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import pytest

from skillgen.run import Run
from skillgen.sources.cache import cache_folder
from tests.sources.publishing import Repository, emitted, saying
from tests.trees import read_tree, write_tree

LFS = "version https://git-lfs.github.com/spec/v1\n"


@pytest.fixture
def publish(host, tmp_path):
    def run(name, files=()):
        repo = Repository(host.repositories.setdefault(f"acme/{name}", tmp_path / "acme" / name))
        repo.publish(saying("Hi.", name) | dict(files))
        return f"git+{host.url}/acme/{name}.git"

    return run


def listing(*entries):
    write_tree(".", {"skillgen.yaml": "packs:\n" + "".join(f"  - {it}\n" for it in entries)})


def commit(host, name, files):
    write_tree(folder := host.repositories[f"acme/{name}"], files)
    author = ("-c", "user.name=Author", "-c", "user.email=author@example.com")
    for command in (("add", "--all"), ("commit", "--quiet", "-m", "Change")):
        subprocess.run(["git", *author, *command], cwd=folder, check=True)


def meeting(host, *names):
    """None of these is answered until all of them have been asked."""
    all_here = threading.Barrier(len(names), timeout=20)
    host.before_answer = lambda it: it[5:] in names and host.requests.count(it) == 1 and all_here.wait()


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_all_sources_are_asked_at_once(cli, host, publish):
    listing(*map(publish, "abc"))
    for command in ("emit", "outdated", "update"):
        host.reset()
        meeting(host, *"abc")
        cli(command)
        assert host.connections == 3


def test_an_extended_pack_does_not_wait_for_other_sources(cli, host, publish):
    listing(publish("slow"), publish("top", {"pack.yaml": f"extends: [{publish('a')}, {publish('b')}]\n"}))
    meeting(host, "slow", "a", "b")
    cli("emit")
    assert "Hi." in emitted("b")


def test_the_connections_are_bounded(cli, host, publish, monkeypatch):
    monkeypatch.setattr("skillgen.sources.traffic.MOST_AT_ONCE", 2)
    host.round_trip = 0.02
    listing(*map(publish, "abcdef"))
    cli("emit")
    # The server may see the next connection just before the end of the last.
    assert (host.connections, host.most_open <= 4) == (6, True)


@pytest.mark.parametrize("is_broken", [False, True])
def test_nothing_depends_on_who_answers_first(cli, host, publish, is_broken):
    shared = publish("shared", {"skills/shared/logo.png": LFS})
    sources = [
        publish(name, {"pack.yaml": f"extends: [{shared}]\n", f"skills/{name}/logo.png": LFS})
        for name in "ab"
    ]
    gone = [f"git+{host.url}/acme/{name}.git" for name in ("gone-a", "gone-b") if is_broken]
    seen = []
    for slow in "ab":
        host.before_answer = lambda name, slow=slow: name.endswith(slow) and time.sleep(0.1)
        listing(*sources, f"{shared}@main", *gone)
        seen.append((cli("emit", code=2 if is_broken else 0).output, read_tree(".", manifest=True)))
        Path("skillgen.lock").unlink(missing_ok=True)
        for folder in (".claude", cache_folder()):
            shutil.rmtree(folder, ignore_errors=True)
    assert seen[0] == seen[1]
    assert seen[0][0].count("cannot fetch" if is_broken else "LFS") == (2 if is_broken else 3)


@pytest.mark.parametrize("is_new", [False, True])
def test_update_builds_while_it_waits_and_again_only_for_a_new_pin(cli, host, publish, monkeypatch, is_new):
    listing(*map(publish, "ab"))
    cli("emit")
    if is_new:
        commit(host, "b", saying("New.", "b"))
    builds, build = [], Run.build
    monkeypatch.setattr(Run, "build", lambda *given: builds.append(build(*given)) or builds[-1])
    host.reset()
    host.before_answer = lambda name: until(lambda: builds)
    cli("update")
    assert (len(builds), host.connections, "New." in emitted("b")) == (1 + is_new, 2, is_new)


def test_update_does_not_ask_a_source_that_a_pack_drops(cli, host, publish):
    listing(publish("a", {"pack.yaml": f"name: a\nextends: ['{publish('b')}']\n"}))
    cli("emit")
    commit(host, "a", {"pack.yaml": "name: a\n"})
    host.reset()
    cli("update")
    assert set(host.requests) == {"acme/a"}


def test_update_does_not_ask_a_source_that_a_trusted_pack_now_forbids(cli, host, publish):
    listing(publish("b"), f"{{source: '{publish('a', {'pack.yaml': 'name: a'})}', trusted: true}}")
    cli("emit")
    commit(host, "a", {"pack.yaml": "name: a\npolicy: {sources: []}\n"})
    host.reset()
    assert "policy" in cli("update", code=2).stderr
    assert set(host.requests) == {"acme/a"}


def test_update_says_the_same_whoever_answers_first(cli, host, publish):
    listing(*(sources := [publish(name) for name in "ab"]))
    cli("emit")
    commit(host, "a", saying("New.", "a") | {"skills/a/logo.png": LFS})
    listing(*sources, publish("c", {"skills/c/logo.png": LFS}))
    seen = []
    for slow in "abc":
        host.before_answer = lambda name, slow=slow: name.endswith(slow) and time.sleep(0.1)
        shutil.rmtree(cache_folder())
        with chdir(shutil.copytree(".", f"../copy-{slow}")):
            seen.append((cli("update").output, read_tree(".", manifest=True)))
    assert seen[0] == seen[1] == seen[2]
    assert seen[0][0].count("LFS") == 2


def test_update_with_an_empty_cache_downloads_an_unmoved_source_once(cli, host, publish):
    listing(publish("a", {"skills/a/big.bin": os.urandom(100_000)}))
    cli("emit", "--yes")
    shutil.rmtree(cache_folder())
    host.reset()
    assert "every pin is up to date" in cli("update").stdout
    assert 100_000 < host.bytes_sent < 110_000


def test_a_source_from_which_nothing_is_taken_is_not_fetched_and_keeps_its_pin(cli, host, publish):
    listing(a := publish("a"), b := publish("b"))
    cli("emit")
    listing(a, *(f"{{source: '{it}', skills: []}}" for it in (b, publish("c"))))
    shutil.rmtree(cache_folder())
    host.reset()
    cli("emit", "--locked")
    assert "every pin is up to date" in cli("update").stdout
    assert (set(host.requests), b in Path("skillgen.lock").read_text()) == ({"acme/a"}, True)
    assert not Path(".claude/skills/b").exists()
    assert not cli("outdated").stderr
    cli("add", b, "--skill", "b")
    assert "Hi." in emitted("b")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("names", ["a", "abc"])
def test_ctrl_c_stops_every_git(host, publish, names, tmp_path):
    listing(*map(publish, names))
    host.before_answer = lambda name: host.requests.count(name) > 1 and host.closing.wait()
    env = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    # A test run that was started in the background ignores the signal, and would pass that on.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [sys.executable, "-m", "skillgen", "emit"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=env, preexec_fn=heed) as run:
        until(lambda: len(host.requests) == 2 * len(names))
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=20)[1].split() == [b"Aborted!"]
    until(lambda: host.url not in subprocess.check_output(["ps", "-Aww", "-o", "args"], text=True))
    assert (os.listdir(), os.listdir(tmp_path / "scratch")) == (["skillgen.yaml"], [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_is_shown_what_is_being_fetched(host, publish):
    listing(source := publish("a"))
    host.round_trip = 0.1
    ours, theirs = os.openpty()
    subprocess.run([sys.executable, "-m", "skillgen", "list"], stderr=theirs, check=True)
    os.set_blocking(ours, False)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert (f"fetching {source}" in shown, shown.endswith("\r\x1b[K")) == (True, True)
