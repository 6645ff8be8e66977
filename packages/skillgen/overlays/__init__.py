"""Parses overlays into edits, merges those of several packs, and applies them to a skill. Pure."""
