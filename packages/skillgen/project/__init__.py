"""The project: `skillgen.yaml`, its output folders, and what `init` detects."""
