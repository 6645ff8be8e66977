"""Runs git in a test's folder, and reads all that a bundle publishes."""

import io
import os
import subprocess
import tarfile
import zipfile

from tests.trees import read_tree


def git(*args, code=0):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(["git", *identity, *map(str, args)], env=env, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def commit():
    git("add", "--all")
    git("commit", "-qm", "Change")


def published(folder):
    """Every name and byte in a folder, those inside its archives included, as one text."""
    found = {}
    for name, data in read_tree(folder, manifest=True).items():
        if name.endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                found |= {f"{name}/{it}": archive.read(it) for it in archive.namelist()}
        elif name.endswith(".tar.gz"):
            with tarfile.open(fileobj=io.BytesIO(data)) as archive:
                found |= {f"{name}/{it.name}": archive.extractfile(it).read() for it in archive}
        else:
            found[name] = data
    return "".join(f"{name}\n{data.decode(errors='replace')}\n" for name, data in found.items())
