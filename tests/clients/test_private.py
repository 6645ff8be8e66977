"""Private repositories on a real Gitea, over http and ssh."""

import shutil
from pathlib import Path

import pytest

from tests.clients.gitea import OWNER, SEARCH_PATH, gitea, last_step, skillgen
from tests.clients.offline import offline, run
from tests.trees import read_tree, skill, write_tree

pytestmark = pytest.mark.clients
LOGINS = ["token from CI", "netrc", "scp", "alias", "ssh address"]


def over_ssh(server):
    """git's variables for a key that the server knows. The user is not `git`, as on many a forge."""
    home = Path.home()
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key")
    server.api("user/keys", {"title": "key", "key": (home / "key.pub").read_text()})
    settings = [
        *("Host work", "User forge", "Host *", "HostName 127.0.0.1", f"Port {server.ssh_port}"),
        *(f"IdentityFile {home}/key", f"UserKnownHostsFile {home}/hosts", "StrictHostKeyChecking accept-new"),
    ]
    write_tree(home, {"ssh_config": "\n".join(settings) + "\n"})
    return {"GIT_SSH_COMMAND": f"ssh -F {home}/ssh_config"}


def take_in_every_way():
    with gitea() as server:
        server.commit("kit", {f"skills/{it}/SKILL.md": skill(it, "Old.\n") for it in ("a", "b")})
        server.push("kit")
        write_tree("netrc-home", {".netrc": f"machine 127.0.0.1 login {OWNER} password {server.token}\n"})
        in_ci = last_step("check-skills.yml")["env"] | {"SKILLS_TOKEN": server.token}
        in_ci["GIT_CONFIG_KEY_0"] = in_ci["GIT_CONFIG_KEY_0"].replace("https://github.com", server.url)
        http, ssh = f"{server.url}/{OWNER}/kit.git", over_ssh(server)
        ways = {
            "token from CI": (http, in_ci),
            "netrc": (http, {"HOME": str(Path("netrc-home").absolute())}),
            "scp": (f"forge@127.0.0.1:{OWNER}/kit.git", ssh),
            "alias": (f"work:{OWNER}/kit.git", ssh),
            "ssh address": (f"ssh://forge@127.0.0.1:{server.ssh_port}/{OWNER}/kit.git", ssh),
        }
        seen = {"no login": skillgen("no login", "add", http), "token": server.token}
        seen["wrong token"] = skillgen("wrong token", "add", http, **in_ci | {"SKILLS_TOKEN": "s3cret"})

        def in_each(*arguments):
            """Every command starts with an empty cache, so that it has to log in."""
            for name, (source, variables) in ways.items():
                shutil.rmtree(cache := Path("cache").absolute(), ignore_errors=True)
                words = [it.format(source) for it in arguments]
                seen.setdefault(name, []).append(
                    skillgen(name, *words, **variables, XDG_CACHE_HOME=str(cache))
                )

        in_each("add", "{}", "--skill", "a")
        server.commit("kit", {"skills/a/SKILL.md": skill("a", "New.\n")})
        server.push("kit")
        in_each("check", "--locked")
        in_each("update")
    return seen


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    return folder, offline(take_in_every_way, folder, path=SEARCH_PATH)


@pytest.mark.parametrize("login", LOGINS)
def test_a_private_repository_is_added_restored_and_updated(taken, login):
    folder, seen = taken
    assert [status for status, _ in seen[login]] == [0, 0, 0], seen[login]
    assert "New." in (folder / login / ".claude/skills/a/SKILL.md").read_text()
    assert seen["token"] not in str(seen[login]) + str(read_tree(folder / login, manifest=True))


@pytest.mark.parametrize("login", ["no login", "wrong token"])
def test_without_a_valid_login_it_stops_and_says_so(taken, login):
    folder, seen = taken
    status, said = seen[login]
    assert (status, read_tree(folder / login)) == (2, {})
    assert "with your login" in said
    assert "s3cret" not in said
