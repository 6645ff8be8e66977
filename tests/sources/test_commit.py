"""Only what is asked for is fetched, and only that counts."""

import os
import shutil
from pathlib import Path

import pytest

from skillgen.errors import Report
from skillgen.files.source import DISK
from skillgen.sources.cache import cache_folder
from skillgen.sources.commit import Commit
from skillgen.sources.fetch import fetch
from skillgen.sources.listing import CommitPaths
from skillgen.sources.spec import parse_remote
from tests.sources.publishing import PACK, Repository, emitted, saying
from tests.trees import read_tree, skill, write_tree

LFS = "version https://git-lfs.github.com/spec/v1\n"
APP = {"app/big.bin": "x" * 5000, "app/logo.png": LFS, "C:/odd.txt": "Odd."}


def cached():
    return {path.name for path in Path(cache_folder()).glob("*/tree/**/*") if path.is_file()}


@pytest.mark.parametrize("server", ["filters", "sends all", "sends no single files"])
def test_nothing_outside_the_subdirectory_counts(cli, repo, monkeypatch, server):
    repo.git("config", "uploadpack.allowFilter", str(server != "sends all"))
    if server == "sends no single files":
        write_tree(Path.home(), {".gitconfig": "[protocol]\nversion=0\n"})
    repo.publish(PACK | APP)
    for module in ("commit", "unpack"):
        monkeypatch.setattr(f"skillgen.sources.{module}.ARCHIVE_BYTES", 1000)
    assert "warning" not in cli("add", f"{repo.url}#subdirectory=skills").stderr
    assert cached() == {"SKILL.md", "logo.pdf", "notes.txt"}
    shutil.rmtree(repo.folder)
    cli("emit", "--locked")
    assert len(read_tree(".claude/skills")) == 3


@pytest.mark.parametrize("choice", [["--skill", "greet"], []])
def test_only_the_skills_taken_and_what_they_link_to_are_fetched(cli, repo, choice):
    linking = saying("See [the guide](../../docs/guide.md).") | {
        "docs/guide.md": "Guide.",
        "docs/skill.md": "On.",
    }
    repo.publish(PACK | APP | linking | saying("Other.", "other") | {"skills/other/big.psd": LFS})
    said = cli("add", repo.url, *choice).stderr
    assert ("big.psd" in said, "logo.png" in said) == (not choice, False)
    assert cached() - {"big.psd"} == {"SKILL.md", "skill.md", "logo.pdf", "notes.txt", "guide.md"}
    assert ("big.psd" in cached()) == (not choice)
    shutil.rmtree(repo.folder)
    cli("emit", "--locked")
    assert b"Guide." in read_tree(".claude/skills/greet").values()
    assert not Path(".claude/skills/docs").exists()


def test_a_file_that_is_not_asked_for_never_leaves_the_server(repo):
    repo.publish(PACK | APP)
    commit = fetch(parse_remote(repo.url), None, Report()).commit
    commit.read_ahead([os.path.join(commit.unpacked.root, "skills")])
    arrived = {name for name in PACK | APP if repo.git("rev-parse", f"HEAD:{name}") in commit.objects.sizes}
    assert arrived == set(PACK)


@pytest.fixture
def linked(repo):
    write_tree(repo.folder, PACK | APP | {"shared/v2/a.md": "A.", "shared/b.md": "B."})
    links = {
        "shared/now": "v2",
        "skills/greet/a.md": "../../app/../shared/now/a.md",
        "skills/greet/loop": "loop",
        "skills/greet/dead": "../gone",
        "skills/greet/out": "/no/such/place",
        "all": "skills/",
    }
    for name, target in links.items():
        (repo.folder / name).symlink_to(target)
    repo.publish({})
    return fetch(parse_remote(repo.url), None, Report()).commit


def test_a_commit_lists_what_its_checkout_does_with_nothing_on_disk(repo, linked):
    def seen(source, top, folder):
        found = {}
        for entry in source.entries(os.path.join(top, folder)):
            kind, real = source.kind(entry.path), source.real(entry.path).removeprefix(source.real(top))
            is_folder = entry.is_dir(follow_symlinks=False)
            place = None if kind == "loop" else real
            found[entry.name] = kind, place, is_folder, entry.is_symlink(), source.is_link(entry.path)
        return found

    for folder in ("skills", "shared", "shared/now", "skills/greet", "all/greet"):
        assert seen(linked, linked.unpacked.root, folder) == seen(DISK, str(repo.folder), folder)
    assert os.listdir(linked.unpacked.root) == []


def test_reading_follows_links_and_a_name_that_no_disk_holds_fails_alone(linked):
    root, report = linked.unpacked.root, Report()
    paths = [os.path.join(root, name) for name in ("all/greet/a.md", "C:/odd.txt")]
    assert {path: file.read() for path, file in linked.read(paths, report).items()} == {paths[0]: b"A."}
    assert [it.cause for it in report.errors] == ['the entry "C:/odd.txt" is an absolute path']
    assert sorted(os.listdir(root)) == ["all", "app", "shared", "skills"]
    assert not Path(root, "shared/b.md").exists()


def test_a_search_is_led_only_to_folders_with_a_link_or_a_file_that_matters(linked):
    folders = linked.folders_above(lambda name: name == "a.md")
    names = {Path(it).relative_to(linked.top).as_posix() for it in folders}
    assert names == {"shared", "shared/v2", "skills", "skills/greet"}


def test_reading_ahead_changes_no_result(cli, repo, monkeypatch):
    page = "See [a guide](../../docs/guide.md), ${CLAUDE_PLUGIN_ROOT}/bin/go.py and ../other/SKILL.md."
    shared = {"docs/guide.md": "[More](more.md)", "docs/more.md": "M.", "bin/go.py": "", "bin/lib.py": ""}
    manifest = {".claude-plugin/plugin.json": '{"skills": ["./skills/greet", "./skills/other"]}'}
    repo.publish(PACK | saying(page) | saying("O.", "other") | saying("U.", "unlisted") | shared | manifest)
    usual = cli("emit", "--pack", repo.url, "--out", "usual", "--yes")
    shutil.rmtree(cache_folder())
    monkeypatch.setattr(Commit, "read_ahead", lambda self, paths: None)
    monkeypatch.setattr(CommitPaths, "read_first", lambda self, folder: (set(), set()))
    slow = cli("emit", "--pack", repo.url, "--out", "slow", "--yes")
    assert {"greet/_source/bin/lib.py", "greet/_source/docs/more.md"} <= read_tree("slow").keys()
    assert (read_tree("slow"), slow.stderr) == (read_tree("usual"), usual.stderr)


def test_a_subdirectory_may_be_a_link_and_so_may_a_skills_file(cli, repo):
    write_tree(repo.folder, {"real/a/page.md": skill("a", "Linked.\n")})
    (repo.folder / "real/a/SKILL.md").symlink_to("page.md")
    (repo.folder / "skills").symlink_to("real")
    repo.publish(APP)
    cli("emit", "--pack", f"{repo.url}#subdirectory=skills")
    assert "Linked." in emitted("a")


def test_another_folder_of_a_pinned_commit_is_added_to_the_cache_under_the_same_pin(cli, repo):
    repo.publish(PACK | {"more/a/SKILL.md": skill("a", "Old.\n")})
    cli("add", f"{repo.url}#subdirectory=skills")
    lock = Path("skillgen.lock").read_text()
    repo.publish({"more/a/SKILL.md": skill("a", "New.\n")})
    away = repo.folder.rename(repo.folder.with_name("away"))
    assert "the cache does not hold" in cli("add", f"{repo.url}#subdirectory=more", code=2).stderr
    away.rename(repo.folder)
    cli("add", f"{repo.url}#subdirectory=more")
    shutil.rmtree(repo.folder)
    cli("emit")
    assert "Old." in emitted("a")
    assert Path("skillgen.lock").read_text() == lock


def test_a_cache_that_cannot_be_written_does_not_keep_more_files_from_coming(cli, repo, monkeypatch):
    repo.publish(PACK | {"more/a/SKILL.md": skill("a")})
    cli("add", f"{repo.url}#subdirectory=skills")
    before = cached()
    # Permissions would not stop root, who runs the tests in a container.
    monkeypatch.setattr("os.access", lambda path, mode: not str(path).startswith(cache_folder()))
    cli("emit", "--pack", f"{repo.url}#subdirectory=more")
    assert "Do it." in emitted("a")
    assert (cached(), list(Path(cache_folder()).rglob("more"))) == (before, [])


def test_a_file_deleted_from_the_cache_is_fetched_again(cli, repo):
    repo.publish(PACK)
    cli("add", repo.url)
    cli("emit")
    next(Path(cache_folder()).rglob("notes.txt")).unlink()
    cli("check")
    assert "notes.txt" in cached()


def test_a_pin_with_the_digest_of_a_whole_tree_still_verifies(cli, repo):
    commit = repo.publish(PACK | {"README.md": "Hello.\n"})
    # What the release that pinned whole trees wrote for these files.
    digest = "9caa48d891ff0157bd312a168fbdd9d7f7097a18a89cdf3c71fb58a63e77f3f7"
    lock = f"format: 1\nsources:\n  {repo.url}:\n    commit: {commit}\n    files: {digest}\n"
    write_tree(
        ".", {"skillgen.yaml": f"packs: ['{repo.url}']", "skillgen.lock": lock.replace(digest, "a" * 64)}
    )
    assert "do not have the digest" in cli("emit", code=2).stderr
    write_tree(".", {"skillgen.lock": lock})
    cli("emit", "--locked")
    shutil.rmtree(repo.folder)
    cli("check", "--locked")


@pytest.mark.parametrize("ours", ["sha1", "sha256"])
@pytest.mark.parametrize("theirs", ["sha1", "sha256"])
def test_either_hash_works_whatever_gits_default_is(cli, sealed, tmp_path, monkeypatch, ours, theirs):
    repo = Repository(tmp_path / "team", f"--object-format={theirs}")
    commit = repo.publish(PACK)
    monkeypatch.setenv("GIT_DEFAULT_HASH", ours)
    write_tree(Path.home(), {".gitconfig": f"[init]\ndefaultObjectFormat={ours}\n"})
    cli("add", repo.url)
    assert f"commit: {commit}" in Path("skillgen.lock").read_text()
    repo.publish(saying("New."))
    shutil.rmtree(cache_folder())
    cli("emit", "--locked")
    assert "changed greet" in cli("update", "--dry-run").stdout
    cli("check", "--pack", f"{repo.url}@{commit[:10]}")
    shutil.rmtree(repo.folder)
    cli("check")


def test_the_page_of_a_skill_that_is_not_picked_is_fetched_only_once_it_is_read(cli, repo):
    repo.publish(PACK | saying("Other.", "other") | {"more/odd-folder/SKILL.md": skill("third")})
    cli("add", repo.url, "--skill", "greet")
    assert len(list(Path(cache_folder()).rglob("SKILL.md"))) == 1
    away = repo.folder.rename(repo.folder.with_name("away"))
    write_tree(".skillgen/overlays", {"other.md": "## Ours\n\nIgnored, as the skill is not taken.\n"})
    cli("emit", "--locked")
    away.rename(repo.folder)
    assert 'did you mean "third"' in cli("add", repo.url, "--skill", "thrid", code=2).stderr
    cli("add", repo.url, "--skill", "third")
    cli("emit")
    assert {path.name for path in Path(".claude/skills").glob("*/")} == {"greet", "third"}


def test_a_skill_is_known_as_one_through_a_link_into_it(cli, repo):
    linking = saying("See [the notes](../../shared/notes.md).") | saying("Other.", "other")
    write_tree(repo.folder, linking | {"skills/other/reference/notes.md": "Notes."})
    (repo.folder / "shared").symlink_to("skills/other/reference")
    repo.publish({})
    assert "a skill that the project does not get: other" in cli("add", repo.url, "--skill", "greet").stderr


def test_an_update_downloads_only_the_files_that_changed(cli, repo):
    repo.publish(PACK | saying("Old.", "other"))
    cli("add", repo.url)
    repo.publish(saying("New.", "other"))
    # The server can no longer send what did not change.
    for name in PACK:
        blob = repo.git("rev-parse", f"HEAD:{name}")
        (repo.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert "changed other" in cli("update").stdout
    assert "every pin is up to date" in cli("update").stdout
    shutil.rmtree(repo.folder)
    cli("emit", "--locked")
    assert ("New." in emitted("other"), "Do it." in emitted()) == (True, True)


@pytest.mark.parametrize("change", [{}, saying("New.", "other")])
def test_an_update_takes_nothing_from_a_damaged_cache(cli, repo, change):
    repo.publish(PACK)
    cli("add", repo.url)
    next(Path(cache_folder()).rglob("notes.txt")).write_text("Planted.")
    if change:
        repo.publish(change)
    cli("update")
    shutil.rmtree(repo.folder)
    cli("emit", "--locked")
    assert read_tree(".claude/skills")["greet/notes.txt"] == b"one\ntwo $Id$\n"


def test_each_project_is_told_of_an_lfs_pointer_that_the_cache_holds(cli, repo):
    repo.publish(PACK | {"skills/greet/big.psd": LFS})
    for flags in ([], ["--global"]):
        assert "Git LFS pointer" in cli("add", repo.url, "--yes", *flags).stderr


def test_a_linked_skill_is_found_in_a_cache_entry_that_two_projects_filled(cli, repo):
    write_tree(repo.folder, PACK | {"vendor/lent/SKILL.md": skill("lent"), "more/a/SKILL.md": skill("a")})
    (repo.folder / "skills/lent").symlink_to("../vendor/lent")
    repo.publish({})
    cli("add", f"{repo.url}#subdirectory=more", "--global")
    cli("add", f"{repo.url}#subdirectory=skills", "--skill", "greet")
    cli("add", f"{repo.url}#subdirectory=skills")
    cli("emit")
    assert "Do it." in emitted("lent")


@pytest.mark.parametrize("page", ["SKILL.md", "SKILL.md.jinja"])
def test_what_another_project_left_in_the_cache_does_not_change_a_skill(cli, repo, page):
    tools = "allowed-tools: Bash(${CLAUDE_PLUGIN_ROOT}/skills/other/run.sh)\n"
    greet = skill("greet").replace("description:", f"{tools}description:")
    other = {f"skills/other/{page}": skill("other"), "skills/other/run.sh": "echo\n"}
    repo.publish({"skills/greet/SKILL.md": greet} | other)
    added = cli("add", f"{repo.url}#subdirectory=skills/greet", "--yes")
    assert "a skill that the project does not get: other" in added.stderr
    cli("emit")
    cli("add", repo.url, "--list")
    cli("check", "--locked")


def test_a_submodule_is_warned_of_in_a_skill_that_has_only_its_page(cli, repo):
    commit = repo.publish(saying("Run lib/tool."))
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},skills/greet/lib")
    repo.git("commit", "-m", "Add a submodule")
    assert "submodules are not fetched" in cli("add", repo.url).stderr
    assert "submodules" not in cli("emit").stderr
