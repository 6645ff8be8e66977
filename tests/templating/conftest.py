import pytest

from tests.packs import bodies, pack
from tests.trees import write_tree


@pytest.fixture
def emit(cli):
    def run(template, *flags, code=0, **files):
        files |= {"pack.yaml": "name: p\nvars: {who: {default: you}}", "skills/a/SKILL.md.jinja": template}
        return cli("emit", "--pack", write_tree("p", files), "--out", "out", *flags, code=code)

    return run


@pytest.fixture
def text(here):
    """What a template's body renders to, with the variable `who`."""

    def render(template, who="you"):
        return bodies(pack("p", {"a": template}, "vars: {who: {}}"), vars={"who": who})["a"]

    return render
