"""A secret in the part of an address that is saved."""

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
    write_tree(".", {"skillgen.yaml": f"packs: ['{address}']\n"})
    assert SECRET not in cli("emit", code=2).output + cli("update", code=2).output
    assert not server.seen


def test_a_token_as_a_login_still_works_and_so_does_a_name_like_one(cli, server):
    server.pages["/team.tar.gz"] = tar_of(PACK)
    cli("add", f"http://{TOKEN}@{server.host}/team.tar.gz")
    for path in (f"task-{SECRET}", "0f" * 20):
        server.pages[f"/{path}/team.tar.gz"] = tar_of(PACK)
        cli("emit", "--pack", f"{server.url}/{path}/team.tar.gz", "--dry-run")
    assert SECRET not in Path("skillgen.yaml").read_text() + Path("skillgen.lock").read_text()


def test_a_lock_that_holds_one_opens_and_is_rid_of_it(cli, repo, tmp_path):
    repo.publish(PACK)
    (other := Repository(tmp_path / "other")).publish({"a/SKILL.md": PACK["skills/greet/SKILL.md"]})
    cli("add", other.url)
    lock = Path("skillgen.lock")
    lock.write_text(lock.read_text().replace(other.url, f"{other.url}/{TOKEN}"))
    write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}']\n"})
    assert SECRET not in cli("update").output + lock.read_text()
