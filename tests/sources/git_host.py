"""A git host on loopback that speaks smart HTTP, counts what it is asked, and can be slow or want a login."""

import base64
import gzip
import os
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BYTES_PER_SECOND = 100e6 / 8


class Host(ThreadingHTTPServer):
    """Serves `repositories`, each a folder under the key OWNER/REPO, at `/OWNER/REPO.git`."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.round_trip = 0
        """Seconds. A request waits one, and a new connection two more, for TCP and TLS."""
        self.login = ""
        self.speaks_version_2 = True
        self.before_answer = lambda name: None
        self.answers = None
        """If a dict, each answer is worked out once, as a real host does that work on its own processors."""
        self._wire, self._free_at = threading.Lock(), 0
        self.closing = threading.Event()
        self.reset()

    def reset(self):
        self.requests, self.connections, self.bytes_sent, self.open, self.most_open = [], 0, 0, set(), 0

    def wait_for_the_wire(self, size):
        """All connections share one line."""
        with self._wire:
            self._free_at = until = max(self._free_at, time.monotonic()) + size / BYTES_PER_SECOND
        time.sleep(max(0, until - time.monotonic()))

    def handle_error(self, *_):
        """A client may hang up at any time."""

    def answer(self, name, protocol, body):
        greets = body is None
        command = ["git", "-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"]
        command += ["upload-pack", "--stateless-rpc", *(["--advertise-refs"] if greets else [])]
        protocol = protocol if self.speaks_version_2 else ""
        known = {} if self.answers is None else self.answers
        if (key := (name, protocol, body)) not in known:
            env = os.environ | {"GIT_PROTOCOL": protocol}
            done = subprocess.run(
                [*command, self.repositories[name]], input=body or b"", env=env, capture_output=True
            )
            is_old = greets and "version=2" not in protocol
            known[key] = (b"001e# service=git-upload-pack\n0000" if is_old else b"") + done.stdout
        return known[key]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        host = self.server
        host.connections += 1
        host.open.add(self)
        host.most_open = max(host.most_open, len(host.open))
        time.sleep(2 * host.round_trip)
        try:
            super().handle()
        finally:
            host.open.discard(self)

    def do_GET(self):
        self.serve(None, "advertisement")

    def do_POST(self):
        if self.headers["Content-Length"]:
            body = self.rfile.read(int(self.headers["Content-Length"]))
        else:
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
        self.serve(gzip.decompress(body) if self.headers["Content-Encoding"] else body, "result")

    def serve(self, body, kind):
        host, name = self.server, "/".join(self.path.split("/")[1:3]).removesuffix(".git")
        host.requests.append(name)
        time.sleep(host.round_trip)
        host.before_answer(name)
        data, status = b"", 200 if name in host.repositories else 404
        if (
            host.login
            and self.headers["Authorization"] != f"Basic {base64.b64encode(host.login.encode()).decode()}"
        ):
            status = 401
        if status == 200:
            data = host.answer(name, self.headers["Git-Protocol"] or "", body)
        host.bytes_sent += len(data)
        self.send_response(status)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        for start in range(0, len(data), 1 << 17):
            piece = data[start : start + (1 << 17)]
            if host.round_trip:
                host.wait_for_the_wire(len(piece))
            self.wfile.write(piece)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Host() as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield host
        finally:
            host.closing.set()
            host.shutdown()
