from tests.loader.conftest import emit

__all__ = ["emit"]
