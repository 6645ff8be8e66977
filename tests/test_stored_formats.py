"""tests/data/format1/project was written by release 0.1.0, from `upstream` beside it. Never regenerate it."""

import shutil
from pathlib import Path

import pytest

from tests.sources.publishing import Repository, emitted, sealed
from tests.trees import ROOT, read_tree, write_tree

__all__ = ["sealed"]
DATA = ROOT / "tests/data/format1"


@pytest.fixture
def upstream(sealed, tmp_path, monkeypatch):
    """The project in the current folder, and the repository that its lock pins, at that very commit."""
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2020-01-01T00:00:00Z")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    write_tree(
        Path.home(), {".gitconfig": f'[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://github.com/\n'}
    )
    shutil.copytree(DATA / "project", ".", dirs_exist_ok=True)
    repository = Repository(tmp_path / "acme/team.git")
    assert repository.publish(read_tree(DATA / "upstream")) in Path("skillgen.lock").read_text()
    return repository


def test_the_project_is_up_to_date_as_it_stands(cli, upstream):
    before = read_tree(".")
    assert cli("check", "--locked").stderr == ""
    assert cli("emit", "--locked").stdout.count("3 skills, up to date") == 2
    assert read_tree(".") == before


def test_its_manifests_still_tell_generated_files_from_edited_ones(cli, upstream):
    write_tree(".", {".agents/skills/deploy/run.sh": "edited\n"})
    assert "run.sh: edited by hand" in cli("emit", "--exclude", "deploy", code=1).stderr
    cli("emit", "--exclude", "deploy", "--target", "claude")
    assert not Path(".claude/skills/deploy").exists()


def test_its_adopted_edits_and_its_consent_outlast_an_update(cli, upstream):
    page = (DATA / "upstream/skills/greet/SKILL.md").read_text()
    upstream.publish({"skills/greet/SKILL.md": page.replace("Be brief.", "Be warm.")})
    cli("update")
    cli("emit", "--locked")
    assert "Say good morning.\n" in emitted()
    assert "Be warm.\n" in emitted()


def test_its_overlays_take_further_edits(cli, upstream):
    write_tree(".", {".claude/skills/review/SKILL.md": emitted("review") + "- Docs are updated.\n"})
    cli("adopt")
    cli("check", "--locked")
    assert emitted("review").endswith("- Tests pass.\n- The changelog has an entry.\n- Docs are updated.\n")


@pytest.mark.parametrize(
    ("form", "out", "old"), [("zip", "dist", "review.zip"), ("plugin", "plugin", "skills/review")]
)
def test_its_bundles_are_rebuilt_in_place(cli, upstream, form, out, old):
    Path("team/skills/review").rename("team/skills/audit")
    cli("bundle", "team", "--format", form, "--out", out)
    assert not Path(out, old).exists()
    assert Path(out, old.replace("review", "audit")).exists()
    assert Path("dist/team-1.0.0.tar.gz").exists()


def test_its_overlays_merge_by_the_text_of_the_old_pin(cli, upstream):
    page, phrases = ((DATA / "upstream/skills/greet" / it).read_text() for it in ("SKILL.md", "phrases.txt"))
    page = page.replace("## Steps", "## What to do").replace("Offer tea.", "Offer coffee.")
    upstream.publish({"skills/greet/SKILL.md": page, "skills/greet/phrases.txt": phrases + "six\n"})
    cli("update")
    assert cli("emit", "--locked").stderr == ""
    assert "## What to do\n\nSay good morning.\nAsk their name.\nOffer a seat.\nOffer coffee.\n" in emitted()
    assert Path(".claude/skills/greet/phrases.txt").read_text() == "ONE\ntwo\nthree\nfour\nfive\nsix\n"
