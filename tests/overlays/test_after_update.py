"""An overlay names sections by their headings, which an update may take away."""

import pytest

from tests.sources.publishing import emitted, repo, saying, sealed
from tests.trees import write_tree

__all__ = ["repo", "sealed"]


@pytest.mark.parametrize("heading", ["## Steps", "## What to do"])
def test_update_says_when_appended_text_loses_its_section(repo, cli, heading):
    body = "## Steps\n\nSay hello.\n\n## End\n\nLeave."
    repo.publish(saying(body))
    cli("add", repo.url)
    write_tree(".", {".skillgen/overlays/greet.md": "## Steps\n\nMine.\n\n## Ours\n\nText.\n"})
    repo.publish(saying(body.replace("## Steps", heading).replace("Leave", "Go")))
    said = cli("update").stderr
    assert said.count("has no section") == said.count('no section "Steps"') == (heading != "## Steps")
    cli("emit")
    assert emitted().count("Mine.") == 1
