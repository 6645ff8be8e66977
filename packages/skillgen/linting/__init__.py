"""Finds what would break or mislead an agent."""
