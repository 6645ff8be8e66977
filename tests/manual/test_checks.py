import shlex

import pytest
import yaml

from tests.doc_runner import run_page
from tests.trees import ROOT, write_tree


@pytest.mark.parametrize(
    ("block", "complaint"), [("$ false\n", "exited with 1"), ("$ echo one; echo two\none\n", "but prints")]
)
def test_a_page_that_is_wrong_fails(here, block, complaint):
    write_tree(here, {"page.md": f"```console\n{block}```\n"})
    with pytest.raises(AssertionError, match=complaint):
        run_page(here / "page.md", here)


def test_the_hooks_command_fails_on_drift_and_passes_after_emit(cli):
    hook, *_ = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    program, *args = shlex.split(hook["entry"])
    assert (program, hook["pass_filenames"]) == ("skillgen", False)
    cli("init")
    cli(*args, code=1)
    cli("emit")
    cli(*args)
