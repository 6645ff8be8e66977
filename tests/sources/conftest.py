from tests.sources.publishing import repo, sealed, server

__all__ = ["repo", "sealed", "server"]
