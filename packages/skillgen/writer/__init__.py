"""Stage 5: files are compared with an output folder, and written to it."""
