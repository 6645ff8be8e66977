from tests.sources.publishing import emitted, repo, saying, sealed
from tests.trees import write_tree

__all__ = ["repo", "sealed"]


def test_going_back_to_an_older_pinned_version_needs_no_force(repo, cli):
    for version in ("1.0.0", "2.0.0"):
        repo.publish({"pack.yaml": f"name: team\nversion: {version}\n", **saying(version)}, f"v{version}")
    for version in ("2.0.0", "1.0.0"):
        write_tree(".", {"skillgen.yaml": f"packs: ['{repo.url}@v{version}']\n"})
        cli("emit")
        assert version in emitted()
