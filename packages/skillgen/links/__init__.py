"""Finds, carries and rewrites the paths in a skill, so that it works away from its source."""
