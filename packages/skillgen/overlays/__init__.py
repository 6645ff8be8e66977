"""Reads overlays into edits, merges those, and applies them to a skill. Pure."""
