from functools import partial
from types import SimpleNamespace

import pytest

import skillgen
from tests.clients import awkward, install
from tests.clients.offline import offline


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Every shipped and awkward skill, emitted into one project for each target."""
    top = tmp_path_factory.mktemp("clients")
    own = awkward.write_pack(top / "pack")
    shipped = skillgen.list_skills(packs=awkward.SHIPPED, project=None).skills
    for target, exclude in {"claude": [], "agents": [], "strict": [awkward.MANUAL]}.items():
        (top / target).mkdir()
        skillgen.emit(packs=top / "pack", targets=target, exclude=exclude, project=top / target)
    described = {skill.id: skill.description for skill in shipped} | own
    return SimpleNamespace(
        top=top, described={name: " ".join(text.split()) for name, text in described.items()}
    )


@pytest.fixture(scope="session")
def with_node():
    """`offline`, with the pinned clients on the PATH. Fails if they are not installed."""
    return partial(offline, path=install.search_path())
