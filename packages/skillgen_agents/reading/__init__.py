"""Reads skills for the catalogue: metadata at once, bodies and files when they are asked for."""
