import pytest

from skillgen_agents import Catalog, SkillLoader
from skillgen_agents.loader import PAGE_BYTES
from tests.trees import write_tree

KEY = "-----BEGIN " + "PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n"
CREDENTIALS = [".env", "sub/.env.local", "id_rsa", ".git/config", ".npmrc", ".pgpass", ".aws/credentials"]


@pytest.fixture
def loader(skills):
    return SkillLoader(Catalog.from_paths([skills]))


def read(loader, path, offset=None, name="pdf-forms"):
    return loader.execute(action="read_file", skill_name=name, file_path=path, offset=offset)


def listed(loader, name="pdf-forms"):
    return str(loader.execute(action="load", skill_name=name)) + str(read(loader, ".", name=name))


@pytest.mark.parametrize("path", ["references/fields.md", "./references/fields.md", r"references\fields.md"])
def test_a_file_is_read_by_its_path_in_the_skill(loader, path):
    assert str(read(loader, path)) == "Dates are ISO 8601.\n"


def test_an_absolute_path_inside_the_skill_is_read(loader, skills):
    assert str(read(loader, str(skills / "pdf-forms/references/fields.md"))) == "Dates are ISO 8601.\n"


def test_a_mistyped_path_gets_a_suggestion(loader):
    assert 'did you mean "references/fields.md"?' in str(read(loader, "reference/fields.md"))


@pytest.mark.parametrize(
    "path", ["../private.txt", "references/../../private.txt", r"..\private.txt", "{root}/private.txt", ".."]
)
def test_no_path_leads_out_of_the_skill(loader, skills, path):
    write_tree(skills, {"private.txt": "hunter2"})
    result = read(loader, path.format(root=skills))
    assert result.is_error
    assert "hunter2" not in str(result)


def test_links_are_followed_only_inside_the_skill(loader, skills):
    write_tree(skills, {"pdf-forms-private/key.txt": "hunter2"})
    (skills / "pdf-forms/inside.md").symlink_to("references/fields.md")
    (skills / "pdf-forms/out.txt").symlink_to("../pdf-forms-private/key.txt")
    (skills / "pdf-forms/outdir").symlink_to("../pdf-forms-private")
    assert str(read(loader, "inside.md")) == "Dates are ISO 8601.\n"
    assert all(read(loader, path).is_error for path in ("out.txt", "outdir", "outdir/key.txt"))
    assert str(read(loader, ".")).split() == ["SKILL.md", "inside.md", "references/fields.md"]


def test_a_linked_skill_folder_is_readable(skills, here):
    (here / "linked").mkdir()
    (here / "linked/forms").symlink_to(skills / "pdf-forms")
    assert not read(SkillLoader(Catalog.from_paths(["linked"])), "references/fields.md").is_error


@pytest.mark.parametrize("path", [*CREDENTIALS, "server.pem", "alias.txt"])
def test_secrets_are_neither_listed_nor_readable(loader, skills, path):
    secrets = dict.fromkeys(CREDENTIALS, "//example.com/:_authToken=hunter2")
    write_tree(skills / "pdf-forms", {**secrets, "server.pem": KEY})
    (skills / "pdf-forms/alias.txt").symlink_to(".env")
    assert path not in listed(loader)
    assert read(loader, path).is_error


def test_a_packs_files_are_read_as_emit_would_write_them(pack):
    loader = SkillLoader(Catalog.from_packs([pack]))
    assert str(read(loader, "parts.txt", name="repairs")) == "One hammer.\n"
    assert ".env" not in listed(loader, "repairs")
    assert read(loader, ".env", name="repairs").is_error


@pytest.mark.parametrize(
    "text",
    ["A line of text.\n" * 3000, "x" + "語" * 20_000, "x" * PAGE_BYTES * 2],
    ids=["lines", "wide", "exact"],
)
def test_the_pages_of_a_long_file_add_up_to_it(loader, skills, text):
    write_tree(skills, {"pdf-forms/long.txt": text})
    pages, offset = [], 0
    while offset is not None:
        result = read(loader, "long.txt", offset)
        offset = result.metadata["skill_file"]["next_offset"]
        page, note, _ = str(result).partition(f"\n[The file goes on: use read_file with offset={offset}]")
        assert bool(note) == (offset is not None)
        assert len(page.encode()) <= PAGE_BYTES
        pages.append(page)
    assert "".join(pages) == text


def test_an_offset_may_fall_inside_a_character_but_not_past_the_end(loader, skills):
    write_tree(skills, {"pdf-forms/short.txt": "日本語"})
    assert str(read(loader, "short.txt", 1)) == "本語"
    assert "past the end" in str(read(loader, "short.txt", 9))


def test_a_file_saved_on_windows_reads_as_the_clean_one(loader, skills):
    write_tree(skills, {"pdf-forms/notes.txt": "\ufeffOne.\r\nTwo.\r\n"})
    assert str(read(loader, "notes.txt")) == "One.\nTwo.\n"


@pytest.mark.parametrize("data", [b"%PDF-1.7", b"a\0b", b"caf\xe9"])
def test_a_file_that_is_not_text_is_described_instead(loader, skills, data):
    write_tree(skills, {"pdf-forms/form.bin": data})
    assert f"form.bin: not UTF-8 text ({len(data)} bytes)" in str(read(loader, "form.bin"))


def test_load_lists_the_first_of_many_files_and_a_folder_lists_the_rest(loader, skills):
    names = [f"samples/{number:02}.txt" for number in range(80)]
    write_tree(skills / "pdf-forms", dict.fromkeys(names, ""))
    assert "[31 more: read_file" in str(loader.execute(action="load", skill_name="pdf-forms"))
    assert str(read(loader, "samples/")).split() == names
