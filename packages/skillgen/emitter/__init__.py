"""Turns a skill record into the files that one target reads. Pure."""
