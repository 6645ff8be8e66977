"""Has each real installer take a published repository. Every function here is run through `offline`."""

import asyncio
import json
import os
import subprocess

from tests.clients import probes
from tests.clients.offline import run
from tests.trees import write_tree


def npx_skills(url):
    run("skills", "add", url, "--agent", "codex", "--yes")


def gh_skill(gh, folder):
    os.environ.update(GH_TELEMETRY="0", GH_NO_UPDATE_NOTIFIER="1")
    run(gh, "skill", "install", folder, "--from-local", "--all", "--agent", "codex")


def claude_code(folder, name, marketplace=None):
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

    async def session():
        options = ClaudeAgentOptions(cli_path=probes.CLAUDE, setting_sources=["user"])
        async with ClaudeSDKClient(options) as client:
            return await client.get_server_info()

    validation = probes.claude_plugin("validate", "--strict", folder)
    probes.claude_plugin("marketplace", "add", folder)
    probes.claude_plugin("install", f"{name}@{marketplace or name}")
    info = asyncio.run(session())
    return {key: [it["name"] for it in info[key]] for key in ("commands", "agents")} | {
        "validation": validation
    }


def names_that_claude_refuses(names):
    """Each is tried as the name of a plugin and its marketplace."""

    def refuses(name):
        about = {"name": name, "description": "Skills.", "author": {"name": "Team"}}
        listing = {"name": name, "owner": {"name": "Team"}, "plugins": [{"name": name, "source": "./"}]}
        files = {"plugin.json": json.dumps(about), "marketplace.json": json.dumps(listing)}
        write_tree(f"{name}/.claude-plugin", files)
        commands = (
            [probes.CLAUDE, "plugin", *it, f"./{name}"] for it in (["marketplace", "add"], ["validate"])
        )
        return any(
            subprocess.run(it, stdin=subprocess.DEVNULL, capture_output=True).returncode for it in commands
        )

    return list(filter(refuses, names))


def codex(folder, name):
    probes.set_up_codex(plugins=True)
    run("codex", "plugin", "marketplace", "add", folder)
    run("codex", "plugin", "add", f"{name}@{name}")
    return probes.codex(scope="user") | {"prompt": probes.codex_prompt()}


def gemini(folder):
    probes.set_up_gemini()
    run("gemini", "extensions", "install", folder, "--consent")
    return probes.gemini()
