import pytest

import skillgen
from tests.sources.publishing import PACK, repo, sealed
from tests.trees import write_tree

__all__ = ["repo", "sealed"]


@pytest.mark.parametrize(
    ("ref", "floats"), [("", True), ("@main", True), ("@v1.2.0", False), ("@{commit}", False)]
)
def test_a_branch_under_extends_is_a_floating_ref(repo, ref, floats):
    commit = repo.publish(PACK, "v1.2.0")
    write_tree("p", {"pack.yaml": f"name: p\nextends: ['{repo.url}{ref.format(commit=commit)}']\n"})
    assert [(it.rule, it.line) for it in skillgen.lint("p").findings] == (
        [("floating-ref", 2)] if floats else []
    )
