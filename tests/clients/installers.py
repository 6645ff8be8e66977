"""Has each real installer take a published repository. Every function here is run through `offline`."""

import asyncio
import os

from tests.clients import probes
from tests.clients.offline import run


def npx_skills(url):
    run("skills", "add", url, "--agent", "codex", "--yes")


def gh_skill(gh, folder):
    os.environ.update(GH_TELEMETRY="0", GH_NO_UPDATE_NOTIFIER="1")
    run(gh, "skill", "install", folder, "--from-local", "--all", "--agent", "codex")


def claude_code(folder, name):
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

    async def session():
        options = ClaudeAgentOptions(cli_path=probes.CLAUDE, setting_sources=["user"])
        async with ClaudeSDKClient(options) as client:
            return await client.get_server_info()

    validation = probes.claude_plugin("validate", "--strict", folder)
    probes.claude_plugin("marketplace", "add", folder)
    probes.claude_plugin("install", f"{name}@{name}")
    info = asyncio.run(session())
    return {key: [it["name"] for it in info[key]] for key in ("commands", "agents")} | {
        "validation": validation
    }


def codex(folder, name):
    probes.set_up_codex(plugins=True)
    run("codex", "plugin", "marketplace", "add", folder)
    run("codex", "plugin", "add", f"{name}@{name}")
    return probes.codex(scope="user") | {"prompt": probes.codex_prompt()}


def gemini(folder):
    probes.set_up_gemini()
    run("gemini", "extensions", "install", folder, "--consent")
    return probes.gemini()
