from tests.sources.publishing import hub, repo, sealed, server

__all__ = ["hub", "repo", "sealed", "server"]
