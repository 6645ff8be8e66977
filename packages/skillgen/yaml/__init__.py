"""Reads, repairs and writes YAML, and structures it into records."""
