"""Turns hand edits of generated files into files of the project's own pack.

copies (what is on disk) -> merge_edits (what the skill should become) -> choose (its source, an overlay or
the whole skill) -> verify (the proof) -> store -> refresh. Only the last two write.
"""
