"""`python -m tests.windows.install` gets Wine, and a Python for Windows that imports this checkout."""

import io
import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.resources import files

from tests.clients.conda_forge import conda_install
from tests.clients.node import apt_install
from tests.trees import ROOT
from tests.windows.wine import ENVIRONMENT, GIT, INSTALLED, PYTHON, on_drive_z

_VERSION = "3.12"
_LIBRARIES = PYTHON / "Lib/site-packages"
_PACKAGES = {
    "skillgen": "packages/skillgen",
    "skillgen_agents": "packages/skillgen_agents",
    "skillgen_templates": "templates",
}


def requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    # pip judges the conditions of a dependency by the system that it runs on, and so would miss colorama.
    extra = ["colorama", "hypothesis", "jsonschema", "pytest-xdist", "skills-ref", "tzdata"]
    return [*project["dependencies"], *project["optional-dependencies"]["testing"], *extra]


def install_python():
    shutil.rmtree(PYTHON, ignore_errors=True)
    conda_install(PYTHON, [f"python={_VERSION}"], "win-64")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", _LIBRARIES]
    system = ["--platform", "win_amd64", "--python-version", _VERSION, "--only-binary", ":all:"]
    subprocess.run([*pip, *system, *requirements()], check=True)
    # Wine 8 lacks what these two need. Python does without each when it is missing.
    (PYTHON / "DLLs/_wmi.pyd").unlink()
    (_LIBRARIES / "sitecustomize.py").write_text("import _winapi\n\ndel _winapi.CopyFile2\n")
    for name, folder in _PACKAGES.items():
        (_LIBRARIES / name).symlink_to(ROOT / folder)


def install_git():
    """A program as pip makes them on Windows: its launcher, the interpreter's path, and a zip."""
    GIT.mkdir(exist_ok=True)
    launcher = files("pip._vendor.distlib").joinpath("t64.exe").read_bytes()
    with open(GIT / "git.exe", "wb") as program:
        program.write(launcher + f'#!"{on_drive_z(PYTHON / "python.exe")}" -IS\n'.encode())
        program.write(zipped_main(ROOT / "tests/windows/git_exe.py"))


def zipped_main(path):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.write(path, "__main__.py")
    return data.getvalue()


def main():
    if not shutil.which("wine"):
        apt_install("wine", "wine64")
    wanted = json.dumps([_VERSION, str(ROOT), *requirements()])
    if not (INSTALLED.exists() and INSTALLED.read_text() == wanted):
        INSTALLED.unlink(missing_ok=True)
        install_python()
        subprocess.run(["wine", "wineboot", "--init"], env=os.environ | ENVIRONMENT, check=True, timeout=600)
        INSTALLED.write_text(wanted)
    install_git()
    print(f"Python for Windows is in {PYTHON}")


if __name__ == "__main__":
    main()
