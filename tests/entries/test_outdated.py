import json
import shutil

from skillgen.commands.update import outdated
from tests.sources.publishing import PACK, repo, saying, sealed, server, state, tar_of
from tests.trees import write_tree

__all__ = ["repo", "sealed", "server"]


def test_each_kind_of_pin_is_shown_beside_its_newest_and_nothing_is_written(cli, repo, server):
    refs = {"a": "", "b": "@v1.0", "c": "@stable", "d": "@{old:.9}"}
    old = repo.publish(
        {f"{it}/{path}": text for it in refs for path, text in saying("Hi.", it).items()}, "v1.0"
    )
    repo.git("branch", "stable")
    server.pages["/team.tgz"] = tar_of(PACK)
    cli("add", *(f"{repo.url}{ref.format(old=old)}#subdirectory={it}" for it, ref in refs.items()))
    write_tree(".", {"team/pack.yaml": f"extends: ['{server.url}/team.tgz?id=7']"})
    cli("add", "./team")
    assert cli("outdated").stdout.count("up to date") == 5
    new = repo.publish({}, "v1.1")
    server.pages["/team.tgz"] = tar_of(saying("New."))
    before = state()
    *commits, download = outdated().pins
    assert {
        it.source.removeprefix(repo.url): (it.newest, it.release, it.fixed, it.outdated) for it in commits
    } == {
        "": (new, None, False, True),
        "@v1.0": (old, "v1.1", False, True),
        "@stable": (old, None, False, False),
        f"@{old:.9}": (new, None, True, True),
    }
    assert download.outdated
    assert "skillgen update --latest" in cli("outdated").stderr
    assert state() == before


def test_a_source_that_cannot_be_asked_does_not_hide_the_others(cli, repo, server):
    repo.publish(saying("Hi.", "other"))
    server.pages["/team.tgz"] = tar_of(PACK)
    cli("add", repo.url, f"{server.url}/team.tgz")
    shutil.rmtree(repo.folder)
    result = json.loads(cli("outdated", "--json", code=2).stdout)
    assert [it["outdated"] for it in result["pins"]] == [False]
    assert [it["path"] for it in result["errors"]] == [repo.url]
