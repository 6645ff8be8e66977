"""Turns what earlier releases stored into today's records. Imported only when something old is met.

manifest   format 1, of release 0.1.0
overlay    one overlay that `adopt` wrote up to release 0.3.0, as edits
packs      the step that follows loading, which converts each such overlay in memory
rewrite    the step of `adopt` and `update` that saves the result
"""
