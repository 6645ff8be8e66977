"""Stage 4: a skill record becomes the files that one target reads. Pure."""
