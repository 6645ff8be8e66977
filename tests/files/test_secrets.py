import pytest

from skillgen.files.secrets import is_editor_file, secret_by_name

CREDENTIALS = """.env x/.env.local .npmrc .pgpass .aws/credentials .aws/config credentials.json _netrc .ssh/config
.docker/config.json .kube/config .config/gh/hosts.yml client_secret_1.json prod.tfstate id_ed25519 A.P12"""
ORDINARY = """.env.example .npmrc.example credentials.example.json credentials.md credentials.py config.json
docker/config.json hosts.yml id_rsa.pub .aws/credentials.sample .ssh/skills/a/SKILL.md"""


@pytest.mark.parametrize("path", CREDENTIALS.split())
def test_a_credential_file_is_known_by_its_name(path):
    assert secret_by_name(path)


@pytest.mark.parametrize("path", ORDINARY.split())
def test_examples_and_look_alikes_are_ordinary(path):
    assert secret_by_name(path) is None


def test_swap_lock_and_backup_files_are_the_editors():
    theirs = [".SKILL.md.swp", ".a.swn", "a.md~", "#a.md#", ".#a.md", "a.orig", "a.md.bak", "~$a.docx"]
    assert list(filter(is_editor_file, [*theirs, "a.swift", "a.swf", "#1.md", "save.py", ".keep"])) == theirs
