import os

import pytest

from skillgen.sources.locate import built_in_names
from skillgen.testing import assert_snapshot
from tests.trees import ROOT


@pytest.mark.parametrize("pack", built_in_names())
def test_a_shipped_pack_renders_its_snapshot(snapshot, pack):
    assert_snapshot(snapshot, f"../snapshots/v4/{pack}", packs=pack)


def test_every_snapshot_belongs_to_a_shipped_pack():
    assert set(os.listdir(ROOT / "snapshots" / "v4")) <= set(built_in_names())
