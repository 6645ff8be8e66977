"""Model providers' HTTP APIs on the loopback interface, answering from a script."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tests.agents.scripted import anthropic_api, other_apis

KEY = "dummy-key"

_ROUTES = {
    "/messages": anthropic_api.messages,
    "/responses": other_apis.openai_responses,
    "/chat/completions": other_apis.openai_chat,
    ":generateContent": other_apis.gemini,
    ":streamGenerateContent": other_apis.gemini,
    "/converse-stream": other_apis.bedrock,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = unquote(urlsplit(self.path).path)
        route = next((route for end, route in _ROUTES.items() if path.endswith(end)), None)
        if route is None:
            self.send_error(404)
        elif KEY not in str(self.headers):
            refusal = {"type": "authentication_error", "code": 401, "message": "invalid API key"}
            self._reply(401, "application/json", json.dumps({"type": "error", "error": refusal}).encode())
        else:
            self._reply(200, *route(self.server.script, path, body))

    def _reply(self, status, kind, data):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@contextmanager
def serve(script):
    """Yield the mock's base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script = script
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def offline_environment(home, url):
    """The whole environment of a client under test: no key, and no host but the mock."""
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),
        # The mock refuses to be a proxy, so a request for any other host ends there.
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "GOOGLE_GEMINI_BASE_URL": url,
        "AWS_ENDPOINT_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
