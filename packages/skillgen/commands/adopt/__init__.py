"""Turns hand edits of generated files into files of the project's own pack.

copies (what is on disk) -> wanted (the edits, merged into today's render) -> a candidate (source, overlay
or whole skill) -> verify (the proof) -> store. Only `store` writes to a pack.
"""
