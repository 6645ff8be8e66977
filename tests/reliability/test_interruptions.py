"""Whatever stops a run, no file is torn, and the next run finishes the job even if the pack has changed."""

import errno
import itertools
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import skillgen
from tests.processes import COMMAND
from tests.trees import MANIFEST, read_tree, skill, write_tree

OPERATIONS = [
    "open",
    "write",
    "close",
    "replace",
    "link",
    "mkdir",
    "rmdir",
    "unlink",
    "lstat",
    "stat",
    "fstat",
    "read",
]
VERSIONS = [
    {"a/SKILL.md": skill("a", "1"), "a/x/y": "1", "a/swap": "1", "gone/SKILL.md": skill("gone")},
    {"a/SKILL.md": skill("a", "2"), "a/swap/in": "2", "new/SKILL.md": skill("new", "2"), "new/d/e": "2"},
    {"a/SKILL.md": skill("a", "3"), "a/swap": "3", "new/SKILL.md": skill("new", "3")},
    {"a/SKILL.md": skill("a", "4"), "last/SKILL.md": skill("last")},
]
FOREIGN = {"a/notes.txt": b"mine"}


@pytest.fixture(autouse=True)
def versions(here):
    for number, files in enumerate(VERSIONS):
        write_tree(
            f"v{number}", {"pack.yaml": "name: p", **{f"skills/{name}": text for name, text in files.items()}}
        )
    # Imports use the file system too, and must be done before any operation is made to fail.
    skillgen.emit(packs=["v0"], out="warm-up")


def emit(version):
    return skillgen.emit(packs=[f"v{version}"], out="out")


def start_from(version):
    shutil.rmtree("out", ignore_errors=True)
    write_tree("out", FOREIGN)
    if version is not None:
        emit(version)


def interrupt_at(patch, number, interrupt):
    calls = itertools.count()

    def counted(real):
        def operation(*args, **kwargs):
            if next(calls) == number:
                # A close that reports an error has still closed.
                if real.__name__ == "close":
                    real(*args)
                interrupt()
            return real(*args, **kwargs)

        return operation

    for name in OPERATIONS:
        patch.setattr(os, name, counted(getattr(os, name)))
    return calls


def killed_at(number, version):
    """Whether a real process was killed before it could finish."""
    if not (child := os.fork()):
        try:
            interrupt_at(pytest.MonkeyPatch(), number, lambda: os.kill(os.getpid(), signal.SIGKILL))
            emit(version)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def assert_whole_then_converges():
    for name, data in read_tree("out").items():
        assert (
            ".skillgen-" in name
            or name in FOREIGN
            or data.decode() in [files.get(name) for files in VERSIONS]
        )
    emit(3)
    assert read_tree("out") == read_tree("v3/skills") | FOREIGN
    assert sorted(str(path) for path in Path("out").rglob("*") if path.is_dir()) == ["out/a", "out/last"]


@pytest.mark.parametrize("start", [None, 0])
def test_each_file_system_operation_fails_in_turn(start):
    def fail():
        raise OSError(errno.EIO, "Input/output error")

    for number in itertools.count():
        start_from(start)
        with pytest.MonkeyPatch.context() as patch:
            calls = interrupt_at(patch, number, fail)
            try:
                emit(1)
            except skillgen.SkillgenError as error:
                assert error.problems  # noqa: PT017
        assert_whole_then_converges()
        if next(calls) <= number:
            break
    assert number > 50


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", [None, 0])
def test_a_kill_at_each_operation_and_another_during_recovery(start):
    for number in itertools.count():
        start_from(start)
        was_killed = killed_at(number, 1)
        killed_at(40 + number * 7 % 90, 2)
        assert_whole_then_converges()
        if not was_killed:
            break
    assert number > 50


def many(name, body, count):
    files = {f"skills/s{n}/SKILL.md": skill(f"s{n}", body * 2000) for n in range(count)}
    return write_tree(name, {"pack.yaml": "name: p", **files})


def test_a_large_run_killed_from_outside_is_finished_by_the_next():
    many("old", "o", 1500), many("new", "n", 1200)
    process = subprocess.Popen([*COMMAND, "emit", "--pack", "old", "--out", "out"], stderr=subprocess.DEVNULL)
    while not os.path.exists("out/s10") and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    process.wait()
    skillgen.emit(packs=["new"], out="out")
    assert read_tree("out") == read_tree("new/skills")


def test_simultaneous_runs_wait_their_turn():
    packs = [many(name, name, 300) for name in ("x", "y", "z")]
    runs = [
        subprocess.Popen([*COMMAND, "emit", "--pack", pack, "--out", "out"], stderr=subprocess.PIPE)
        for pack in packs * 2
    ]
    assert [(run.communicate()[1].count(b"edited"), run.returncode) for run in runs] == [(0, 0)] * 6
    assert read_tree("out") in [read_tree(pack / "skills") for pack in packs]
    assert skillgen.clean(out="out").warnings == ()


def on_a_small_disk(script):
    """Runs a script in a private mount namespace, where `out` is a 256 KiB file system."""
    os.mkdir("out")
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=256k none out"
    if not shutil.which("unshare") or subprocess.run([*unshare, mount], capture_output=True).returncode:
        pytest.skip("this system allows no private mounts")
    script = (
        f'emit() {{ {shlex.join(COMMAND)} emit --out out --pack "$@"; echo "exit $?"; }}; {mount}; {script}'
    )
    return subprocess.run([*unshare, script], capture_output=True, text=True)


def test_a_full_disk_gives_a_clear_error_and_whole_files():
    write_tree("v1/skills", {"a/swap/big": b"x" * 500_000})
    done = on_a_small_disk("emit v0; emit v1; cp -r out full; emit v3; cp -r out after")
    assert ("No space left" in done.stderr, "exit 2" in done.stdout, "Traceback" in done.stderr) == (
        True,
        True,
        False,
    )
    assert not {"a/swap/big", "a/swap/.skillgen-tmp"} & read_tree("full").keys()
    assert read_tree("after") == read_tree("v3/skills")


def test_a_read_only_folder_gives_a_clear_error_and_is_unchanged():
    done = on_a_small_disk("emit v0; mount -o remount,ro out; emit v0; emit v1; cp -r out after")
    assert [line for line in done.stdout.splitlines() if line.startswith("exit")] == [
        "exit 0",
        "exit 0",
        "exit 2",
    ]
    assert "Read-only file system" in done.stderr
    assert read_tree("after", manifest=True).keys() == {*VERSIONS[0], MANIFEST}


def test_a_failure_anywhere_in_a_large_run_is_reported_and_then_finished():
    many("big", "x", 500)
    for name in ("s1", "s150", "s99"):
        shutil.rmtree("out", ignore_errors=True)
        real = os.mkdir

        def mkdir(path, *more, name=name, real=real):
            if path.endswith(f"/{name}"):
                raise OSError(errno.ENOSPC, "No space left on device", path)
            real(path, *more)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "mkdir", mkdir)
            with pytest.raises(skillgen.SkillgenError, match=f"out/{name}: cannot write"):
                skillgen.emit(packs=["big"], out="out")
        skillgen.emit(packs=["big"], out="out")
        assert read_tree("out") == read_tree("big/skills")
