"""Compares files with a folder, and writes the difference."""
