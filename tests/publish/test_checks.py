import re
import tarfile
import zipfile

import pytest

from tests.sources.publishing import PACK, repo, sealed, server, tar_of
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed", "server"]
# In two parts, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "q7Zk3LmP9wXr" * 3


def refused(cli, here, *args):
    stderr = cli("bundle", *args, "--out", "dist", code=1).stderr
    assert not (here / "dist").exists()
    assert TOKEN not in stderr
    return stderr


def test_a_lint_error_is_refused(cli, here, team, fmt):
    write_tree(team, {"skills/synced/SKILL.md": skill("synced")})
    assert "synced/SKILL.md:2: " in refused(cli, here, team, "--format", fmt)


def test_a_resource_whose_link_is_repaired_is_checked_where_it_is_saved(cli, here, team, fmt):
    guide, shared = "team/skills/deploy/guide.md", "team/notes/shared.md"
    texts = {
        guide: "See [the notes](../../notes/shared.md).\n",
        shared: "Back to [it](../skills/deploy/guide.md).\n",
    }
    write_tree(here, texts)
    cli("lint", "team")
    cli("bundle", "team", "--format", fmt, "--out", "clean")
    write_tree(here, {path: f"{text}{TOKEN}\n" for path, text in texts.items()})
    for said in (cli("lint", "team", code=1).stdout, refused(cli, here, "team", "--format", fmt)):
        assert re.findall(r"(?m)^(\S+):2: .*GitHub token", said) == [shared, guide]


def test_a_format_may_exceed_the_limits_of_clients_that_never_read_it(cli, here, team):
    long = skill("long", description="x" * 1025, more=f"compatibility: {'y' * 501}\n")
    write_tree(team, {"skills/long/SKILL.md": long})
    assert "long/SKILL.md:3: " in refused(cli, here, team, "--format", "zip")
    for fmt in ("pack", "site"):
        assert "1,025 characters" in cli("bundle", team, "--format", fmt, "--out", fmt).stderr
    assert "over the limit of 1,024" in cli("bundle", team, "--format", "plugin", "--out", "dist").stderr


def test_a_fingerprint_lets_one_fixture_through_and_no_other_value(cli, here, team, fmt):
    write_tree(team, {"skills/deploy/fixture.txt": TOKEN})
    (allow,) = set(re.findall(r"allow: \[\w+\]", refused(cli, here, team, "--format", fmt)))
    write_tree(team, {"pack.yaml": f"{(team / 'pack.yaml').read_text()}lint: {{{allow}}}\n"})
    cli("bundle", team, "--format", fmt, "--out", "first")
    write_tree(team, {"skills/deploy/fixture.txt": f"{TOKEN}\n{TOKEN[:-1]}Q\n"})
    assert re.findall(r"fixture.txt:(\d)", refused(cli, here, team, "--format", fmt)) == ["2"]


def test_invisible_characters_are_warned_of_even_in_an_extended_pack(cli, here, fmt):
    files = {"web/pack.yaml": "extends: [../shared]\n", "shared/a/SKILL.md": skill("a", "Do\u200b it.\n")}
    write_tree(here, files)
    said = cli("bundle", "web", "--format", fmt, "--out", "dist").stderr
    assert re.search(r"shared/a/SKILL.md:.*6.*U\+200B .*\[invisible-character\]", said)
    write_tree(here, {".skillgen-lint.yaml": "ignore: [a/invisible-character]\n"})
    assert not cli("bundle", "web", "--format", fmt, "--out", "dist").stderr


@pytest.mark.parametrize("file", ["skills/deploy/notes.txt", "LICENSE"])
def test_a_secret_is_refused_even_where_lint_is_told_to_ignore_it(cli, here, team, fmt, file):
    write_tree(team, {file: f"one\n{TOKEN}\n", ".skillgen-lint.yaml": "ignore: [secret]\n"})
    assert f"{file}:2: this looks like a GitHub token" in refused(cli, here, team, "--format", fmt)


def test_a_secret_in_an_extended_pack_is_refused(cli, here, fmt):
    write_tree(here, {"web/pack.yaml": "extends: [../shared]\n", "shared/a/SKILL.md": skill("a", TOKEN)})
    assert "shared/a/SKILL.md" in refused(cli, here, "web", "--format", fmt)


def test_a_secret_from_a_variable_is_refused(cli, here, team):
    assert "[secret]" in refused(cli, here, team, "--format", "site", "--var", f"owner={TOKEN}")


def test_a_fault_in_a_skill_that_is_not_bundled_blocks_nothing(cli, team):
    write_tree(
        team, {"skills/leak/SKILL.md": skill("leak", TOKEN), "skills/torn/SKILL.md": "---\nname: torn\n"}
    )
    cli("bundle", team, "--format", "zip", "--out", "dist", "--skill", "review")
    assert list(read_tree("dist")) == ["review.zip"]
    assert (
        "torn/SKILL.md"
        in cli("bundle", team, "--format", "zip", "--out", "dist", "--skill", "torn", code=2).stderr
    )


def test_environment_files_and_keys_are_left_out_with_a_warning(cli, here, team, fmt):
    private = {f"skills/deploy/{name}": f"KEY={TOKEN}\n" for name in (".env", ".env.local", "id_rsa")}
    write_tree(team, private | {"skills/deploy/.env.example": "KEY=\n", ".env": TOKEN})
    assert cli("bundle", team, "--format", fmt, "--out", "dist").stderr.count("left out") == 3
    names = list(read_tree("dist"))
    for path in (here / "dist").rglob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            names += archive.namelist()
    for path in (here / "dist").glob("*.tar.gz"):
        with tarfile.open(path) as archive:
            names += archive.getnames()
    assert [name.rpartition("/")[2] for name in names if ".env" in name or "id_rsa" in name] == [
        ".env.example"
    ]


def test_a_pack_with_no_skill_is_refused(cli, here, fmt):
    write_tree(here, {"pack.yaml": "name: empty\n"})
    assert "no skill to bundle" in cli("bundle", "--format", fmt, "--out", "dist", code=2).stderr


def test_a_silenced_lint_error_blocks_nothing(cli, team):
    write_tree(team, {"skills/synced/SKILL.md": skill("synced")})
    cli("bundle", team, "--format", "pack", "--out", "dist", code=1)
    write_tree(team, {".skillgen-lint.yaml": "ignore: [synced/reserved-name]\n"})
    assert "3 skills" in cli("bundle", team, "--format", "pack", "--out", "dist").stdout


def test_faults_of_lint_and_of_rendering_are_shown_together(cli, here, team, fmt):
    write_tree(
        team, {"skills/leak/SKILL.md": skill("leak", TOKEN), "skills/typo/SKILL.md.jinja": "{{ ownr }}"}
    )
    stderr = refused(cli, here, team, "--format", fmt)
    assert "leak/SKILL.md:6" in stderr
    assert "typo/SKILL.md.jinja:1" in stderr


@pytest.mark.parametrize("fmt", ["plugin", "site"])
@pytest.mark.parametrize(
    "files",
    [
        {"pack.yaml": f"description: {TOKEN}\n"},
        {
            "pack.yaml": "name: p\n",
            "skills/a/SKILL.md.jinja": f"---\nauto-load-triggers: [{TOKEN}]\n---\nHi.",
        },
    ],
)
def test_a_silenced_secret_that_only_a_listing_would_show_is_refused(cli, here, fmt, files):
    write_tree("p", files | {"skills/b/SKILL.md": skill("b"), ".skillgen-lint.yaml": "ignore: [secret]\n"})
    assert "GitHub token [secret]" in refused(cli, here, "p", "--format", fmt)


@pytest.mark.parametrize("url", ["http://ann:weak@{}/t.tgz", "http://{}/t.tgz?token=weak"])
def test_a_login_under_extends_is_never_archived(cli, here, server, url):
    server.pages["/t.tgz"] = tar_of(PACK)
    write_tree("p", {"pack.yaml": f"name: p\nextends: ['{url.format(server.host)}']\n"})
    assert "pack.yaml:2: error: a URL under" in cli("lint", "p", code=1).stdout
    write_tree("p", {".skillgen-lint.yaml": "ignore: [secret]\n"})
    said = refused(cli, here, "p", "--format", "pack")
    assert "holds a login or a token" in said
    assert "weak" not in said


def test_a_fault_in_a_fetched_pack_is_named_by_its_source(cli, here, repo, fmt):
    repo.publish({"skills/a/SKILL.md": skill("a", TOKEN)})
    assert refused(cli, here, repo.url, "--format", fmt).startswith(f"{repo.url}/skills/a/SKILL.md:6: ")
