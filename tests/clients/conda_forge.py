"""Installs pinned programs from conda-forge: `python -m tests.clients.conda_forge PREFIX SPEC...`."""

import asyncio
import shutil
import subprocess
import sys
import tempfile

_CHANNEL = "conda-forge"


def has_programs(prefix, pins):
    """`pins` is a dict of name to version."""
    return all(any(prefix.glob(f"conda-meta/{name}-{version}-*.json")) for name, version in pins.items())


def conda_install(prefix, specs, platform=None):
    """`platform`, such as `win-64`, asks for another system's programs."""
    if shutil.which("micromamba"):
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
        if platform:
            command += ["--platform", platform]
        subprocess.run([*command, "--override-channels", "--channel", _CHANNEL, *specs], check=True)
        return
    # rattler is the conda project's own client library, and needs nothing but pip.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as library:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", library]
        subprocess.run([*pip, "py-rattler==0.28.0"], check=True)
        sys.path.insert(0, library)
        asyncio.run(_with_rattler(prefix, specs, platform))


async def _with_rattler(prefix, specs, platform):
    import rattler

    system = rattler.Platform(platform) if platform else rattler.Platform.current()
    present = rattler.VirtualPackage.detect()
    if system.is_windows:
        windows = rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
        present = [rattler.GenericVirtualPackage(*windows)]
    packages = await rattler.solve([_CHANNEL], specs, platforms=[system, "noarch"], virtual_packages=present)
    await rattler.install(packages, prefix, platform=system, show_progress=False)


if __name__ == "__main__":
    conda_install(sys.argv[1], sys.argv[2:])
