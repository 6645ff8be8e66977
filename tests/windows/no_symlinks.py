"""A pytest plugin. Wine reports success for a symlink and makes none, so a test that needs one cannot run."""

import os

import pytest


@pytest.fixture(autouse=True)
def _skip_at_the_first_symlink(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "symlink", lambda *_, **__: pytest.skip("Wine makes no symlinks"))
        yield
