"""The index reaches the model through each real client."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.clients import probes
from tests.trees import skill, write_tree

ASK = {
    "claude": [probes.CLAUDE, "-p", "Hello"],
    "codex": ["codex", "exec", "--skip-git-repo-check", "Hello"],
    "gemini": ["gemini", "-m", "gemini-2.5-flash", "-p", "Hello"],
    "opencode": ["opencode", "run", "-m", "mock/mock", "Hello"],
}


class _Recorder(BaseHTTPRequestHandler):
    """Refuses each request, since only what the client sends matters."""

    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_error(400)

    def log_message(self, *args):
        pass


def sent_to_the_model(client):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Recorder) as server:
        server.bodies, url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ.update(ANTHROPIC_BASE_URL=url, OPENAI_BASE_URL=url, GOOGLE_GEMINI_BASE_URL=url)
        os.environ.update(GEMINI_CLI_TRUST_WORKSPACE="true", OPENCODE_PURE="1", PWD=os.getcwd())
        for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            os.environ[f"OPENCODE_DISABLE_{name}"] = "1"
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"mock": {}}}
        settings = {
            ".codex/config.toml": probes._CODEX_CONFIG.format_map(os.environ),
            ".gemini/settings.json": json.dumps(probes._GEMINI_SETTINGS),
            ".config/opencode/opencode.json": json.dumps({"provider": {"mock": provider}}),
        }
        write_tree(Path.home(), settings)
        done = subprocess.run(ASK[client], stdin=subprocess.DEVNULL, capture_output=True, timeout=200)
        server.shutdown()
    return "\n".join(server.bodies) or done.stderr.decode()


@pytest.mark.clients
@pytest.mark.parametrize(
    ("client", "file", "folder"),
    [
        ("claude", "CLAUDE.md", ".claude"),
        ("codex", "AGENTS.md", ".agents"),
        ("gemini", "GEMINI.md", ".agents"),
        ("opencode", "AGENTS.md", ".agents"),
    ],
)
def test_the_model_gets_the_index_and_no_file_that_a_description_names(
    cli, here, with_node, client, file, folder
):
    files = {
        "skillgen.yaml": f"packs: [./p]\ntargets: [{client}]\nindex: [{file}]\n",
        "p/a/SKILL.md": skill("a", description="Sorts @./private.md by date."),
        "private.md": "PRIVATE-MARKER\n",
    }
    write_tree(here, files)
    cli("emit")
    sent = with_node(sent_to_the_model, here, client)
    assert f"- {folder}/skills/a/SKILL.md: Sorts" in sent
    assert "PRIVATE-MARKER" not in sent
