"""Public repositories through import, `bundle --format pack` and emit."""

import re

import pytest

import skillgen
from skillgen.commands.lint import lint
from tests.trees import CORPUS, read_tree

REPOSITORIES = sorted(path for path in CORPUS.glob("*") if path.is_dir())
each_repository = pytest.mark.parametrize("repository", REPOSITORIES, ids=lambda path: path.name)
pytestmark = pytest.mark.skipif(not REPOSITORIES, reason="the corpus of public skills is absent")


@each_repository
def test_a_repository_gives_the_bytes_of_a_direct_emit(cli, here, repository):
    """There are two refusals, and the test does what each one asks of the author."""
    excluded = []
    try:
        skillgen.resolve(packs=repository)
    except skillgen.SkillgenError:
        said = cli("import", repository, "--out", "pack", code=2).stderr
        assert all("is also defined, differently" in line for line in said.splitlines()[::2])
        excluded = [f"--exclude={name}" for name in re.findall(r"or exclude (\S+)", said)]
    cli("import", repository, "--out", "pack", *excluded)
    assert read_tree("pack")["LICENSE"] == (repository / "LICENSE").read_bytes()
    if errors := lint("pack").errors:
        assert {error.rule for error in errors} == {"long-description"}
        assert "over 1,024" in cli("bundle", "pack", "--format", "zip", "--out", "up", code=1).stderr
    cli("bundle", "pack", "--format", "pack", "--out", "dist")
    (archive,) = (here / "dist").glob("pack*")
    cli("emit", "--pack", archive, "--out", "bundled")
    cli("emit", "--pack", repository, "--out", "direct", *excluded)
    licence = {".skillgen-licenses/pack/LICENSE": (repository / "LICENSE").read_bytes()}
    assert read_tree("bundled") == read_tree("direct") | licence != licence


@each_repository
def test_lint_gives_an_error_for_just_the_skills_that_adk_refuses(repository):
    adk = pytest.importorskip("google.adk.skills")
    refused = set()
    for path in repository.rglob("SKILL.md"):
        try:
            adk.load_skill_from_dir(path.parent)
        except ValueError:
            refused.add(str(path))
    assert {error.path for error in lint(repository).errors} == refused


def has_a_path_to_respell(folder):
    def bodies(target):
        files = skillgen.render_tree(packs=folder, targets=target)
        return {
            path: it.read().rpartition(b"\n---\n")[2] for path, it in files.items() if path.endswith(".md")
        }

    return bodies("claude") != bodies("codex")


@each_repository
def test_every_skill_becomes_a_verbatim_template_that_gives_the_same_bytes(here, repository):
    for number, page in enumerate(sorted(repository.rglob("SKILL.md"))):
        imported = skillgen.import_skills(page.parent, f"pack-{number}", templates=True)
        # A template would keep a path's spelling for every agent, so such a skill stays ready-made.
        assert len(imported.templates) == 1 or has_a_path_to_respell(page.parent), page
        again, direct = (skillgen.render_tree(packs=it) for it in (imported.folder, page.parent))
        assert {k: it.read() for k, it in again.items()} == {k: it.read() for k, it in direct.items()}
