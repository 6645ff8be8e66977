"""The layouts and built-in packs: an import package, so that a checkout and a wheel find them alike."""
