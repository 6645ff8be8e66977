"""Hand edits of generated skills: each is kept as a whole file, beside the text that it was made to."""
