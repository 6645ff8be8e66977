"""Turns hand edits of generated files into files of the project's own pack.

copies (what is on disk) -> wanted (the edits, merged into today's render) -> candidates (overlay, then
override) -> verifier (the proof) -> store. Only `store` writes to the project.
"""
