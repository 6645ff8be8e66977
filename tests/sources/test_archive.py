import gzip
import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skillgen
from skillgen.limits import ARCHIVE_BYTES, MIB
from tests.sources.publishing import BINARY, PACK, SCRIPT, emitted, member, saying, state, tar_of, zip_of
from tests.trees import read_tree, skill, write_tree

pytestmark = pytest.mark.usefixtures("sealed")
FILES = PACK | SCRIPT
HUGE = tarfile.TarInfo("team/huge")
HUGE.size = ARCHIVE_BYTES + 1
HUGE_HEADER = member("team/header", tarfile.XHDTYPE)
HUGE_HEADER.size = ARCHIVE_BYTES


@pytest.mark.parametrize(
    "data",
    [
        *(tar_of(FILES, mode=mode) for mode in ("w", "w:gz", "w:bz2", "w:xz")),
        *(pack(FILES, top) for pack in (tar_of, zip_of) for top in ("", "./", "team-1.0/")),
        zip_of({name.replace("/", "\\"): text for name, text in FILES.items()}, "team\\"),
        zip_of({f"team/{name}": text for name, text in FILES.items()} | {"__MACOSX/team/._x": ""}, ""),
    ],
    ids=range(12),
)
def test_an_archive_gives_the_bytes_and_exec_bits_of_its_folder(cli, data):
    Path("team.bin").write_bytes(data)
    cli("emit", "--pack", "team.bin", "--out", "skills")
    assert read_tree("skills") == {
        name[7:]: BINARY if t is BINARY else t.encode() for name, t in FILES.items()
    }
    assert [os.stat(f"skills/greet/{name}").st_mode & 0o100 for name in ("run.sh", "logo.pdf")] == [0o100, 0]


def test_links_that_stay_inside_become_files(cli):
    links = [
        member("team/skills/greet/soft.pdf", tarfile.SYMTYPE, "logo.pdf"),
        member("team/skills/greet/hard.pdf", tarfile.LNKTYPE, "team/skills/greet/logo.pdf"),
    ]
    Path("team.tgz").write_bytes(tar_of(PACK, more=links))
    tree = skillgen.render_tree(packs="team.tgz")
    assert tree["greet/soft.pdf"].read() == tree["greet/hard.pdf"].read() == BINARY


def link(name, target):
    return member(f"team/{name}", tarfile.SYMTYPE, target)


BAD = {
    "dots in a tar": (tar_of(PACK | {"../../x": ""}), 'leaves the pack with ".."'),
    "dots in a zip": (zip_of(PACK | {"..\\..\\x": ""}), 'leaves the pack with ".."'),
    "absolute": (tar_of({"/nowhere/x": ""}, ""), "absolute path"),
    "drive": (zip_of({"C:/x": ""}, ""), "absolute path"),
    "link up": (tar_of(PACK, more=[link("x", "../../y")]), "leaves the archive"),
    "link to root": (tar_of(PACK, more=[link("x", "/nowhere")]), "leaves the archive"),
    "link chain": (tar_of(PACK, more=[link("a", "."), link("b", "a/..")]), "leaves the archive"),
    "through a link": (tar_of(PACK, more=[link("a", ".."), link("a/b", "c")]), "entries inside it"),
    "hard link": (tar_of(PACK, more=[member("team/x", tarfile.LNKTYPE, "other")]), "hard link to no file"),
    "pipe": (tar_of(PACK, more=[member("team/x", tarfile.FIFOTYPE)]), "device or a pipe"),
    "twice": (tar_of(PACK, more=[link("skills/greet/SKILL.md", "notes.txt")]), "given twice"),
    "deep": (tar_of({"a/" * 200 + "x": ""}), "limit of 100 levels"),
    "huge": (gzip.compress(HUGE.tobuf()), "limit of 1,024 MiB"),
    "huge header": (gzip.compress(HUGE_HEADER.tobuf()), "header is too large"),
    "cut gzip": (tar_of(PACK)[:-6], "cut short"),
    "cut between files": (tar_of(PACK, mode="w")[:1024], "cut short"),
    "cut zip": (zip_of(PACK)[:-30], "cut short"),
    "page": (b"<!doctype html>", "a web page"),
    "empty": (b"", "not an archive"),
    "no skills": (tar_of({"README.md": ""}), "team.tgz: no skills were found"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_archive_is_refused_and_leaves_nothing(cli, tmp_path, case):
    Path("team.tgz").write_bytes(BAD[case][0])
    before = state()
    assert BAD[case][1] in cli("emit", "--pack", "team.tgz", code=2).stderr
    assert state() == before
    assert not os.listdir(tmp_path / "scratch")


def test_folders_count_towards_the_limit_on_entries(cli, monkeypatch):
    monkeypatch.setattr("skillgen.sources.unpack.ARCHIVE_ENTRIES", 10)
    Path("team.zip").write_bytes(zip_of({"a/" * 10 + "x": ""}))
    assert "more entries than the limit" in cli("emit", "--pack", "team.zip", code=2).stderr


@settings(max_examples=150)
@given(st.sampled_from([tar_of(PACK, mode="w")[:3584], zip_of(PACK), tar_of(PACK, mode="w:xz")]), st.data())
def test_a_damaged_archive_gives_skills_or_our_own_error(archive, data):
    at = data.draw(st.integers(0, len(archive) - 1))
    Path("team.bin").write_bytes(archive[:at] + bytes([data.draw(st.integers(0, 255))]) + archive[at + 1 :])
    try:
        outcome = skillgen.resolve(packs="team.bin")
    except skillgen.SkillgenError as error:
        outcome = error.problems
    assert outcome


def test_a_replaced_archive_is_read_again_with_no_lock(cli):
    write_tree(".", {"skillgen.yaml": "packs: [team.zip]\n"})
    for text in ("First.", "Second."):
        Path("team.zip").write_bytes(zip_of(saying(text)))
        cli("emit")
        assert text in emitted()
    assert not Path("skillgen.lock").exists()


def test_a_new_version_prunes_the_old_one_but_a_namesake_does_not(cli):
    names = {"a/team-1.0.zip": "old", "b/team-1.0.zip": "other", "a/team-1.1.zip": "new"}
    for path, name in names.items():
        write_tree(".", {path: zip_of(saying("Hi.", name))})
        cli("emit", "--pack", path, "--out", "out")
    assert list(read_tree("out")) == ["new/SKILL.md", "other/SKILL.md"]


def test_a_zip_of_one_skill_is_named_after_its_top_folder(here):
    Path("x.zip").write_bytes(zip_of({"SKILL.md": skill("Not An Id")}, "greet/"))
    assert [found.id for found in skillgen.resolve(packs="x.zip")] == ["greet"]


@pytest.mark.parametrize("folder", ["web", "team/web/"])
def test_a_subdirectory_may_include_the_top_folder(here, folder):
    Path("x.zip").write_bytes(zip_of({"web/a/SKILL.md": skill("a"), "cli/b/SKILL.md": skill("b")}))
    assert [(s.source_pack_id, s.id) for s in skillgen.resolve(packs=f"x.zip#subdirectory={folder}")] == [
        ("web", "a")
    ]


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_tar_is_read_up_to_the_limit_of_entries(cli, monkeypatch, mode):
    # Six files, and the three folders above them.
    monkeypatch.setattr("skillgen.sources.unpack.ARCHIVE_ENTRIES", 9)
    # A long name takes a second header, which is no entry.
    files = PACK | {f"skills/greet/{letter * 120}": letter * 513 for letter in "abc"}
    Path("team.bin").write_bytes(tar_of(files, mode=mode))
    assert skillgen.render_tree(packs="team.bin")["greet/" + "c" * 120].read() == b"c" * 513
    Path("team.bin").write_bytes(tar_of(files | SCRIPT, mode=mode))
    assert "more entries than the limit" in cli("emit", "--pack", "team.bin", code=2).stderr


def test_the_entries_of_a_zip_are_counted_before_they_are_read(cli, monkeypatch):
    monkeypatch.setattr("skillgen.sources.archive.ARCHIVE_ENTRIES", 3)
    Path("team.zip").write_bytes(zip_of({"../x": ""} | PACK))
    assert "more entries than the limit" in cli("emit", "--pack", "team.zip", code=2).stderr


@pytest.mark.parametrize("name", ["a/SKILL.md", "a/pack.yaml"])
def test_one_file_of_a_pack_is_not_taken_for_a_bad_archive(cli, name):
    write_tree(".", {name: "name: a\n"})
    assert "give the folder that holds it" in cli("add", name, code=2).stderr


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_a_zip_opens_though_it_does_not_say_how_its_names_are_encoded(here, encoding):
    name = "café.txt".encode(encoding)
    stand_in = "x" * len(name)
    data = zip_of(PACK | {f"skills/greet/{stand_in}": "Hi.", "skills/greet/ü.txt": "Flagged."})
    Path("team.zip").write_bytes(data.replace(stand_in.encode(), name))
    assert {"greet/café.txt", "greet/ü.txt"} <= skillgen.render_tree(packs="team.zip").keys()


def extended_header(size):
    header = member("team/header", tarfile.XHDTYPE)
    header.size = size
    return header.tobuf() + bytes(size)


@pytest.mark.parametrize(
    "start",
    [
        lambda: extended_header(8 * MIB),
        lambda: extended_header(MIB // 2) * 8,
        lambda: (extended_header(MIB // 2) + member("team/", tarfile.DIRTYPE).tobuf()) * 8,
        lambda: tarfile.TarInfo.create_pax_global_header({f"k{n}": "" for n in range(200)}),
    ],
    ids=["one", "a chain", "one for each entry", "global"],
)
def test_large_tar_headers_are_refused_before_they_fill_the_memory(cli, start):
    Path("team.tgz").write_bytes(gzip.compress(start() + tar_of(PACK, mode="w"), 1))
    assert "header is too large" in cli("emit", "--pack", "team.tgz", code=2).stderr
