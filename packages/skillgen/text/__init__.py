"""Readers and writers of the text formats: YAML, frontmatter, Markdown headings, tool lists."""
