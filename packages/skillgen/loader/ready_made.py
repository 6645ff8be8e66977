"""Moved to loader/drafts."""

from skillgen.loader.drafts import read_skill, ready_made_record

__all__ = ["read_skill", "ready_made_record"]
