"""Source strings. Nothing here is fetched."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgen.errors import SkillgenError, fault
from skillgen.sources.locate import locate
from skillgen.sources.spec import parse_remote, without_credentials

pytestmark = pytest.mark.usefixtures("sealed")


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("github:acme/Web_Kit@v1", "web-kit"),
        ("github:acme/skills", "acme-skills"),
        ("github:acme/kit#subdirectory=packs/web/skills", "web"),
        ("github:acme/kit#subdirectory=skills", "kit"),
        ("https://example.com/dl/team-1.2.0.tar.gz", "team"),
        ("https://example.com/acme/kit/archive/refs/tags/v1.zip", "kit"),
    ],
)
def test_a_source_suggests_a_name(spec, name):
    assert parse_remote(spec).name == name


def test_spellings_and_refs_of_one_repository_have_one_identity():
    spellings = ["github:a/b@v1", "git+https://u:p@github.com/a/b.git@v2", "git+ssh://git@github.com/a/b"]
    assert {parse_remote(s).identity for s in [*spellings, "https://github.com/a/b/"]} == {"github.com/a/b"}


def test_only_a_version_is_left_out_of_an_archives_identity():
    names = ["kit-1.0.zip", "kit-2.0rc1.tar.gz", "kit-1.0-api.zip", "kit-2.zip", "web.zip"]
    identities = [parse_remote(f"https://example.com/a/b/archive/{name}").identity for name in names]
    assert identities[0] == identities[1]
    assert len(set(identities)) == 4


def test_a_parameter_tells_downloads_apart_unless_it_is_a_token():
    one, same, other = (
        parse_remote(f"https://example.com/get?{q}") for q in ("id=1", "id=1&token=x", "id=2")
    )
    assert one.key == same.key != other.key


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("http://example.com/x.zip", "use https"),
        ("http://127.0.0.1.example.com/x.zip", "use https"),
        ("git+http://example.com/x", "use https"),
        ("git://example.com/x", "use https"),
        ("git+ext::sh", "no kind of source"),
        ("git+ssh://-oProxyCommand=x/y", "no valid host"),
        ("git+ssh://git@example.com:acme/x", 'a path starts with "/"'),
        ("work:acme/x.git", "write git+work:acme/x.git"),
        ("git@example.com:", "no kind of source"),
        ("acme/skills", "write github:acme/skills"),
        ("https://github.com/a/b/tree/main/skills/pdf", "write github:a/b@main#subdirectory=skills/pdf"),
        ("github:a/b#subdir=x", 'did you mean "subdirectory"'),
        ("acme/skills@pdf", 'unknown pack "acme/skills@pdf"'),
        ("acme/skills@pdf", "write github:acme/skills, with `skills: [pdf]`"),
        ("pyton", 'did you mean "python"'),
    ],
)
def test_a_mistaken_source_gets_its_fix(here, spec, said):
    with pytest.raises(SkillgenError) as error:
        locate(spec, "", None, unreachable)
    assert said in str(error.value)


def unreachable(source):
    raise fault(source.spec, None, f"not fetched: {source.name} {source.identity} {source!r}")


PIECES = st.sampled_from(
    [
        "git+",
        "https://",
        "http://",
        "ssh://",
        "file://",
        "github:",
        "@",
        "#",
        "?",
        "&",
        "=",
        ":",
        "/",
        "\\",
        "..",
        ".",
        "~",
        "[",
        "]",
        "%",
        "%00",
        "\x00",
        "�",
        "-",
        "a",
        "é",
        "1",
        "base",
        "localhost",
        ".git",
        ".zip",
        "subdirectory=",
        "sha256=",
    ]
)


@settings(max_examples=600)
@given(st.lists(PIECES | st.text(max_size=3), max_size=9).map("".join))
def test_any_source_gives_a_location_or_our_own_error(here, spec):
    try:
        outcome = locate(spec, "", None, unreachable).folder
    except SkillgenError as error:
        outcome = error.problems[0].cause
    assert outcome


@given(
    st.sampled_from(["https://", "git+https://", "http://", "ftp://", "htps://", "git+ssh://", ""]),
    st.sampled_from(["ann:s3cret@", "ann:s3cret/x@", "ann:x@s3cret@", "ann:s3cret#x@", "ann:s3cret?x@"]),
    st.sampled_from(
        ["example.com/x", "example.com:x/y", "example.com/x@-v", "[/x", "example.com/x?sig=s3cret"]
    ),
)
def test_no_message_shows_a_password_however_wrong_the_source(here, scheme, login, rest):
    with pytest.raises(SkillgenError) as error:
        locate(scheme + login + rest, "", None, unreachable)
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(
    "spec",
    [
        "https://example.com:s3cret/x.zip",
        "https://ann:s3cret/x.zip",
        "https:/ann:s3cret@example.com/x.zip",
        "https//s3cret@example.com/x.zip",
        "https://s3cret/more@example.com/x.zip",
        "https://ann:1234/s3cret@example.com/x.zip",
        "http://example.com/x.zip?pwd=a@s3cret",
        "ftp://example.com/x.zip&pat=s3cret",
        "http://example.com/x.zip;s3cret",
        "https://example.com/x.zip#pat=s3cret",
        "https://example.com/x.zip#subdirectory=a&s3cret",
        "example.com/x.zip?s3cret",
        "s3cret@github.com/a/b",
        "github:s3cret@a/b",
        "ann:s3cret@example.com:a/b",
        "git+https://example.com/a/b?pat=s3cret",
    ],
)
def test_a_malformed_address_is_shown_without_what_could_be_a_secret(cli, spec):
    said = cli("emit", "--pack", spec, code=2).output
    assert "***" in said
    assert "s3cret" not in said


def test_a_saved_source_keeps_all_but_its_credentials():
    assert (
        without_credentials("git+ssh://git:p@h/a@v1#subdirectory=x") == "git+ssh://git@h/a@v1#subdirectory=x"
    )
    assert without_credentials("https://token@h/a.zip?ref=v1&access_token=x") == "https://h/a.zip?ref=v1"


def test_a_parameter_that_lacks_its_question_mark_is_not_taken_for_the_path():
    with pytest.raises(SkillgenError, match=r'"https://example.com/x.zip\*\*\*": it has a parameter'):
        parse_remote("https://example.com/x.zip&pat=s3cret")
