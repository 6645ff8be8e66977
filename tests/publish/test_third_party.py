from pathlib import Path

import skillgen
from tests.sources.publishing import repo, saying, sealed
from tests.trees import skill, write_tree

__all__ = ["repo", "sealed"]


def test_each_republished_skill_is_listed_with_its_licence(cli, repo):
    commit = repo.publish(
        {
            "skills/free/SKILL.md": skill("free", more="license: MIT\n"),
            "skills/bare/SKILL.md": skill("bare"),
            "skills/closed/SKILL.md": skill("closed"),
            "skills/closed/LICENSE.txt": "You may not give this to anyone.\n",
            "skills/said/SKILL.md": skill("said", more="license: Proprietary\n"),
        }
    )
    source = f"{repo.url}@{commit}"
    write_tree("p", {"pack.yaml": f"name: p\nextends: [base, '{source}']\n"} | saying("Ours."))
    result = cli("bundle", "p", "--format", "zip", "--out", "dist")
    assert result.stdout.splitlines()[1:] == [
        f"  from {source} (no licence): bare",
        f"  from {source} (own terms): closed",
        f"  from {source} (MIT): free",
        f"  from {source} (Proprietary): said",
    ]
    said = [line.partition("republishes skills ")[2] for line in result.stderr.splitlines()]
    assert list(filter(None, said)) == [
        "with no licence: bare",
        "under terms of their own: closed",
        "under terms of their own: said",
    ]


def test_a_source_archive_republishes_only_what_it_edits(cli, repo):
    commit = repo.publish(saying("One.") | saying("Two.", "part"))
    write_tree(".", {"pack.yaml": f"name: p\nextends: ['{repo.url}@{commit}']\n"})
    cli("emit")
    page = Path(".claude/skills/part/SKILL.md")
    page.write_text(page.read_text() + "Ours.\n")
    cli("adopt")
    assert [it.id for it in skillgen.bundle(format="pack", out="dist").third_party] == ["part"]


def test_an_archive_with_no_lock_is_not_up_to_date_once_the_pack_has_one(cli, repo):
    repo.publish(saying("One."))
    write_tree(".", {"pack.yaml": f"name: p\nversion: 1.0.0\nextends: ['{repo.url}']\n"})
    bundle = "bundle", "--format", "pack", "--out", "dist"
    cli(*bundle)
    cli("emit")
    assert "other content (p/skillgen.lock)" in cli(*bundle, code=1).stderr
