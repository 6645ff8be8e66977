"""A real Gitea on loopback, for use within a probe of `offline`. Its repositories are private."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from tests.clients import install
from tests.clients.offline import run
from tests.trees import ROOT, write_tree

OWNER = "acme"
EXAMPLES = ROOT / "docs/examples/updates"
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
_SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = forge
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {folder}/host_key
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[repository]
ENABLE_PUSH_CREATE_USER = true
DEFAULT_PUSH_CREATE_PRIVATE = true
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    def __init__(self, port, ssh_port, token):
        self.url, self.ssh_port, self.token = f"http://127.0.0.1:{port}", ssh_port, token

    def api(self, path, body=None):
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            f"{self.url}/api/v1/{path}", body and json.dumps(body).encode(), headers
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as answer:
            return json.load(answer)

    def commit(self, name, files, tag=None):
        """In the folder `name`."""
        write_tree(name, files)
        run("git", "init", "-q", "--initial-branch=main", name)
        run("git", "-C", name, "add", "--all")
        run("git", "-C", name, "commit", "-qm", "Publish")
        if tag:
            run("git", "-C", name, "tag", "--annotate", "-m", tag, tag)

    def push(self, name):
        """The first push creates the repository."""
        login = self.url.replace("//", f"//{OWNER}:{self.token}@")
        run(
            "git",
            "-C",
            name,
            "-c",
            "credential.helper=",
            "push",
            "--tags",
            f"{login}/{OWNER}/{name}.git",
            "main",
        )


def last_step(workflow):
    """Of a workflow that the manual ships."""
    (job,) = yaml.safe_load((EXAMPLES / workflow).read_text())["jobs"].values()
    return job["steps"][-1]


def skillgen(folder, *arguments, **variables):
    """Its exit status, and all that it prints."""
    Path(folder).mkdir(exist_ok=True)
    done = subprocess.run(
        ["skillgen", *arguments],
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    return done.returncode, done.stdout + done.stderr


@contextmanager
def gitea():
    folder, (port, ssh_port) = Path.home() / "gitea", _free_ports()
    write_tree(folder, {"app.ini": _SETTINGS.format(folder=folder, port=port, ssh_port=ssh_port)})
    write_tree(Path.home(), {".gitconfig": "[user]\nname = Acme\nemail = acme@example.com\n"})
    # Its own choice, a long RSA key, takes seconds to make.
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "host_key")
    command = [install.forge_program("gitea"), "--config", folder / "app.ini"]
    run(*command, "migrate")
    user = ("--username", OWNER, "--email", "acme@example.com", "--random-password")
    said, _ = run(
        *command, "admin", "user", "create", *user, "--must-change-password=false", "--access-token"
    )
    server = Gitea(port, ssh_port, said.partition("Access token was successfully created...")[2].split()[0])
    with open(folder / "web.log", "w") as log:
        process = subprocess.Popen([*command, "web"], stdout=log, stderr=log)
    try:
        _wait_for(server, process, folder / "web.log")
        yield server
    finally:
        process.kill()
        process.wait()


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def _wait_for(server, process, log):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            server.api("user")
            return
        time.sleep(0.1)
    raise AssertionError(log.read_text())
