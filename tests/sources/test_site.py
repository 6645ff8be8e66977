"""Sites with a discovery index."""

import json
import shutil
from pathlib import Path

import pytest

from skillgen.sources.cache import cache_folder
from tests.sources.publishing import BINARY, PACK, SCRIPT, emitted, saying, state
from tests.trees import read_tree, write_tree

INDEX = "/team/.well-known/agent-skills/index.json"


@pytest.fixture
def publish(cli, server, tmp_path):
    def publish(files):
        pack = write_tree(tmp_path / "team", files)
        (pack / "skills/greet/run.sh").chmod(0o755)
        cli("bundle", pack, "--format", "site", "--out", tmp_path / "site")
        server.pages = {f"/team/{name}": data for name, data in read_tree(tmp_path / "site").items()}
        server.pages["/team"] = server.pages["/team/"] = server.pages["/team/index.html"]

    publish(PACK | SCRIPT | saying("Old.", "plain"))
    return publish


@pytest.mark.parametrize("page", ["/team", "/team/", "/team/index.html", INDEX])
def test_a_bundled_site_gives_its_skills_back(cli, server, publish, page):
    cli("emit", "--pack", server.url + page, "--yes")
    assert "Old." in emitted("plain")
    assert Path(".claude/skills/greet/logo.pdf").read_bytes() == BINARY
    assert Path(".claude/skills/greet/run.sh").stat().st_mode & 0o100


def test_a_site_is_pinned_until_update_and_needs_no_front_page(cli, server, publish):
    del server.pages["/team"]
    cli("add", f"{server.url}/team", "--yes")
    publish(saying("New.", "plain"))
    server.seen.clear()
    cli("emit", "--locked")
    assert ("Old." in emitted("plain"), server.seen) == (True, [])
    shutil.rmtree(cache_folder())
    assert "run `skillgen update`" in cli("emit", code=2).stderr
    cli("update")
    cli("emit")
    assert "New." in emitted("plain")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"digest": "sha256:" + "0" * 64}, "does not have the digest that the site's index gives"),
        ({"digest": None}, 'skill 1 has no valid "digest"'),
        ({"name": "../out"}, 'no valid "name"'),
        ({"name": "plain"}, 'lists "plain" twice'),
        ({"url": "file:///x.zip"}, "not an https address"),
        ({"url": "missing.zip"}, "status 404"),
    ],
)
def test_a_bad_index_is_refused_and_leaves_nothing(cli, server, publish, change, cause):
    index = json.loads(server.pages[INDEX])
    index["skills"][0] |= change
    server.pages[INDEX] = json.dumps(index).encode()
    before = state()
    assert cause in cli("add", f"{server.url}/team", "--yes", code=2).stderr
    assert state() == before


def test_a_page_with_no_index_may_be_a_repository(cli, server):
    server.pages["/acme/kit"] = b"<!doctype html>"
    assert f"write git+{server.url}/acme/kit" in cli("add", f"{server.url}/acme/kit", code=2).stderr
