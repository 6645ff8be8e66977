import re
import shutil
import tarfile

import pytest

from skillgen.manifest import NOTICES
from tests.trees import read_tree, skill, write_tree


def members(path):
    with tarfile.open(path) as archive:
        return {it.name: (it.mode, archive.extractfile(it).read()) for it in archive}


def emitted(cli, here, pack):
    """The skills alone: an archive's licence comes along, where a local folder's does not."""
    shutil.rmtree(here / "emitted", ignore_errors=True)
    cli("emit", "--pack", pack, "--out", "emitted")
    return {path: it for path, it in read_tree(here / "emitted").items() if not path.startswith(NOTICES)}


def test_the_archive_holds_only_the_sources_licence_and_readme_under_one_folder(cli, team):
    assert (
        "dist/team-1.2.0.tar.gz: 2 skills" in cli("bundle", team, "--format", "pack", "--out", "dist").stdout
    )
    assert {name: mode for name, (mode, _) in members("dist/team-1.2.0.tar.gz").items()} == {
        "team/LICENSE": 0o644,
        "team/README.md": 0o644,
        "team/pack.yaml": 0o644,
        "team/partials/sign.md": 0o644,
        "team/skills/deploy/SKILL.md": 0o644,
        "team/skills/deploy/assets/схема.pdf": 0o644,
        "team/skills/deploy/scripts/run.sh": 0o755,
        "team/skills/review/SKILL.md.jinja": 0o644,
    }


def test_the_archive_emits_what_the_folder_does(cli, here, team):
    (team / "skills/deploy/copy.md").symlink_to("../../notes/private.md")
    cli("bundle", team, "--format", "pack", "--out", "dist")
    assert emitted(cli, here, "dist/team-1.2.0.tar.gz") == emitted(cli, here, team)


@pytest.mark.parametrize("extends", ["[base, ../shared]", "\n  - base  # ours\n  - ../shared/"])
def test_packs_extended_by_a_path_travel_in_the_archive(cli, here, extends):
    files = {
        "src/web/pack.yaml": f"name: web  # kept\nextends: {extends}\nversion: 1.0.0\n",
        "src/web/overlays/style.md": "## Web\nUse CSS.\n",
        "src/web/overlays/loose/extra.txt": "More.\n",
        "src/shared/pack.yaml": "name: shared\nextends: [../plain]\n",
        "src/shared/skills/style/SKILL.md": skill("style"),
        "src/shared/LICENSE": "Theirs.\n",
        "src/plain/loose/SKILL.md": skill("loose", description="Is loose."),
    }
    write_tree(here, files)
    direct = emitted(cli, here, "src/web")
    cli("bundle", "src/web", "--format", "pack", "--out", "dist")
    shutil.rmtree("src")
    assert emitted(cli, here, "dist/web-1.0.0.tar.gz") == direct
    found = members("dist/web-1.0.0.tar.gz")
    pointed = re.sub(r"\.\./shared/?", "./extends/1/shared", files["src/web/pack.yaml"])
    assert found["web/pack.yaml"][1].decode() == pointed
    assert "web/extends/1/shared/LICENSE" in found


def test_picks_renames_and_linked_files_survive_in_the_archive(cli, here):
    files = {
        "web/pack.yaml": "extends:\n  - source: ../repo\n    skills: [a]\n    rename: {a: ours}\n",
        "repo/.pack/pack.yaml": "name: shared\n",
        "repo/.pack/skills/a/SKILL.md": skill("a", "Read [more](more.md).\n"),
        "repo/.pack/skills/a/more.md": "Read [the guide](../../guide.md).\n",
        "repo/.pack/skills/b/SKILL.md": skill("b"),
        "repo/.pack/guide.md": "The guide.\n",
    }
    write_tree(here, files)
    cli("bundle", "web", "--format", "pack", "--out", "dist")
    shutil.rmtree("repo")
    found = emitted(cli, here, "dist/web.tar.gz")
    assert {name.partition("/")[0] for name in found} == {"ours"}
    (link,) = re.findall(r"\((.*)\)", found["ours/more.md"].decode())
    assert found[f"ours/{link}"] == b"The guide.\n"


def test_a_pack_extended_inside_the_folder_stays_where_it_is(cli, here):
    text = "name: web\nextends: [./vendor/shared]\n"
    write_tree(here, {"pack.yaml": text, "vendor/shared/style/SKILL.md": skill("style")})
    cli("bundle", "--format", "pack", "--out", "dist")
    found = members("dist/web.tar.gz")
    assert list(found) == ["web/pack.yaml", "web/vendor/shared/style/SKILL.md"]
    assert found["web/pack.yaml"][1] == text.encode()


def test_a_variable_may_be_left_to_the_users_of_the_archive(cli, here, team):
    write_tree(team, {"pack.yaml": "name: team\nvars:\n  owner: {help: Who to ask}\n"})
    cli("bundle", team, "--format", "pack", "--out", "dist")
    cli("emit", "--pack", "dist/team.tar.gz", "--var", "owner=Ada")
    assert "Ask Ada." in (here / ".claude/skills/review/SKILL.md").read_text()


def test_a_new_version_leaves_the_old_archive(cli, here, team):
    cli("bundle", team, "--format", "pack", "--out", "dist")
    write_tree(team, {"pack.yaml": (team / "pack.yaml").read_text().replace("1.2.0", "2/beta")})
    cli("bundle", team, "--format", "pack", "--out", "dist")
    assert list(read_tree(here / "dist")) == ["team-1.2.0.tar.gz", "team-2-beta.tar.gz"]


def test_options_that_would_have_no_effect_are_refused(cli, team):
    result = cli("bundle", team, "--format", "pack", "--out", "dist", "--var", "owner=x", code=2)
    assert "do not apply to the pack format" in result.stderr


def test_an_archive_extended_by_a_path_travels_unpacked(cli, here, team):
    cli("bundle", team, "--format", "pack", "--out", "first")
    write_tree(
        here / "web",
        {"pack.yaml": "extends: [../first/team-1.2.0.tar.gz]\n", "overlays/review.md": "More.\n"},
    )
    direct = emitted(cli, here, "web")
    cli("bundle", "web", "--format", "pack", "--out", "dist")
    shutil.rmtree("first")
    assert emitted(cli, here, "dist/web.tar.gz") == direct


def test_an_archive_bundles_as_its_folder_does(cli, team, fmt):
    cli("bundle", team, "--format", "pack", "--out", "first")
    cli("bundle", "first/team-1.2.0.tar.gz", "--format", fmt, "--out", "again")
    cli("bundle", team, "--format", fmt, "--out", "dist")
    assert read_tree("again") == read_tree("dist")


def test_the_archive_keeps_the_bases_of_adopted_edits(cli, here):
    write_tree(here, {"pack.yaml": "name: team\nversion: 1.0.0\nextends: [base]\n"})
    cli("emit")
    page = here / ".claude/skills/api-design/SKILL.md"
    write_tree(
        page.parent, {"SKILL.md": page.read_text(encoding="utf-8") + "\nOurs.\n", "ours.md": "Ours.\n"}
    )
    cli("adopt")
    cli("bundle", "--format", "pack", "--out", "dist")
    bundled = {name.removeprefix("team/overlays/") for name in members("dist/team-1.0.0.tar.gz")}
    assert bundled >= read_tree("overlays").keys()
