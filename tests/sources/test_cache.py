import errno
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skillgen.sources.cache import cache_folder
from tests.processes import run_skillgen
from tests.sources.publishing import PACK, SCRIPT, emitted, saying, state, tar_of
from tests.trees import read_tree, skill, write_tree

DAMAGE = {
    "edited": lambda file: file.write_text(skill("greet", "Planted.\n")),
    "added": lambda file: file.with_name("planted.txt").touch(),
    "made executable": lambda file: file.with_name("notes.txt").chmod(0o755),
    "unlisted": lambda file: (file.parents[4] / "listing.json").write_text("[]"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_damaged_cache_is_never_used_and_is_mended(cli, repo, case):
    repo.publish(PACK)
    cli("add", repo.url)
    cli("emit")
    DAMAGE[case](next(Path(cache_folder()).rglob("SKILL.md")))
    away = repo.folder.rename(repo.folder.with_name("away"))
    assert "does not match the pin" in cli("check", code=2).stderr
    away.rename(repo.folder)
    assert "fetched again" in cli("check").stderr
    shutil.rmtree(repo.folder)
    assert cli("check").stderr == ""


def test_a_run_that_fails_after_fetching_leaves_the_cache_alone(cli, repo):
    repo.publish(PACK)
    write_tree(".claude", saying("Mine."))
    before = state()
    cli("emit", "--pack", repo.url, code=1)
    cli("list", "--pack", repo.url, "--skill", "typo", code=2)
    assert state() == before


def test_a_cache_that_cannot_be_written_only_warns(cli, repo):
    repo.publish(PACK)
    write_tree(Path(cache_folder()).parent, {"packs": "in the way"})
    assert "cannot write to the cache" in cli("emit", "--pack", repo.url).stderr
    assert "Do it." in emitted()


def test_simultaneous_runs_share_a_cold_cache(repo, tmp_path):
    repo.publish(PACK | {f"skills/greet/{n}.txt": str(n) for n in range(200)})
    projects = [write_tree(tmp_path / name, {"skillgen.yaml": f"packs: ['{repo.url}']"}) for name in "aabc"]
    runs = [subprocess.Popen([sys.executable, "-m", "skillgen", "emit"], cwd=folder) for folder in projects]
    assert [run.wait() for run in runs] == [0] * 4
    assert all(
        read_tree(folder, manifest=True) == read_tree(projects[0], manifest=True) for folder in projects
    )
    assert len(os.listdir(cache_folder())) == 1


def test_a_local_run_imports_nothing_that_fetches_and_writes_no_lock(here):
    write_tree(".", {"skillgen.yaml": "packs: [base, ./team]", "team/a/SKILL.md": skill("a")})
    code = "import sys, skillgen, skillgen.cli.emit; skillgen.emit(); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    ours = {name.rpartition(".")[2] for name in modules if name.startswith("skillgen.sources.")}
    assert ours == {"locate", "shapes", "traffic"}
    assert not {"tarfile", "urllib.request", "importlib.metadata", "skillgen.trust.lockfile"} & {*modules}
    assert not Path("skillgen.lock").exists()


def test_explain_shows_the_source_and_not_the_cache(cli, repo):
    repo.publish(PACK)
    said = cli("explain", "greet", "--pack", repo.url).stdout
    assert (repo.url in said, "skills/greet/SKILL.md" in said, cache_folder() in said) == (True, True, False)


def test_a_commit_stays_in_the_cache_however_long_it_goes_unused(cli, repo, server):
    repo.publish(PACK)
    cli("add", repo.url)
    for entry in Path(cache_folder()).iterdir():
        os.utime(entry, (0, 0))
    shutil.rmtree(repo.folder)
    server.pages["/a.tgz"] = tar_of(saying("Packed.", "packed"))
    cli("add", f"{server.url}/a.tgz", "--global")
    assert "greet" in cli("list").stdout


def test_a_scratch_folder_on_another_disk_is_copied_to_the_cache(cli, repo, monkeypatch):
    def across_disks(source, target):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    repo.publish(PACK)
    monkeypatch.setattr("os.rename", across_disks)
    cli("add", repo.url)
    shutil.rmtree(repo.folder)
    cli("emit", "--locked")
    assert "Do it." in emitted()


def test_a_run_from_the_cache_imports_neither_git_nor_the_markdown_parser(cli, repo):
    repo.publish(PACK | SCRIPT)
    cli("add", repo.url, "--yes")
    said = run_skillgen("emit", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "skillgen.trust.powers" in said
    assert not re.search(r"(?m) (subprocess|markdown_it|ssl|jinja2)$", said)


@pytest.mark.parametrize("spelling", ["{}//cache", "{}/./cache", "{}/cache/../cache"])
def test_a_later_pick_arrives_whole_however_the_cache_folder_is_spelled(
    cli, repo, tmp_path, monkeypatch, spelling
):
    monkeypatch.setenv("XDG_CACHE_HOME", spelling.format(tmp_path))
    repo.publish(PACK | saying("Other.", "other"))
    cli("add", repo.url, "--skill", "other")
    cli("add", repo.url, "--skill", "greet")
    cli("emit")
    assert "greet/notes.txt" in read_tree(".claude/skills")
