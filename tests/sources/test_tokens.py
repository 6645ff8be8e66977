"""A secret in the part of an address that is saved."""

import re
from pathlib import Path

import pytest

from tests.sources.publishing import PACK, Repository, state, tar_of
from tests.trees import write_tree

SECRET = "Zq7Lm2Xw9Rt4" * 3
TOKEN = f"ghp_{SECRET}"


@pytest.mark.parametrize(
    "address",
    [
        f"http://127.0.0.1:HOST/{TOKEN}/team.tar.gz",
        f"http://127.0.0.1:HOST/glpat-{SECRET}/team.git",
        f"http://127.0.0.1:HOST/team.tar.gz?ref={TOKEN}",
        f"http://127.0.0.1:HOST/team.tar.gz#subdirectory={TOKEN}",
        f"http://127.0.0.1:HOST/https://jo:{SECRET}@example.com/team.tar.gz",
        f"git+ssh://{TOKEN}@127.0.0.1:HOST/team.git",
        f"github:acme/kit@{TOKEN}",
        f"acme/kit#{TOKEN}",
        f"acme/{TOKEN}",
        f"https://github.com/acme/kit/tree/main/{TOKEN}",
        f"{TOKEN}@github.com/acme/kit",
        TOKEN,
    ],
)
def test_it_is_neither_shown_nor_saved(cli, server, hub, address):
    hub.publish(PACK)
    address = address.replace("HOST", str(server.server_port))
    before = state()
    assert SECRET not in cli("add", address, code=2).output
    assert state() == before
    assert not server.seen
    write_tree(".", {"skillgen.yaml": f"packs: ['{address}']\n"})
    assert SECRET not in cli("emit", code=2).output + cli("update", code=2).output


def test_a_token_as_a_login_still_works_and_so_does_a_name_like_one(cli, server):
    server.pages["/team.tar.gz"] = tar_of(PACK)
    cli("add", f"http://{TOKEN}@{server.host}/team.tar.gz")
    for path in (f"task-{SECRET}", "0f" * 20, "glpat-rotation-for-gitlab-groups"):
        server.pages[f"/{path}/team.tar.gz"] = tar_of(PACK)
        assert path in cli("add", f"{server.url}/{path}/team.tar.gz", "--list", "--json").stdout
    assert SECRET not in Path("skillgen.yaml").read_text() + Path("skillgen.lock").read_text()


@pytest.mark.parametrize("folder", [TOKEN, f"https://jo:{SECRET}@example.com"])
def test_an_address_that_is_written_by_hand_works_and_its_token_stays_there(cli, server, folder):
    server.pages[f"/{folder}/team.tar.gz"] = tar_of(PACK)
    write_tree(".", {"skillgen.yaml": f"packs: ['{server.url}/{folder}/team.tar.gz']\n"})
    commands = ["emit", "check --locked", "list --json", "explain greet", "outdated", "update --json"]
    said = "".join(cli(*command.split()).output for command in commands)
    assert Path(".claude/skills/greet/SKILL.md").exists()
    assert SECRET not in said + Path("skillgen.lock").read_text()


def test_a_lock_that_spells_one_out_keeps_its_pin(cli, tmp_path):
    (repo := Repository(tmp_path / TOKEN / "team")).publish(PACK)
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}']\n"})
    cli("emit")
    lock = Path("skillgen.lock")
    lock.write_text(re.sub("token-[0-9a-f]{12}", TOKEN, lock.read_text()))
    assert TOKEN in lock.read_text()
    repo.publish({**PACK, "skills/greet/notes.md": "New.\n"})
    assert SECRET not in cli("check", "--locked").output
    assert SECRET not in cli("update").output + lock.read_text()
