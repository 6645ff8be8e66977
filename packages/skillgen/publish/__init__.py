"""Turns a pack into files to publish."""
