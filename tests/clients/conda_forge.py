"""Installs pinned programs from conda-forge. Quick when they are already there."""

import shutil
import subprocess
import sys


def has_programs(prefix, pins):
    """`pins` is a dict of name to version."""
    return all(any(prefix.glob(f"conda-meta/{name}-{version}-*.json")) for name, version in pins.items())


def conda_client():
    return next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)


def conda_install(prefix, specs):
    if not (client := conda_client()):
        sys.exit(f"cannot install {', '.join(specs)}: put micromamba, mamba or conda on PATH")
    channel = ["--override-channels", "--channel", "conda-forge"]
    subprocess.run([client, "create", "--yes", "--quiet", "--prefix", prefix, *channel, *specs], check=True)
