"""`new pack` and `new skill`, and the files that they start with."""
