"""One module or folder for each command. These functions are the Python API."""
