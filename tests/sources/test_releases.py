import pytest

from skillgen.sources.upstream import newer_release

TAGS = [
    *(
        "v1",
        "v1.2.0",
        "v1.9.0",
        "v1.10.0",
        "v2.0.0-rc.1",
        "v2.0.0b1",
        "v2.0.0-odd.1",
        "v3.0.0-1",
        "v20240131",
    ),
    *(
        "lib@1.0.0",
        "lib@1.1.0",
        "lib@2.0.0-next.3",
        "app@9.0.0",
        "@scope/lib@3.0.0",
        "s3-v1.0",
        "s3-v1.1+build.5",
    ),
    *("0.9", "release-2024-01-31", "release-2025-01-02", "latest"),
]


@pytest.mark.parametrize(
    ("tag", "newest"),
    [
        ("v1.2.0", "v1.10.0"),
        ("v1.10.0-rc.2", "v1.10.0"),
        ("v1.10.0", None),
        ("v2.0.0-rc.1", None),
        ("lib@1.0.0", "lib@1.1.0"),
        ("@scope/lib@1.0.0", "@scope/lib@3.0.0"),
        ("s3-v1.0", "s3-v1.1+build.5"),
        ("0.8", "0.9"),
        ("release-2024-01-31", "release-2025-01-02"),
        ("latest", None),
    ],
)
def test_the_newest_release_has_the_same_prefix_and_is_no_pre_release(tag, newest):
    assert newer_release(tag, TAGS) == newest
