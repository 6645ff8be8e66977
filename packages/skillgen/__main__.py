"""The entry point of a process, which may change settings that a library must leave alone."""

import gc
import io
import os
import sys


def run() -> None:
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # File names in a manifest must not depend on the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if sys.platform == "win32":
        # Otherwise a git.exe that came with a cloned project would be run in place of the user's.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Imports and a run make many objects that all live to the end, so frequent collections find nothing.
    gc.set_threshold(50_000)
    from skillgen.cli.main import main

    try:
        # On Windows click would expand $NAME, %NAME%, ~ and globs, even in quotes and in a variable's value.
        main(prog_name="skillgen", windows_expand_args=False)
    finally:
        gc.freeze()  # Spares the last collection, as Python exits.


if __name__ == "__main__":
    run()
