import pytest

from skillgen.detection.rules import lowest_version


@pytest.mark.parametrize(
    ("text", "version"),
    [
        *((text, "3.10") for text in [">=3.10", ">= 3.10, < 4", "<4,>=3.10", "~=3.10", "==3.10.*", "^3.10"]),
        *(
            (text, "3.10")
            for text in ["!=3.9, >3.10", '=">=3.10",', "= >=3.10", "3.10-dev", "3.10-slim AS b"]
        ),
        *(
            (text, "3.10")
            for text in ["pypy3.10-7.3.12", "cpython@3.10", "3.10t", "3.10rc1", "# not 2.7\n3.10"]
        ),
        ("3.10.4\r\n3.9.18\r\n", "3.9.18"),
        ("python-3.11.4", "3.11.4"),
        ("3.11.4/envs/shop", "3.11.4"),
        ("3.14.0rc1", "3.14.0"),
        ("v20.11.1\n", "20.11.1"),
        (">=22.12.0 || ^20.19.0", "20.19.0"),
        ("20.x", "20"),
        ("18 - 22", "18"),
        (">= 18 < 23", "18"),
        ("^19.0.0-rc.1", "19.0.0"),
        ("npm:@scope/react@^18.2.0", "18.2.0"),
        ("1.22 // was 1.18", "1.22"),
    ],
)
def test_a_pin_a_range_or_a_list_gives_its_lowest_version(text, version):
    assert lowest_version(text) == version


@pytest.mark.parametrize(
    "text",
    [
        *("", "*", "latest", "lts/*", "lts/-1", "system", "<4", "<= 20", "workspace:*", "shop-3.11", "venv2"),
        *("nightly-2024-05-01", "miniconda3-4.7.12", "0.0.0-experimental-58af67a8f8", "3a4f9c1", "9" * 5000),
        *("github:facebook/react#v18.2.0", "https://example.com/react-18.2.0.tgz"),
    ],
    ids=lambda text: text[:30],
)
def test_text_that_sets_no_floor_gives_none(text):
    assert lowest_version(text) is None
