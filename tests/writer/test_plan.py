import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import skillgen
from skillgen.files.tree import File
from skillgen.manifest import PENDING
from skillgen.writer.apply import carry_out
from skillgen.writer.generated import plan_bundle
from tests.trees import MANIFEST, read_tree, skill, write_tree

OUT = Path(".claude/skills")
PDF = b"%PDF-1.4\r\n\x00\xff\r\n"


@pytest.fixture(autouse=True)
def pack(here):
    files = {
        "a/SKILL.md": skill("a"),
        "a/bin/run.sh": "#!/bin/sh\n",
        "a/doc.pdf": PDF,
        "b/SKILL.md": skill("b"),
    }
    write_tree("p", files)
    os.chmod("p/a/bin/run.sh", 0o755)


@pytest.fixture
def run(cli):
    return lambda command, *flags, code=0: cli(command, "--pack", "p", *flags, code=code)


def stamps():
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in [OUT, *OUT.rglob("*")]}


def test_a_second_run_writes_nothing(run):
    run("emit")
    before = stamps()
    assert run("emit").stdout == ".claude/skills: 2 skills, up to date\n"
    assert stamps() == before
    assert sorted(os.listdir(OUT)) == [MANIFEST, "a", "b"]


def test_an_equal_file_is_left_alone_and_becomes_ours(run):
    page = write_tree(OUT, {"b/SKILL.md": skill("b")}) / "b/SKILL.md"
    before = stamps()[page]
    run("emit")
    assert stamps()[page] == before
    write_tree("p", {"b/SKILL.md": skill("b", "new")})
    run("emit")
    assert (OUT / "b/SKILL.md").read_text() == skill("b", "new")


def test_check_shows_a_diff_and_needs_no_manifest(run):
    assert ".claude/skills/b/SKILL.md" in run("check", code=1).stdout
    assert not OUT.parent.exists()
    run("emit")
    (OUT / MANIFEST).unlink()
    run("check")
    write_tree("p", {"b/SKILL.md": skill("b", "new")})
    assert "-Do it.\n+new\n\\ No newline at end of file\n" in run("check", code=1).stdout


def test_what_upstream_removed_or_renamed_is_removed_exactly(run):
    run("emit")
    write_tree(OUT, {"b/notes.txt": "mine"})
    shutil.rmtree("p/b")
    os.rename("p/a/bin", "p/a/scripts")
    run("check", code=1)
    run("emit")
    assert list(read_tree(OUT)) == ["a/SKILL.md", "a/doc.pdf", "a/scripts/run.sh", "b/notes.txt"]
    assert not (OUT / "a/bin").exists()


def test_a_file_and_a_folder_can_swap_places(run):
    run("emit")
    shutil.rmtree("p/a/bin")
    os.remove("p/a/doc.pdf")
    write_tree("p", {"a/bin": "file", "a/doc.pdf/x": "folder"})
    run("emit")
    assert read_tree(OUT) == read_tree("p")


def test_other_peoples_files_survive_an_empty_result(run):
    theirs = {"mine/SKILL.md": b"x", "notes.txt": b"y", "a/extra.md": b"z"}
    write_tree(OUT, theirs)
    run("emit")
    run("check")
    run("emit", "--exclude", "a,b")
    assert read_tree(OUT, manifest=True) == theirs


@pytest.mark.parametrize("emitted_first", [True, False])
def test_an_edit_or_a_namesake_stops_everything_until_forced(run, emitted_first):
    if emitted_first:
        run("emit")
    write_tree(OUT, {"b/SKILL.md": "mine\n"})
    write_tree("p", {"a/SKILL.md": skill("a", "new")})
    before = read_tree(".", manifest=True)
    stderr = run("emit", "--target", "agents,claude", code=1).stderr
    assert all(part in stderr for part in [".claude/skills/b/SKILL.md: ", "adopt", "--force"])
    assert (read_tree(".", manifest=True), Path(".agents").exists()) == (before, False)
    assert "-mine\n" in run("check", code=1).stdout
    backup = run("emit", "--force").stderr.split()[-1]
    assert (read_tree(backup), read_tree(OUT)) == ({"b/SKILL.md": b"mine\n"}, read_tree("p"))


def test_an_edited_file_that_upstream_removed_is_not_deleted(run):
    run("emit")
    write_tree(OUT, {"b/SKILL.md": "mine"})
    shutil.rmtree("p/b")
    assert "no longer in any pack" in run("emit", code=1).stderr
    assert (OUT / "b/SKILL.md").read_text() == "mine"


def test_a_folder_in_the_way_is_saved_whole(run):
    write_tree(OUT, {"a/doc.pdf/mine": "x", "b": "y"})
    run("emit", code=1)
    assert read_tree(run("emit", "--force").stderr.split()[-1]) == {"a/doc.pdf/mine": b"x", "b": b"y"}
    run("check", "--exact")


def test_bits_and_bytes_survive_and_a_lost_bit_is_drift(run):
    run("emit")
    script = OUT / "a/bin/run.sh"
    assert (script.stat().st_mode & 0o777, (OUT / "a/doc.pdf").read_bytes()) == (0o755, PDF)
    script.chmod(0o644)
    assert "exec bit" in run("check", code=1).stdout
    run("emit")
    assert script.stat().st_mode & 0o777 == 0o755


def test_crlf_from_git_is_neither_drift_nor_an_edit(run):
    run("emit")
    for path in (OUT / "b/SKILL.md", OUT / MANIFEST):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    before = stamps()
    run("check"), run("emit"), run("check", "--exact", code=1)
    assert stamps() == before
    write_tree("p", {"b/SKILL.md": skill("b", "new")})
    assert "1 file updated" in run("emit").stdout


def test_line_endings_count_in_a_binary_file(run):
    run("emit")
    (OUT / "a/doc.pdf").write_bytes(PDF.replace(b"\r\n", b"\n"))
    assert "Binary files" in run("check", code=1).stdout


def test_exact_forgives_no_extra_file(run):
    run("emit"), run("check", "--exact")
    write_tree(OUT, {"notes.txt": "x\n"})
    assert "--- a/.claude/skills/notes.txt\n+++ /dev/null" in run("check", "--exact", code=1).stdout


def test_packs_whose_folders_share_a_name_do_not_prune_each_other(cli, here):
    write_tree(".", {"one/skills/x/SKILL.md": skill("x"), "two/skills/y/SKILL.md": skill("y")})
    cli("emit", "--pack", "one/skills"), cli("emit", "--pack", here / "two/skills")
    assert list(read_tree(OUT)) == ["x/SKILL.md", "y/SKILL.md"]
    write_tree(".", {"two/skills/y/SKILL.md": skill("z")})
    cli("emit", "--pack", "two/skills")
    assert list(read_tree(OUT)) == ["x/SKILL.md", "z/SKILL.md"]
    assert "two" not in (OUT / MANIFEST).read_text()


def test_a_narrowed_run_prunes_nothing_else(run):
    run("emit"), run("emit", "--skill", "b")
    assert read_tree(OUT) == read_tree("p")


def test_a_plain_run_is_the_whole_truth(cli):
    cli("emit", "--pack", "base", "--target", "claude,codex")
    write_tree(".", {"skillgen.yaml": "packs: [./p]"})
    cli("emit")
    assert (read_tree(OUT), read_tree(".agents", manifest=True)) == (read_tree("p"), {})


@pytest.mark.parametrize("targets", ["claude,agents", "agents,claude"])
def test_two_targets_that_are_one_folder_get_the_spec_layout_once(cli, targets):
    OUT.parent.mkdir()
    OUT.symlink_to("../.agents/skills")
    assert cli("emit", "--pack", "base", "--target", targets).stdout.count("\n") == 1
    assert "up to date" in cli("emit", "--pack", "base", "--target", targets).stdout
    assert 'description: "' in (OUT / "api-design/SKILL.md").read_text()


def test_an_older_version_does_not_replace_a_newer_one(cli):
    for version in ("1.9.0", "1.10.0"):
        write_tree(
            version, {"pack.yaml": f"name: p\nversion: {version}", "skills/a/SKILL.md": skill("a", version)}
        )
        cli("emit", "--pack", version)
    assert "the older 1.9.0" in cli("emit", "--pack", "1.9.0", code=1).stderr
    cli("emit", "--pack", "1.9.0", "--force")
    assert (OUT / "a/SKILL.md").read_text().endswith("1.9.0")


@pytest.mark.parametrize(
    ("link", "target"), [("b", ""), ("b/SKILL.md", "SKILL.md"), (".skillgen-tmp", "SKILL.md")]
)
def test_no_symlink_leads_a_write_or_a_delete_outside(run, here, link, target):
    run("emit")
    outside = write_tree(here / "outside", {"SKILL.md": skill("b")})
    shutil.rmtree(OUT / "b")
    (OUT / link).parent.mkdir(exist_ok=True)
    (OUT / link).symlink_to(outside / target)
    run("clean")
    write_tree("p", {"b/SKILL.md": skill("b", "new")})
    run("emit", "--force")
    assert (read_tree(outside), read_tree(OUT)) == ({"SKILL.md": skill("b").encode()}, read_tree("p"))


@pytest.mark.parametrize("path", ["../../../p/b/SKILL.md", "/etc/x", "..\\x", "C:x", "", "\ud800"])
def test_a_manifest_cannot_name_a_path_outside(run, path):
    run("emit")
    sound = (OUT / MANIFEST).read_text()
    manifest = json.loads(sound)
    files = manifest["records"][-2]["files"]
    files[path] = files["SKILL.md"]
    (OUT / MANIFEST).write_text(json.dumps(manifest))
    assert "damaged" in run("emit").stderr
    assert ((OUT / MANIFEST).read_text(), read_tree(OUT)) == (sound, read_tree("p"))


def test_a_manifest_of_a_later_format_is_not_taken_for_damage(run):
    write_tree(OUT, {MANIFEST: '{"format": 3}'})
    assert "upgrade" in run("emit", code=2).stderr


def test_a_format_1_manifest_opens_whole(cli):
    digest = "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881"
    files = {"SKILL.md": {"executable": False, "sha256": digest}}
    entry = {"files": files, "pack": "old", "roles": [], "source": "", "triggers": [], "version": "1"}
    write_tree(OUT, {MANIFEST: json.dumps({"format": 1, "skills": {"a": entry}}), "a/SKILL.md": "x"})
    cli("clean")
    assert read_tree(OUT, manifest=True) == {}


def test_clean_keeps_edits_and_foreign_files(cli, run):
    run("emit", "--target", "claude,codex")
    write_tree(OUT, {"b/SKILL.md": "mine", "notes": "x"})
    assert "b/SKILL.md: kept" in cli("clean").stderr
    assert (read_tree(OUT), read_tree(".agents")) == ({"b/SKILL.md": b"mine", "notes": b"x"}, {})


def test_a_dry_run_names_the_files_and_writes_nothing(run):
    assert "would create .claude/skills/b/SKILL.md" in run("emit", "--dry-run").stdout
    assert os.listdir() == ["p"]


def test_clean_spares_what_is_excluded_and_knows_a_typo(cli, run):
    run("emit")
    assert 'no generated skill "bb"' in cli("clean", "--skill", "bb", code=2).stderr
    run("clean", "--exclude", "b"), run("clean", "--skill", "a")
    assert list(read_tree(OUT)) == ["b/SKILL.md"]


def test_a_fix_of_line_endings_in_the_pack_arrives(run):
    write_tree("p", {"a/bin/run.sh": b"#!/bin/sh\r\n"})
    run("emit")
    write_tree("p", {"a/bin/run.sh": b"#!/bin/sh\n"})
    run("check", code=1), run("emit")
    assert (OUT / "a/bin/run.sh").read_bytes() == b"#!/bin/sh\n"


def test_nested_empty_folders_give_way_to_a_file(run):
    (OUT / "a/doc.pdf/one/two").mkdir(parents=True)
    run("emit")
    assert (OUT / "a/doc.pdf").read_bytes() == PDF


def emit_version(cli, version, body, code=0):
    files = {"pack.yaml": f"name: p\nversion: '{version}'", "skills/a/SKILL.md": skill("a", body)}
    write_tree("versioned", files)
    return cli("emit", "--pack", "versioned", code=code)


@pytest.mark.parametrize(("version", "code"), [("1.9.0-SNAPSHOT", 1), ("1.11.0-SNAPSHOT", 0), ("nightly", 0)])
def test_a_version_of_another_scheme_is_compared_by_its_numbers(cli, version, code):
    emit_version(cli, "1.10.0", "First.\n")
    emit_version(cli, version, "Second.\n", code)
    assert (OUT / "a/SKILL.md").read_text() == skill("a", "First.\n" if code else "Second.\n")


def test_an_older_version_with_the_same_files_is_no_downgrade(cli):
    emit_version(cli, "2.0", "Same.\n")
    assert not emit_version(cli, "1.0", "Same.\n").stderr


def test_exact_needs_no_manifest_and_counts_line_endings(run):
    write_tree("p", {"a/notes.txt": b"one\r\ntwo\r\n"})
    run("emit")
    (OUT / MANIFEST).unlink()
    run("check", "--exact")
    write_tree(OUT, {"a/notes.txt": b"one\ntwo\n"})
    assert "a/notes.txt" in run("check", "--exact", code=1).stdout


def test_a_file_that_either_record_of_a_skill_has_is_no_edit(run):
    """Git keeps both branches' records, and may take each file from another branch."""
    records = []
    for text in ("one", "two"):
        write_tree("p", {"b/SKILL.md": skill("b", f"{text}\n")})
        run("emit")
        records += [it for it in (OUT / MANIFEST).read_text().splitlines(True) if '"skill": "b"' in it]
    (OUT / MANIFEST).write_text((OUT / MANIFEST).read_text().replace(records[1], "".join(records)))
    one, two = skill("b", "one\n"), skill("b", "two\n")
    write_tree(OUT, {"b/SKILL.md": f"<<<<<<< ours\n{one}=======\n{two}>>>>>>> theirs\n"})
    write_tree("p", {"b/SKILL.md": skill("b", "three\n")})
    run("emit")
    assert (OUT / "b/SKILL.md").read_text() == skill("b", "three\n")


def test_the_same_version_spelled_otherwise_is_no_downgrade(cli):
    for version in ("1.0", "1.0.0", "1.0-SNAPSHOT", "v1.0-nightly"):
        emit_version(cli, version, f"{version}\n")
    assert (OUT / "a/SKILL.md").read_text() == skill("a", "v1.0-nightly\n")


def test_the_files_that_need_no_change_are_counted(run):
    run("emit")
    write_tree("p", {"b/SKILL.md": skill("b", "new")})
    os.remove("p/a/doc.pdf")
    assert [skillgen.check(packs=["p"], exact=it).folders[0].unchanged for it in (False, True)] == [2, 2]


@pytest.mark.parametrize(
    ("is_ours", "text", "cause", "fix"),
    [
        (True, "mine\n", "edited by hand", "keep the edit with `skillgen adopt b`"),
        (True, "<<<<<<< is a marker\n", "edited by hand", "keep the edit with `skillgen adopt b`"),
        (
            True,
            "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n",
            "it holds git's conflict markers",
            "if nobody edited",
        ),
        (False, "mine\n", "a file that skillgen did not write is in the way", "move it, keep it with"),
    ],
)
def test_each_kind_of_work_in_the_way_has_its_own_cause_and_fix(run, is_ours, text, cause, fix):
    if is_ours:
        run("emit")
    write_tree(OUT, {"b/SKILL.md": text})
    first, second = run("emit", code=1).stderr.splitlines()
    assert (f"b/SKILL.md: {cause}" in first, fix in second) == (True, True)


def test_only_a_run_on_other_packs_warns_that_it_takes_a_skill_over(cli, run):
    write_tree(".", {"q/b/SKILL.md": skill("b", "Other.\n")})
    run("emit")
    assert 'takes this skill over from another pack, "p"' in cli("emit", "--pack", "q").stderr
    write_tree(".", {"skillgen.yaml": "packs: [./p]"})
    assert not cli("emit").stderr


def test_a_damaged_manifest_leaves_alone_and_names_the_skills_that_it_cannot_place(run):
    run("emit")
    write_tree(OUT, {MANIFEST: "{", "old/SKILL.md": skill("old"), "notes/x.txt": "x"})
    assert re.findall(r"(\w+): left alone", run("emit").stderr) == ["old"]


def test_the_merge_rule_is_there_while_a_folder_in_git_has_skills(run):
    rule = OUT / ".gitattributes"
    subprocess.run(["git", "init", "-q"], check=True)
    run("emit"), run("emit", "--exclude", "a")
    assert MANIFEST in rule.read_text()
    run("clean")
    assert not rule.exists()
    write_tree(OUT, {".gitattributes": "* text\n"})
    run("emit"), run("clean")
    assert rule.read_text() == "* text\n"


def test_nested_folders_go_with_their_last_file(run):
    write_tree("p", {"b/one/two/three/x.txt": "x"})
    run("emit"), run("emit", "--exclude", "b")
    assert sorted(os.listdir(OUT)) == [MANIFEST, "a"]


def test_a_bundle_counts_line_endings_and_keeps_its_records_beside_skills(run):
    files = {"x.txt": File(b"x\n"), "y.txt": File(b"y\n"), "z.txt": File(b"z\n")}
    OUT.mkdir(parents=True)
    carry_out([plan_bundle(str(OUT), "site", files)])
    run("emit")
    write_tree(OUT, {"x.txt": b"x\r\n"})
    plan = plan_bundle(str(OUT), "site", {name: files[name] for name in ("x.txt", "y.txt")})
    found = {(it.action, it.path, it.conflict) for it in plan.changes}
    assert (found, plan.unchanged) == ({("update", "x.txt", None), ("delete", "z.txt", None)}, 1)


def test_a_pending_record_counts_only_for_a_file_that_was_written(run):
    run("emit")
    old = read_tree(OUT, manifest=True)
    write_tree("p", {"b/SKILL.md": skill("b", "New.\n")})
    run("emit")
    write_tree(OUT, {PENDING: (OUT / MANIFEST).read_bytes()} | old)
    run("emit", "--skill", "a")
    assert read_tree(OUT, manifest=True) == old


def test_a_pending_manifest_is_tidied_even_if_it_is_empty(run):
    run("emit")
    write_tree(OUT, {PENDING: ""})
    run("emit")
    assert not (OUT / PENDING).exists()
