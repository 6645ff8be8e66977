from pathlib import Path

import pytest

from skillgen.writer.apply import carry_out
from skillgen.writer.block import plan_block

MISTYPED = ["```\nNever closed.\n", "```sh\nls\n``` done\n", "1. Run:\n   ```\nls\n   ```\n"]


def write_block(path: Path, text):
    carry_out([plan_block(str(path), text)])
    return path.read_bytes()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("above", MISTYPED)
def test_a_block_between_a_mistyped_fence_and_the_next_one_is_kept_up_to_date(tmp_path, above, newline):
    page = tmp_path / "AGENTS.md"
    page.write_text(above, newline=newline)
    written = write_block(page, "Old.\n")
    below = "\n```sh\nmake\n```\n".replace("\n", newline).encode()
    page.write_bytes(written + below)
    updated = write_block(page, "New.\n")
    assert (updated.count(b"skillgen:start"), b"Old." in updated, b"New." in updated) == (1, False, True)
    assert b"skillgen" not in write_block(page, None)
    assert page.read_bytes().endswith(below)


def test_a_fenced_copy_of_the_block_is_left_alone(tmp_path):
    page = tmp_path / "AGENTS.md"
    block = write_block(page, "Old.\n")
    page.write_bytes((example := b"```\n%s```\n" % block) + block)
    assert write_block(page, "New.\n").startswith(example + b"<!-- skillgen:start -->")
    assert page.read_bytes().count(b"New.") == 1
