"""Finds or fetches the folder that a pack's source names."""
