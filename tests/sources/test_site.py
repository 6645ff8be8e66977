"""Sites with a discovery index."""

import json
import shutil
import threading
from pathlib import Path
from urllib.parse import quote

import pytest

from skillgen.sources.cache import cache_folder
from tests.sources.publishing import BINARY, PACK, SCRIPT, emitted, saying, state
from tests.trees import read_tree, skill, write_tree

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
    assert "New." in emitted("plain")
    server.seen.clear()
    cli("update")
    assert [path for path, _ in server.seen] == ["/team", INDEX]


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


def test_an_index_of_an_unknown_schema_is_not_read(cli, server, publish):
    server.pages[INDEX] = server.pages[INDEX].replace(b"/0.2.0/", b"/9.0.0/")
    said = cli("add", f"{server.url}/team", "--yes", code=2).stderr
    assert "$schema that this release does not know" in said
    assert "/9.0.0/" in said


def test_a_skill_of_an_unknown_type_is_named_and_left_out_even_with_no_schema(cli, server, publish):
    skills = json.loads(server.pages[INDEX])["skills"]
    server.pages[INDEX] = json.dumps({"skills": [{"name": "boxed", "type": "oci"}, *skills]}).encode()
    assert '"boxed" is left out' in cli("add", f"{server.url}/team", "--yes").stderr
    assert "Old." in emitted("plain")


def test_warnings_come_in_the_order_of_the_entries_whichever_site_answers_first(cli, server, publish):
    skills, second_is_read = json.loads(server.pages[INDEX])["skills"], threading.Event()
    first, second = (
        json.dumps({"skills": [{"name": name, "type": "oci"}, one]}).encode()
        for name, one in zip(("first", "second"), skills, strict=True)
    )

    def late(request):
        second_is_read.wait(5)
        request.answer(200, first)

    def file_of_second(data):
        return lambda request: (second_is_read.set(), request.answer(200, data))

    server.pages |= {f"/other{path}": file_of_second(data) for path, data in server.pages.items()}
    server.pages |= {INDEX: late, f"/other{INDEX}": second}
    said = cli("add", server.url + INDEX, f"{server.url}/other{INDEX}", "--yes").stderr
    assert said.index('"first" is left out') < said.index('"second" is left out')


def serve_files(server, top, files):
    """As a site of version 0.1, with the one skill `greet`."""
    index = {"skills": [{"name": "greet", "description": "Greets.", "files": list(files)}]}
    server.pages = {f"{top}/greet/{quote(name)}": data for name, data in files.items()}
    server.pages[f"{top}/index.json"] = json.dumps(index).encode()


@pytest.mark.parametrize("top", ["/.well-known/skills", "/.well-known/agent-skills"])
def test_a_site_of_version_0_1_is_pinned_by_its_files(cli, server, top):
    files = {"SKILL.md": skill("greet", "Old.\n").encode(), **{f"a b/{n}#.pdf": BINARY * n for n in range(9)}}
    serve_files(server, top, files)
    cli("add", f"{server.url}{top}/index.json")
    assert Path("skillgen.yaml").read_text().replace('"', "") == f"packs:\n  - {server.url}\n"
    assert Path(".claude/skills/greet/a b/8#.pdf").read_bytes() == BINARY * 8
    shutil.rmtree(cache_folder())
    cli("check", "--locked")
    assert "up to date" in cli("outdated").stdout
    serve_files(server, top, files | {"SKILL.md": skill("greet", "New.\n").encode()})
    assert "up to date" not in cli("outdated").stdout
    shutil.rmtree(cache_folder())
    assert "run `skillgen update`" in cli("check", code=2).stderr
    cli("update")
    assert "New." in emitted()


@pytest.mark.parametrize("name", ["../out", "/out", "a\\..\\..\\out", "a\nb", ""])
def test_a_file_of_version_0_1_stays_in_its_skill(cli, server, name):
    serve_files(server, "/.well-known/skills", {"SKILL.md": skill("greet").encode(), name: b""})
    assert 'no valid "files"' in cli("add", server.url, code=2).stderr
