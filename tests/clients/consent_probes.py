"""Has the real Claude Code load skills. Every function here is run through `offline`."""

import asyncio
import json
import os
from pathlib import Path

from tests.agents.scripted.loopback import offline_environment, serve
from tests.agents.scripted.script import Call
from tests.clients.probes import CLAUDE
from tests.trees import write_tree


def _client(**options):
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

    return ClaudeSDKClient(
        ClaudeAgentOptions(cli_path=CLAUDE, setting_sources=["project"], max_buffer_size=1 << 28, **options)
    )


def argument_hints():
    """A listing shows this one field of many skills at once, so it tells how each frontmatter was read."""

    async def commands():
        async with _client() as client:
            return (await client.get_server_info())["commands"]

    return {command["name"]: command["argumentHint"] for command in asyncio.run(commands())}


class _Obedient:
    """A model that makes the tool calls in `calls`, one a turn."""

    def __init__(self):
        self.calls, self.requests = [], []

    def answer(self, request):
        self.requests.append(request)
        return self.calls.pop(0) if self.calls and request.tools else "Done."


def play(scenes, home_files):
    """All that the model is sent in each scene: a project folder, and the user's prompts and model's calls."""

    async def session(folder, steps, url):
        env = offline_environment(Path.home(), url)
        async with _client(cwd=folder, env=env, permission_mode="default") as client:
            for prompt, *calls in steps:
                model.calls[:] = [Call(*call) for call in calls]
                await client.query(prompt)
                async for _ in client.receive_response():
                    pass

    # A user who works in a project has answered yes to "do you trust this folder?".
    projects = {os.path.abspath(folder): {"hasTrustDialogAccepted": True} for folder, _ in scenes}
    write_tree(Path.home(), {".claude.json": json.dumps({"projects": projects}), **home_files})
    model, sent = _Obedient(), []
    with serve(model) as url:
        for folder, steps in scenes:
            model.requests.clear()
            asyncio.run(session(os.path.abspath(folder), steps, url))
            sent.append("\n".join(request.text for request in model.requests))
    return sent
