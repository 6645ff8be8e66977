"""The first files of a pack or a skill, new or imported."""
