import pytest

from tests.overlays.packs import BODY, HEAD
from tests.trees import write_tree


@pytest.fixture(autouse=True)
def core(here):
    write_tree(
        "core", {"pack.yaml": "name: core", "skills/a/SKILL.md.jinja": HEAD + BODY, "skills/a/r.txt": "core"}
    )
