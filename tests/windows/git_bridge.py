"""Lends this system's git to Windows programs, since Git for Windows is not to be had from a package registry.

Each reply is a line of two numbers: a stream and the count of bytes that follow, or 0 and the exit status.
"""

import json
import os
import re
import secrets
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress


@contextmanager
def serving_git(prefix):
    """Yields the value of LENT_GIT. `prefix` is Wine's folder, which holds the drives."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Command) as server:
        server.daemon_threads, server.key, server.prefix = True, secrets.token_hex(), prefix
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{server.server_address[1]} {server.key}"
        finally:
            server.shutdown()


class _Command(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        request = json.loads(self.rfile.readline())
        if not secrets.compare_digest(request["key"], self.server.key):
            return
        env = {name: self.native(it) for name, it in request["env"].items() if name.startswith("GIT_")}
        env |= {"HOME": self.native(request["env"]["USERPROFILE"]), "PATH": os.environ["PATH"]}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command, self.turn = ["git", *map(self.native, request["args"])], threading.Lock()
        with subprocess.Popen(command, cwd=self.native(request["cwd"]), env=env, bufsize=0, **pipes) as git:
            threading.Thread(target=self.pass_input, args=[git.stdin], daemon=True).start()
            (errors := threading.Thread(target=self.pass_output, args=[2, git.stderr])).start()
            self.pass_output(1, git.stdout)
            errors.join()
        with suppress(OSError):
            self.wfile.write(b"0 %d\n" % git.returncode)

    def native(self, text):
        def folder(drive):
            return "/" if drive[1] in "Zz" else f"{self.server.prefix}/drive_c/"

        text = re.sub(r"(^|=)nul$", r"\1/dev/null", text)
        return re.sub(r"(?:^|(?<==)|(?<=file://)/?)([CcZz]):/", folder, text.replace("\\", "/"))

    def pass_input(self, pipe):
        with suppress(OSError, ValueError), pipe:
            while data := self.connection.recv(65536):
                pipe.write(data)

    def pass_output(self, stream, pipe):
        with suppress(OSError), pipe:
            while data := pipe.read(65536):
                with self.turn:
                    self.wfile.write(b"%d %d\n" % (stream, len(data)) + data)
