"""Reads folders into packs."""
