"""Splits a Markdown file into frontmatter and sections."""
