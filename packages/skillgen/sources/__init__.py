"""Stage 1: a source string becomes a folder on this machine."""
