"""Merges packs into skill records. It writes nothing, and reads only the packs' own files."""
