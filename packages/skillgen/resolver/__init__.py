"""Merges packs into skill records. Pure: no disk, environment or network."""
