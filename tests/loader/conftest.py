from pathlib import Path

import pytest

from tests.trees import skill, write_tree

KEY = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n"


@pytest.fixture
def emit(cli):
    def run(files, links=(), code=0):
        write_tree("p", {"a/SKILL.md": skill("a"), **files})
        for name, target in dict(links).items():
            Path("p", name).symlink_to(target)
        return cli("emit", "--pack", "p", "--out", "out", code=code)

    return run
