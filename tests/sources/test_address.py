"""Addresses as people paste them."""

from pathlib import Path

import pytest

from skillgen.errors import Report, SkillgenError
from skillgen.sources.address import read_address, with_ref
from skillgen.sources.spec import parse_remote
from tests.sources.publishing import PACK, saying, tar_of
from tests.trees import read_tree, skill, write_tree

KIT, LAB = "github:acme/kit", "git+https://gitlab.com/acme/kit.git"
AZURE = "https://dev.azure.com/acme/My%20Tools/_git/kit"
GREET = "#subdirectory=skills/greet"


@pytest.fixture
def kit(hub):
    hub.publish(PACK, "lib@1.0.0")
    for branch in ("feature/x", "greet"):
        hub.git("branch", branch)
    return hub


def read(text):
    pasted = read_address(text, Report())
    return pasted.source, *pasted.skills


SPELLINGS = {
    KIT: [
        *(
            "acme/kit",
            " acme/kit/\n",
            "acme/kit.git",
            "github.com/acme/kit",
            "https://www.github.com/acme/kit/",
        ),
        *("https://github.com/acme/kit?tab=readme-ov-file#readme", "http://github.com/acme/kit.git"),
        *(
            "git+https://github.com/acme/kit.git",
            "https://ann:s3cret@github.com/acme/kit",
            "skills.sh/acme/kit",
        ),
    ],
    KIT + GREET: ["acme/kit/skills/greet", "acme/kit/skills/greet/SKILL.md", "github:acme/kit/skills/greet/"],
    f"{KIT}@main": [
        "acme/kit#main",
        "github:acme/kit#main",
        "acme/kit@main",
        "github.com/acme/kit/tree/main",
    ],
    f"{KIT}@feature/x": ["https://github.com/acme/kit/blob/feature/x/README.md", "acme/kit/tree/feature/x"],
    f"{KIT}@feature/x{GREET}": [
        "https://github.com/acme/kit/tree/feature/x/skills/greet",
        "https://github.com/acme/kit/blob/feature%2Fx/skills/greet/SKILL.md?plain=1#L3",
        "https://raw.githubusercontent.com/acme/kit/refs/heads/feature/x/skills/greet/SKILL.md",
    ],
    f"{KIT}@lib@1.0.0": [
        *("acme/kit@lib@1.0.0", "acme/kit#lib@1.0.0", "https://github.com/acme/kit@lib@1.0.0"),
        "https://github.com/acme/kit/releases/tag/lib%401.0.0",
    ],
    LAB: ["gitlab.com/acme/kit", "gitlab:acme/kit.git", "gitlab:acme/kit", "https://gitlab.com/acme/kit.git"],
    f"{LAB}@lib@1.0.0": [
        "https://gitlab.com/acme/kit/-/tags/lib@1.0.0",
        "https://gitlab.com/acme/kit.git#lib@1.0.0",
    ],
    f"{LAB}@feature/x{GREET}": ["https://gitlab.com/acme/kit/-/tree/feature/x/skills/greet?ref_type=heads"],
    f"git+https://git.example.com/acme/kit.git@main{GREET}": [
        "https://git.example.com/acme/kit/-/blob/main/skills/greet/SKILL.md"
    ],
    f"git+https://codeberg.org/acme/kit.git@main{GREET}": [
        "codeberg.org/acme/kit/src/branch/main/skills/greet"
    ],
    "git+ssh://git@github.com/acme/kit.git": [
        "ssh://git@github.com/acme/kit.git",
    ],
}


@pytest.mark.parametrize("saved", SPELLINGS)
def test_every_way_to_paste_a_repository_gives_one_spelling_that_works(cli, kit, saved):
    assert {text: read(text) for text in [*SPELLINGS[saved], saved]} == dict.fromkeys(
        [*SPELLINGS[saved], saved], (saved,)
    )
    assert "greet" in cli("list", "--pack", saved).stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("acme/kit@greet", (KIT, "greet")),
        ("acme/kit@other", (KIT, "other")),
        ("acme/kit#main@greet", (f"{KIT}@main", "greet")),
        ("acme/kit/skills@greet", (f"{KIT}#subdirectory=skills", "greet")),
        ("https://skills.sh/acme/kit/greet", (KIT, "greet")),
        ("github:acme/kit@greet", (f"{KIT}@greet",)),
    ],
)
def test_a_name_after_the_shorthand_is_a_skill_even_if_a_branch_has_it(kit, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ("https://gitlab.com/group/sub/kit", "git+https://gitlab.com/group/sub/kit.git"),
        ("acme/kit.skill", f"{KIT}.skill"),
        ("acme/kit/My Skills/a&b", f"{KIT}#subdirectory=My%20Skills/a%26b"),
        ("example.com/team/index.html", "https://example.com/team"),
        ("https://example.com/team/.well-known/agent-skills/index.json", "https://example.com/team"),
        ("https://example.com/team/#top", "https://example.com/team"),
    ],
)
def test_other_addresses_are_spelled_with_no_request(sealed, text, saved):
    assert read(text) == (saved,)


@pytest.mark.parametrize(
    "text",
    [
        *("base", "acme", "a/b", "./x/y", "dist/missing.zip", "a/x.tgz#subdirectory=web"),
        "https://github.com/acme/kit/archive/refs/tags/v1.zip",
        "https://github.com/acme/kit/releases/download/v1/kit.tar.gz",
        "https://github.com/acme/kit/raw/main/dist/kit.zip",
        "https://gitlab.com/acme/kit/-/archive/v1/kit-v1.tar.gz",
        "https://gitlab.com/api/v4/projects/7/repository/archive?sha=v1",
        "https://gitlab.com/acme/kit/raw/main/kit.zip",
        "git+file:///home/ann@corp/kit@feature/x",
    ],
)
def test_folders_names_and_archives_stay_as_they_are(sealed, text):
    write_tree("a", {"b/SKILL.md": "", "x.tgz": ""})
    assert read(text) == (text,)


def test_a_file_address_as_git_takes_it_is_a_repository(sealed):
    assert read("file:///srv/kit@v1") == ("git+file:///srv/kit@v1",)


@pytest.mark.parametrize("ref", ["v2", "lib@2.0.0", "@scope/lib@2.0.0", "a/b@c/d", "50%#1"])
@pytest.mark.parametrize(
    "old", [f"{KIT}@lib@1{GREET}", "git+ssh://git@h/kit@v1", "git+file:///a@b/kit@v1", LAB]
)
def test_any_ref_can_take_the_place_of_another(old, ref):
    before, after = parse_remote(old), parse_remote(with_ref(old, ref))
    assert (after.ref, after.address, after.subdirectory) == (ref, before.address, before.subdirectory)


@pytest.mark.parametrize(
    "text",
    ["acme/kit", "github.com/acme/kit", "https://github.com/acme/kit/tree/feature/x/skills", f"{KIT}#main"],
)
def test_a_pasted_address_in_a_file_leads_to_the_spelling_that_works(cli, kit, text):
    # Where a branch with a slash ends is known only once the repository is asked.
    for _ in range(2 if "feature/x" in text else 1):
        write_tree(".", {"skillgen.yaml": f"packs: ['{text}']"})
        text = cli("emit", code=2).stderr.rpartition("write ")[2].strip()
    write_tree(".", {"skillgen.yaml": f"packs: ['{text}']"})
    assert "1 skill" in cli("emit").stdout


@pytest.mark.parametrize("name", ["pat", "pwd", "code", "x"])
def test_a_parameter_of_any_name_is_taken_for_a_credential(server, name):
    server.pages["/a.tgz"] = lambda r: r.answer(*((200, tar_of(PACK)) if "s3cret" in r.path else (401,)))
    pasted = read_address(f"{server.url}/a.tgz?v=2&{name}=s3cret", report := Report())
    assert pasted.source == f"{server.url}/a.tgz?v=2"
    assert "credentials are not saved" in str(report.warnings)
    assert "s3cret" not in f"{pasted} {report.warnings}"


def test_an_address_is_not_saved_without_a_parameter_that_chooses_the_file(server):
    pages = {"/get?id=s3cret": tar_of(PACK), "/get": tar_of(saying("Other."))}
    server.pages["/get"] = lambda request: request.answer(200, pages[request.path])
    with pytest.raises(SkillgenError, match="leads elsewhere without its parameters") as error:
        read(f"{server.url}/get?id=s3cret")
    assert "s3cret" not in str(error.value)


def test_add_fetches_with_a_parameter_that_it_saves_nowhere(cli, server):
    server.pages["/a.tgz"] = lambda r: r.answer(*((200, tar_of(PACK)) if "s3cret" in r.path else (401,)))
    said = cli("add", f"{server.url}/a.tgz?pat=s3cret").output + cli("emit", "--locked").output
    assert "s3cret" not in said + str(read_tree(".", manifest=True))


def test_add_saves_the_source_and_the_pick_of_a_pasted_address(cli, kit):
    kit.publish(saying("Other.", "other"))
    cli("add", "acme/kit@other")
    cli("emit")
    assert list(read_tree(".claude/skills")) == ["other/SKILL.md"]
    assert f"removed {KIT}" in cli("remove", "github.com/acme/kit").stdout


@pytest.mark.parametrize(
    ("text", "saved", "sent"),
    [
        ("git@example.com:a/kit.git", None, "git@example.com:a/kit.git"),
        ("gitea@example.com:a/kit.git@lib@1#subdirectory=x", None, "gitea@example.com:a/kit.git"),
        ("ann@example.com:/srv/kit@feature/x", None, "ann@example.com:/srv/kit"),
        ("ann@example.com:~/kit#v1", "ann@example.com:~/kit@v1", "ann@example.com:~/kit"),
        ("git@ssh.dev.azure.com:v3/a/My%20Tools/kit", None, "git@ssh.dev.azure.com:v3/a/My%20Tools/kit"),
        ("work:a/kit.git@v1", "git+work:a/kit.git@v1", "work:a/kit.git"),
        ("git+work:kit", None, "work:kit"),
    ],
)
def test_an_scp_address_reaches_git_as_it_was_typed(sealed, text, saved, sent):
    assert read(text) == (saved or text,)
    assert parse_remote(saved or text).address == parse_remote(with_ref(saved or text, "a@2")).address == sent


@pytest.mark.parametrize(
    ("typed", "saved_by_0_3"),
    [
        ("git@h.com:a/kit.git", "git+ssh://git@h.com/a/kit.git"),
        ("ann@h.com:kit", "git+ssh://ann@h.com/~/kit"),
    ],
)
def test_an_scp_address_is_the_source_that_earlier_releases_saved_for_it(typed, saved_by_0_3):
    assert parse_remote(typed).identity == parse_remote(saved_by_0_3).identity


@pytest.mark.parametrize(
    "text", ["C:/kit/a", "C:\\kit", "note:kit", "ann:s3cret@example.com/a/b", "localhost:80/a"]
)
def test_not_all_with_a_colon_is_an_ssh_alias(sealed, text):
    assert read(text) == (text,)


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (AZURE, ""),
        (AZURE.replace("//", "//acme@"), ""),
        (f"{AZURE}?path=/skills/greet/SKILL.md&version=GBfeature%2Fx&_a=preview", f"@feature/x{GREET}"),
        (f"{AZURE.removeprefix('https://')}?version=GTv1", "@v1"),
        (f"{AZURE}/commit/{'a' * 40}", f"@{'a' * 40}"),
        (f"{AZURE}@v1", "@v1"),
    ],
)
def test_an_azure_devops_address_is_a_repository(sealed, text, more):
    assert read(text) == (f"git+{AZURE}{more}",)
    assert parse_remote(AZURE).kind == "git"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://skills.sh/site/docs.example.com/pdf", ("https://docs.example.com", "pdf")),
        ("www.skills.sh/site/docs.example.com", ("https://docs.example.com",)),
        ("skills.sh/site/kit", ("https://skills.sh/site/kit",)),
        ("skills.sh/p/abc123", ("https://skills.sh/p/abc123",)),
    ],
)
def test_a_directory_page_that_shows_no_repository_names_no_github_owner(sealed, text, expected):
    assert read(text) == expected


def test_a_folder_that_moved_upstream_is_found_and_the_advice_works(cli, repo):
    repo.publish({"greet/SKILL.md": skill("greet")})
    cli("add", f"{repo.url}#subdirectory=greet")
    (repo.folder / "skills").mkdir()
    repo.git("mv", "greet", "skills/greet")
    repo.publish({"skills/greet/SKILL.md": skill("greet", "New.\n")})
    assert "write #subdirectory=skills/greet" in cli("update", code=2).stderr
    assert "`skillgen update`" in cli("add", f"{repo.url}#subdirectory=skills/greet", code=2).stderr
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}#subdirectory=skills/greet']\n"})
    cli("update")
    assert "New." in Path(".claude/skills/greet/SKILL.md").read_text()
