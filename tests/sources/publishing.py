"""Publishes packs as their authors would: in archives, in git repositories and on a web server."""

import io
import os
import subprocess
import tarfile
import tempfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from skillgen.sources.cache import cache_folder
from tests.trees import read_tree, skill, write_tree

BINARY = b"%PDF\r\n\x00\xff\n"
PACK = {
    "skills/greet/SKILL.md": skill("greet"),
    "skills/greet/logo.pdf": BINARY,
    "skills/greet/notes.txt": "one\ntwo $Id$\n",
}
SCRIPT = {"skills/greet/run.sh": "#!/bin/sh\necho hi\n"}


def granting(tools, name="greet"):
    return {f"skills/{name}/SKILL.md": skill(name, more=f"allowed-tools: {tools}\n")}


def saying(text, name="greet"):
    return {f"skills/{name}/SKILL.md": skill(name, f"{text}\n")}


def emitted(name="greet"):
    return Path(f".claude/skills/{name}/SKILL.md").read_text()


def state():
    """All that a failed run must leave as it was."""
    return read_tree(".", manifest=True), sorted(Path().rglob("*")), sorted(Path(cache_folder()).rglob("*"))


def member(name, kind, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


def tar_of(files, top="team/", mode="w:gz", more=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(top + name)
            info.size, info.mode = len(data), 0o755 if name.endswith(".sh") else 0o644
            archive.addfile(info, io.BytesIO(data))
        for info in more:
            archive.addfile(info)
    return buffer.getvalue()


def zip_of(files, top="team/"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(top + name)
            info.external_attr = (0o100755 if name.endswith(".sh") else 0o100644) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


class Repository:
    def __init__(self, folder, *options):
        self.folder, self.url = folder, f"git+{folder.as_uri()}"
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main", *options)
        self.git("config", "uploadpack.allowFilter", "true")

    def git(self, *arguments):
        author = ("-c", "user.name=Author", "-c", "user.email=author@example.com")
        done = subprocess.run(["git", *author, *arguments], cwd=self.folder, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def publish(self, files, tag=None):
        write_tree(self.folder, files)
        for name in files:
            os.chmod(self.folder / name, 0o755 if name.endswith(".sh") else 0o644)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Publish")
        if tag:
            self.git("tag", "--force", "--annotate", "-m", tag, tag)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def sealed(here, tmp_path, monkeypatch):
    """No setting of this machine reaches git, and scratch folders go where the test's do."""
    for name in [name for name in os.environ if name.startswith("GIT_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # skillgen allows plain http for loopback alone, so git can reach no real host.
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))


@pytest.fixture
def repo(sealed, tmp_path):
    return Repository(tmp_path / "acme" / "team")


@pytest.fixture
def hub(sealed, tmp_path):
    """The repository acme/kit, which git takes for the one of that name on every forge."""
    hosts = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.example.com"]
    starts = [*(f"https://{host}/" for host in hosts), "ssh://git@github.com/"]
    rules = "".join(f"insteadOf = {start}\n" for start in starts)
    write_tree(Path.home(), {".gitconfig": f'[url "{tmp_path.as_uri()}/hub/"]\n{rules}'})
    return Repository(tmp_path / "hub" / "acme" / "kit.git")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        page = self.server.pages.get(self.path.partition("?")[0])
        if callable(page):
            page(self)
        else:
            self.answer(404 if page is None else 200, page or b"")

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(sealed):
    """Serves `pages` on loopback: bytes, or a function that gets the request's handler."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as http:
        http.pages, http.seen, http.closing = {}, [], threading.Event()
        http.host = f"127.0.0.1:{http.server_port}"
        http.url = f"http://{http.host}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.closing.set()
        http.shutdown()
