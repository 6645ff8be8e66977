"""Asks each real client what it sees. Every function here is run through `offline`.

A listing is a dict of `skills`, each name with its description, and of `errors`.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

from tests.clients.offline import run
from tests.trees import write_tree

CLAUDE = str(Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude")

_CODEX_CONFIG = """
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", metrics_exporter = "none", trace_exporter = "none" }}
features = {{ plugins = false, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "{OPENAI_BASE_URL}", env_key = "OPENAI_API_KEY" }}
"""
_GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


def claude(sources=("project",)):
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

    errors = []

    async def commands():
        options = ClaudeAgentOptions(cli_path=CLAUDE, setting_sources=list(sources), stderr=errors.append)
        async with ClaudeSDKClient(options) as client:
            return (await client.get_server_info())["commands"]

    return {"skills": {c["name"]: c["description"] for c in asyncio.run(commands())}, "errors": errors}


def claude_plugin(*arguments):
    return "".join(run(CLAUDE, "plugin", *arguments))


def set_up_codex(plugins=False):
    """Once for each probe, since Codex keeps what it installs in the same file."""
    if not (Path.home() / ".codex/config.toml").exists():
        config = _CODEX_CONFIG.format_map(os.environ)
        if plugins:
            config = config.replace("plugins = false", "plugins = true")
        write_tree(Path.home(), {".codex/config.toml": config})


def codex(scope="repo"):
    set_up_codex()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["codex", "app-server"], text=True, **pipes) as server:

        def send(**message):
            print(json.dumps(message), file=server.stdin, flush=True)
            if "id" in message:
                return next(r for r in map(json.loads, server.stdout) if r.get("id") == message["id"])
            return None

        send(id=1, method="initialize", params={"clientInfo": {"name": "tests", "version": "1"}})
        send(method="initialized")
        (found,) = send(id=2, method="skills/list", params={"cwds": [os.getcwd()]})["result"]["data"]
    skills = {skill["name"]: skill["description"] for skill in found["skills"] if skill["scope"] == scope}
    return {"skills": skills, "errors": found["errors"]}


def codex_prompt():
    """All that Codex would tell the model."""
    set_up_codex()
    return run("codex", "debug", "prompt-input")[0]


def set_up_gemini():
    write_tree(Path.home(), {".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)})
    os.environ["GEMINI_CLI_TRUST_WORKSPACE"] = "true"


def gemini():
    set_up_gemini()
    out, err = run("gemini", "skills", "list")
    found = re.findall(r"(?ms)^(\S+) \[Enabled\]\n +Description: (.*?)\n +Location:", out)
    return {"skills": dict(found), "errors": [line for line in err.splitlines() if "Ripgrep" not in line]}


def opencode():
    for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        os.environ[f"OPENCODE_DISABLE_{name}"] = "1"
    os.environ["OPENCODE_PURE"] = "1"
    out, err = run("opencode", "debug", "skill")
    ours = [skill for skill in json.loads(out) if skill["location"].startswith(os.getcwd())]
    return {"skills": {skill["name"]: skill["description"] for skill in ours}, "errors": err.splitlines()}


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        # `skills add` asks for every skill at once.
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def skills_add(folder, path, *flags):
    with served(folder) as url:
        return "".join(run("skills", "add", url + path, "--agent", "codex", "--yes", *flags))


def claude_install_then_update(marketplace, newer):
    """Claude's skills after it installs the plugin `team`, and again after the folder becomes `newer`."""
    claude_plugin("marketplace", "add", marketplace)
    claude_plugin("install", "team@team")
    first = claude(["user"])
    shutil.copytree(newer, marketplace, dirs_exist_ok=True)
    claude_plugin("marketplace", "update", "team")
    return first, claude_plugin("update", "team@team"), claude(["user"])
