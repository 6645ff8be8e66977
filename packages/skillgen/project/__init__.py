"""The project: `skillgen.yaml`, and the commands that set it up or change it."""
