"""Merges three versions of a text. Pure."""
