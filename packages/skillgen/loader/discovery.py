"""Moved to discovery/find."""

from skillgen.discovery.find import Found, find_skills

__all__ = ["Found", "find_skills"]
