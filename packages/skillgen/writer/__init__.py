"""The one way to change a user's disk: make a plan, then give it to `apply.carry_out`.

`generated` plans the files that a manifest tracks, and `user_files` those that are the user's. Both note the
bytes that they saw, and `carry_out` replaces or deletes no others.
"""
