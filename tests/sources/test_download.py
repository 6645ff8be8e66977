import base64
import hashlib
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from skillgen.sources.cache import cache_folder
from tests.sources.publishing import BINARY, PACK, emitted, saying, state, tar_of
from tests.trees import read_tree, write_tree

DATA = tar_of(PACK)
LOGIN = "Basic " + base64.b64encode(b"ann:s3cr/et").decode()


def test_a_download_is_pinned_and_then_needs_no_server(cli, server):
    server.pages["/team.tar.gz"] = DATA
    cli("add", f"{server.url}/team.tar.gz")
    assert hashlib.sha256(DATA).hexdigest() in Path("skillgen.lock").read_text()
    cli("emit", "--locked")
    assert Path(".claude/skills/greet/logo.pdf").read_bytes() == BINARY
    assert len(server.seen) == 1


def test_a_changed_archive_is_refused_until_update(cli, server):
    server.pages["/team.tar.gz"] = DATA
    cli("add", f"{server.url}/team.tar.gz")
    server.pages["/team.tar.gz"] = tar_of(saying("Changed."))
    shutil.rmtree(cache_folder())
    assert "run `skillgen update`" in cli("emit", code=2).stderr
    cli("update", "team")
    cli("emit")
    assert "Changed." in emitted()


def test_a_new_digest_in_the_source_moves_the_pin(cli, server):
    for text in ("First.", "Second."):
        server.pages["/team.tgz"] = data = tar_of(saying(text))
        source = f"{server.url}/team.tgz#sha256={hashlib.sha256(data).hexdigest()}"
        write_tree(".", {"skillgen.yaml": f"packs: ['{source}']"})
        cli("emit", "--locked", code=1)
        cli("emit")
        assert text in emitted()


def stall(request):
    request.server.closing.wait()


def trickle(request):
    request.answer(200, **{"Content-Length": 10_000})
    with suppress(OSError):
        while not request.server.closing.wait(0.05):
            request.wfile.write(b"x")


def cut_chunks(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\nabc")


BAD = {
    "digest": (DATA, "#sha256=" + "0" * 64, "not the pinned 0000"),
    "cut": (lambda r: r.answer(200, DATA[:50], **{"Content-Length": len(DATA)}), "", "cut short, at 50 of"),
    "cut chunks": (cut_chunks, "", "cut short"),
    "cut, with no length": (lambda r: r.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + DATA[:-9]), "", "cut short"),
    "stall": (stall, "", "stalled"),
    "trickle": (trickle, "", "stalled"),
    "huge": (lambda r: r.answer(200, **{"Content-Length": 2**31}), "", "larger than the limit"),
    "missing": (None, "", "status 404"),
    "not http": (lambda r: r.wfile.write(b"hello\r\n"), "", "answer is not valid"),
    "to ftp": (lambda r: r.answer(302, Location=f"ftp://{r.server.host}/x"), "", "redirects to plain ftp"),
    "loop": (lambda r: r.answer(302, Location=r.path), "", "status 302"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_download_is_refused_and_leaves_nothing(cli, server, monkeypatch, case):
    if "stalled" in BAD[case]:
        monkeypatch.setattr("skillgen.sources.download.STALL_SECONDS", 0.3)
    server.pages["/team.tgz"], fragment, cause = BAD[case]
    before = state()
    said = cli("add", f"http://ann:s3cret@{server.host}/team.tgz?token=s3cret{fragment}", code=2).output
    assert cause in said
    assert "s3cret" not in said
    assert state() == before


def behind_login(request):
    request.answer(*((200, DATA) if request.headers["Authorization"] == LOGIN else (401,)))


def test_credentials_reach_the_server_and_nothing_else(cli, server):
    server.pages = {"/latest": lambda r: r.answer(302, Location="/team.tgz"), "/team.tgz": behind_login}
    source = f"http://ann:s3cr%2Fet@{server.host}/latest?private_token=s3cret&odd=s3cret"
    write_tree(".", {"skillgen.yaml": f"packs: ['{source}']"})
    said = "".join(
        cli(*command.split()).output for command in ("emit --json", "list", "update", "explain greet")
    )
    said += cli("remove", "typo", code=2).output
    written = read_tree(".", manifest=True) | read_tree(cache_folder())
    assert [name for name, data in written.items() if b"s3cr" in data] == ["skillgen.yaml"]
    assert "s3cr" not in said + cli("remove", source).output


def test_add_saves_no_credentials_and_later_runs_use_netrc(cli, server):
    server.pages["/team.tgz"] = behind_login
    said = cli("add", f"http://ann:s3cr%2Fet@{server.host}/team.tgz?v=2&token=s3cret").output
    assert "credentials are not saved" in said
    assert "s3cr" not in said + str(read_tree("."))
    assert f"{server.url}/team.tgz?v=2" in Path("skillgen.yaml").read_text()
    cli("emit", "--locked")
    assert "~/.netrc" in cli("update", code=2).stderr
    (netrc := Path.home() / ".netrc").write_text("machine 127.0.0.1 login ann password s3cr/et\n")
    netrc.chmod(0o600)
    cli("update")


def test_a_login_does_not_follow_a_redirect_to_another_host(cli, server):
    elsewhere = f"http://localhost:{server.server_port}/team.tgz"
    server.pages = {"/latest": lambda r: r.answer(302, Location=elsewhere), "/team.tgz": DATA}
    cli("add", f"http://ann:s3cr%2Fet@{server.host}/latest")
    assert server.seen == [("/latest", LOGIN), ("/team.tgz", None)]


@pytest.mark.parametrize(("failures", "code"), [(2, 0), (4, 2)])
def test_a_busy_server_is_asked_again_a_few_times(cli, server, monkeypatch, failures, code):
    monkeypatch.setattr("skillgen.sources.download._WAITS", (0, 0, 0))
    server.pages["/team.tgz"] = lambda r: r.answer(*((503,) if len(server.seen) <= failures else (200, DATA)))
    cli("add", f"{server.url}/team.tgz", code=code)
    assert len(server.seen) == min(failures + 1, 4)


def test_the_login_file_is_the_one_that_netrc_names(cli, server, tmp_path, monkeypatch):
    server.pages["/team.tgz"] = behind_login
    write_tree(tmp_path, {"logins": "machine 127.0.0.1 login ann password s3cr/et\n"})
    monkeypatch.setenv("NETRC", str(tmp_path / "logins"))
    cli("add", f"{server.url}/team.tgz")
    assert server.seen == [("/team.tgz", LOGIN)]


@pytest.mark.parametrize("name", [".netrc", "_netrc"])
def test_a_login_file_of_any_mode_is_read(cli, server, name):
    server.pages["/team.tgz"] = behind_login
    write_tree(Path.home(), {name: "machine 127.0.0.1 login ann password s3cr/et\n"})
    (Path.home() / name).chmod(0o644)
    cli("add", f"{server.url}/team.tgz")
    assert server.seen == [("/team.tgz", LOGIN)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("machine 127.0.0.1 login ann s3cret", ".netrc cannot be read, near line 1"),
        ("default login ann password s3cret\n", "`default` login is never sent"),
        ("machine 127.0.0.1 login ann password s3cret\n", "did not accept the login"),
    ],
)
def test_a_login_file_that_does_not_help_is_explained_only_when_a_login_is_wanted(cli, server, text, said):
    server.pages = {"/team.tgz": behind_login, "/open.tgz": DATA}
    write_tree(Path.home(), {".netrc": text})
    printed = cli("add", f"{server.url}/team.tgz", code=2).stderr
    assert (said in printed, "s3cret" in printed) == (True, False)
    assert cli("add", f"{server.url}/open.tgz").stderr == ""
