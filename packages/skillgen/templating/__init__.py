"""Variables, and the sandboxed Jinja that fills them in. Pure."""
