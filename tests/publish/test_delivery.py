import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tracemalloc

import pytest

from skillgen.commands.bundle import bundle
from skillgen.limits import MIB
from tests.publish.repository import git
from tests.trees import MANIFEST, read_tree, skill, write_tree

ELSEWHERE = """
import contextlib, os, time
from skillgen.__main__ import run
os.umask(0o077)
time.time = lambda: 2_000_000_000.0
scandir, listdir = os.scandir, os.listdir
class Reversed(list, contextlib.AbstractContextManager):
    def __exit__(self, *error): pass
os.scandir = lambda path: Reversed(reversed(list(scandir(path))))
os.listdir = lambda path: listdir(path)[::-1]
run()
"""


def state(folder):
    return {name: (data, (folder / name).stat().st_mode) for name, data in read_tree(folder, True).items()}


def test_another_umask_clock_locale_and_directory_order_give_the_same_bytes(cli, here, team, fmt):
    cli("bundle", team, "--format", fmt, "--out", "dist")
    copy = shutil.copytree(team, here / "far/away/team")
    for path in copy.rglob("*"):
        os.utime(path, (86_400, 86_400))
        path.chmod(path.stat().st_mode & 0o700)
    env = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "TZ": "Asia/Tokyo"}
    command = [sys.executable, "-c", ELSEWHERE, "bundle", "--format", fmt, "--out", here / "again"]
    subprocess.run(command, cwd=copy, env=env | {"PYTHONHASHSEED": "7"}, check=True)
    assert state(here / "again") == state(here / "dist")


def test_a_second_run_writes_nothing(cli, here, team, fmt):
    cli("bundle", team, "--format", fmt, "--out", "dist")
    for path in (paths := list((here / "dist").rglob("*"))):
        os.utime(path, (1, 1))
    assert "up to date" in cli("bundle", team, "--format", fmt, "--out", "dist").stdout
    assert {path.stat().st_mtime for path in paths} == {1}


@pytest.mark.parametrize("fmt", ["zip", "plugin", "site"])
def test_a_rebuilt_bundle_is_a_fresh_one_beside_the_users_files(cli, here, team, fmt):
    theirs = {"CNAME": b"x\n", "mine.zip": b"PK", "skills/mine/SKILL.md": b"x", "catalogue/mine.html": b"x"}
    write_tree(here / "dist", theirs)
    cli("bundle", team, "--format", fmt, "--out", "dist")
    shutil.rmtree(team / "skills/deploy")
    write_tree(team, {"skills/review/notes.md": "New.\n"})
    for out in ("dist", "fresh"):
        cli("bundle", team, "--format", fmt, "--out", out)
    assert read_tree("dist", True) == read_tree("fresh", True) | theirs
    assert not (here / "dist/skills/deploy").exists()


def test_a_resource_may_turn_from_a_folder_into_a_file(cli, here, team):
    cli("bundle", team, "--format", "plugin", "--out", "dist")
    shutil.rmtree(team / "skills/deploy/scripts")
    write_tree(team, {"skills/deploy/scripts": "Now a file.\n"})
    cli("bundle", team, "--format", "plugin", "--out", "dist")
    assert (here / "dist/skills/deploy/scripts").read_text() == "Now a file.\n"


def test_a_foreign_file_in_the_way_stops_all_writing(cli, here, team):
    write_tree(here, {"dist/index.html": "My page."})
    result = cli("bundle", team, "--format", "site", "--out", "dist", code=1)
    assert "dist/index.html: a file that skillgen did not write" in result.stderr
    assert read_tree("dist", True) == {"index.html": b"My page."}


def test_an_edited_file_is_neither_overwritten_nor_deleted(cli, here, team):
    cli("bundle", team, "--format", "plugin", "--out", "dist")
    write_tree(here / "dist/skills", {"deploy/SKILL.md": "Edited.", "review/SKILL.md": "Edited."})
    before = read_tree("dist", True)
    result = cli("bundle", team, "--format", "plugin", "--out", "dist", "--exclude", "deploy", code=1)
    assert result.stderr.count("edited by hand") == 2
    assert read_tree("dist", True) == before


def test_a_site_checked_out_with_crlf_gets_back_the_bytes_of_its_digests(cli, here, team):
    cli("bundle", team, "--format", "site", "--out", "dist")
    before, path = read_tree("dist"), here / "dist/.well-known/agent-skills/review.skill.md"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    cli("bundle", team, "--format", "site", "--out", "dist")
    assert read_tree("dist") == before


def test_nothing_is_written_through_a_symlink(cli, here, team):
    write_tree(here, {"dist/keep": "", "other/keep": ""})
    (here / "dist/catalogue").symlink_to("../other")
    assert "a symlink" in cli("bundle", team, "--format", "site", "--out", "dist", code=1).stderr
    assert list(read_tree("other")) == ["keep"]


def test_a_manifest_cannot_name_a_file_outside_the_folder(cli, here, team):
    digest = hashlib.sha256((team / "LICENSE").read_bytes()).hexdigest()
    manifest = {"format": 1, "skills": {}, "bundled": {"../team/LICENSE": ["site", digest]}}
    write_tree(here / "dist", {MANIFEST: json.dumps(manifest)})
    assert "damaged" in cli("bundle", team, "--format", "site", "--out", "dist").stderr
    assert (team / "LICENSE").exists()


def test_emit_and_bundle_keep_each_others_records(cli, team):
    cli("bundle", team, "--format", "zip", "--out", "dist")
    cli("emit", "--pack", team, "--out", "dist")
    cli("bundle", team, "--format", "zip", "--out", "dist", "--exclude", "deploy")
    assert "deploy.zip" not in read_tree("dist")
    cli("clean", "--out", "dist")
    assert list(read_tree("dist")) == ["review.zip"]
    cli("bundle", team, "--format", "zip", "--out", "dist", "--exclude", "review")
    assert list(read_tree("dist")) == ["deploy.zip"]


def test_formats_and_packs_share_a_folder_without_pruning_each_other(cli, here, team):
    other = write_tree(here / "other", {"solo/SKILL.md": skill("solo")})
    runs = [(other, "zip"), *((team, fmt) for fmt in ("pack", "zip", "plugin", "site"))]
    for pack, fmt in runs:
        cli("bundle", pack, "--format", fmt, "--out", "dist")
    for pack, fmt in runs:
        assert "up to date" in cli("bundle", pack, "--format", fmt, "--out", "dist").stdout


@pytest.mark.parametrize("source", ["SKILL.md", "skill/SKILL.md"])
def test_bundles_inside_the_pack_are_never_read_back(cli, here, source):
    write_tree(here, {source: skill("skill")})
    formats = ("plugin", "site", "zip", "pack")
    for fmt in formats:
        cli("bundle", "--format", fmt, "--out", here.parent / "outside" / fmt)
    for fmt in formats * 2:
        cli("bundle", "--format", fmt, "--out", f"dist/{fmt}")
    assert read_tree("dist") == read_tree(here.parent / "outside")
    write_tree(here, {source: skill("renamed")})
    cli("emit", "--pack", ".")
    assert list(read_tree(".claude/skills")) == ["renamed/SKILL.md"]


def test_the_output_folder_may_be_the_one_that_holds_the_pack(cli, here, team, fmt):
    cli("bundle", "team", "--format", fmt, "--out", ".")
    assert "up to date" in cli("bundle", "team", "--format", fmt, "--out", ".").stdout


@pytest.mark.parametrize(("fmt", "out"), [("plugin", "team"), ("zip", "team/skills/deploy")])
def test_an_output_folder_among_the_sources_is_refused(cli, team, fmt, out):
    before = read_tree(team, True)
    assert "holds sources" in cli("bundle", team, "--format", fmt, "--out", out, code=2).stderr
    assert read_tree(team, True) == before


@pytest.mark.parametrize("out", [".", "scripts"])
def test_a_folder_of_a_lone_skills_own_files_is_refused(cli, here, out):
    write_tree(here, {"SKILL.md": skill("solo"), "scripts/run.sh": "echo\n"})
    assert 'files of the skill "solo"' in cli("bundle", "--format", "zip", "--out", out, code=2).stderr


@pytest.mark.parametrize("stop", range(1, 9))
def test_the_run_after_an_interrupted_one_finishes_though_the_pack_has_changed(here, team, stop):
    def interrupt(done, total):
        if done == stop:
            raise KeyboardInterrupt

    bundle(team, format="plugin", out="dist", skills="review")
    write_tree(team, {"LICENSE": "Another.\n", "skills/extra/SKILL.md": skill("extra")})
    with pytest.raises(KeyboardInterrupt):
        bundle(team, format="plugin", out="dist", vars={"owner": "Ada"}, progress=interrupt)
    for out in ("dist", "fresh"):
        bundle(team, format="plugin", out=out, exclude="deploy")
    assert read_tree("dist", True) == read_tree("fresh", True)


def test_a_check_writes_nothing_and_shows_a_diff_until_the_bundle_is_rebuilt(cli, here, team, fmt):
    command = ("bundle", team, "--format", fmt, "--out", "dist")
    assert "out of date" in cli(*command, "--check", code=1).stderr
    assert not (here / "dist").exists()
    cli(*command)
    assert "up to date" in cli(*command, "--check").stdout
    before = read_tree("dist", True)
    write_tree(team, {"partials/sign.md": "Cheers.\n"})
    assert "\n-Thanks.\n+Cheers.\n" in cli(*command, "--check", code=1).stdout
    assert json.loads(cli(*command, "--check", "--json", code=1).stdout)["up_to_date"] is False
    assert read_tree("dist", True) == before


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda dist: write_tree(dist, {"skills/review/SKILL.md": "Edited.\n"}), "-Edited."),
        (lambda dist: (dist / "plugin.json").unlink(), "+++ b/dist/plugin.json"),
        (lambda dist: (dist / "skills/deploy/scripts/run.sh").chmod(0o644), "the exec bit is missing"),
        (lambda dist: (dist / MANIFEST).write_text("{"), f"+++ b/dist/{MANIFEST}"),
    ],
)
def test_a_check_finds_what_changed_in_the_output(cli, here, team, spoil, said):
    cli("bundle", team, "--format", "plugin", "--out", "dist")
    spoil(here / "dist")
    assert said in cli("bundle", team, "--format", "plugin", "--out", "dist", "--check", code=1).stdout


def test_a_check_forgives_the_line_endings_of_a_checkout(cli, here, team):
    cli("bundle", team, "--format", "plugin", "--out", "dist")
    for name in ("plugin.json", "skills/review/SKILL.md", MANIFEST):
        (here / "dist" / name).write_bytes((here / "dist" / name).read_bytes().replace(b"\n", b"\r\n"))
    assert "up to date" in cli("bundle", team, "--format", "plugin", "--out", "dist", "--check").stdout


def test_force_replaces_an_edit_after_saving_it(here, team):
    bundle(team, format="plugin", out="dist")
    before = read_tree("dist")
    write_tree("dist", {"skills/review/SKILL.md": "Edited."})
    result = bundle(team, format="plugin", out="dist", force=True)
    assert read_tree("dist") == before
    assert read_tree(result.backup) == {"skills/review/SKILL.md": b"Edited."}


@pytest.mark.parametrize(("fmt", "out"), [("plugin", "."), ("site", "docs"), ("zip", "uploads")])
@pytest.mark.parametrize("their_line", [0, 4])
def test_a_rebuild_mends_what_a_merge_left_of_generated_files(cli, here, fmt, out, their_line):
    def commit(changes):
        lines = {n: f"Step {n}." for n in range(12)} | changes
        write_tree(here, {".pack/skills/a/SKILL.md": skill("a", "\n\n".join(lines.values()) + "\n")})
        cli("bundle", ".pack", "--format", fmt, "--out", out)
        git("add", "-A")
        git("commit", "-qm", "Change")

    write_tree(here, {".pack/pack.yaml": "name: team\n"})
    git("init", "-qb", "main")
    commit({})
    git("checkout", "-qb", "theirs")
    commit({their_line: "Theirs.", 8: "Only theirs."})
    git("checkout", "-q", "main")
    commit({0: "Ours.", 11: "Only ours."})
    assert "CONFLICT" in git("merge", "theirs", code=1)
    cli("bundle", ".pack", "--format", fmt, "--out", out, "--check", code=1)
    commit({0: "Settled.", 8: "Only theirs.", 11: "Only ours."})
    cli("bundle", ".pack", "--format", fmt, "--out", here.parent / "fresh")
    built = {
        name: data for name, data in read_tree(out, True).items() if not name.startswith((".git/", ".pack/"))
    }
    assert built == read_tree(here.parent / "fresh", True)


@pytest.mark.parametrize("flags", [[], ["--force"]])
@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_source_archive_never_gets_other_content_under_its_version(cli, here, team, flags, is_recorded):
    cli("bundle", team, "--format", "pack", "--out", "dist")
    if not is_recorded:
        (here / "dist" / MANIFEST).unlink()
    before = read_tree("dist", True)
    write_tree(team, {"partials/sign.md": "Cheers.\n"})
    said = cli("bundle", team, "--format", "pack", "--out", "dist", *flags, code=1).stderr
    assert "give the pack a new version" in said
    assert ("team/partials/sign.md" in said) == is_recorded
    assert read_tree("dist", True) == before


def test_an_archive_of_the_same_files_from_another_zlib_is_kept(cli, here, team, monkeypatch):
    usual = gzip.GzipFile
    with monkeypatch.context() as patch:
        patch.setattr(gzip, "GzipFile", lambda *args, **more: usual(*args, **more | {"compresslevel": 1}))
        cli("bundle", team, "--format", "pack", "--out", "dist")
    before = read_tree("dist")
    for out in ("dist", "fresh"):
        cli("bundle", team, "--format", "pack", "--out", out)
    assert read_tree("dist") == before != read_tree("fresh")
    cli("bundle", team, "--format", "pack", "--out", "dist", "--check")


def test_a_source_archive_that_a_crash_filled_with_zeros_is_written_again(cli, here, team):
    cli("bundle", team, "--format", "pack", "--out", "dist")
    before = read_tree("dist")
    write_tree("dist", {"team-1.2.0.tar.gz": bytes(70)})
    cli("bundle", team, "--format", "pack", "--out", "dist")
    assert read_tree("dist") == before


def test_memory_does_not_grow_with_the_resources(here, team, fmt):
    bundle(team, format=fmt, out="warm")
    write_tree(team, {f"skills/deploy/data/{n}.bin": b"\0" + os.urandom(MIB) for n in range(16)})
    tracemalloc.start()
    try:
        bundle(team, format=fmt, out="dist")
        assert tracemalloc.get_traced_memory()[1] < 8 * MIB
    finally:
        tracemalloc.stop()


def test_a_page_that_another_highlighter_coloured_is_kept_until_its_text_changes(cli, here, team):
    site, script = ("bundle", team, "--format", "site", "--out", "site"), "skills/deploy/scripts/run.sh"
    other_version = "import skillgen.publish.site.code as it; it._class_of = lambda kind: 'k'"
    run = "from skillgen.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", f"{other_version}; {run}", *site], check=True)
    cli("bundle", team, "--format", "site", "--out", "fresh")
    assert (before := read_tree("site")) != read_tree("fresh")
    cli(*site, "--check")
    cli(*site)
    assert read_tree("site") == before
    (team / script).write_text("#!/bin/sh\necho no\n")
    assert "deploy--scripts-run-sh.html" in cli(*site, "--check", code=1).stdout


def test_an_empty_name_for_the_pack_is_refused(cli, here):
    assert "no pack is named" in cli("bundle", "", "--format", "zip", "--out", "dist", code=2).stderr
