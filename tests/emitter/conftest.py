import pytest

from tests.trees import skill, write_tree


@pytest.fixture
def emit(cli):
    def run(targets, more="", *flags, code=0, **files):
        write_tree("p", {"a/SKILL.md": skill("a", more=more), **files})
        return cli("emit", "--pack", "p", "--target", targets, *flags, code=code)

    return run
