"""The real clients run a skill's scripts, for a model that types each command just as the skill gives it."""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

import skillgen
from tests.agents.scripted.loopback import offline_environment, serve
from tests.agents.scripted.script import Call
from tests.clients import probes
from tests.clients.offline import run
from tests.trees import skill, write_tree

pytestmark = pytest.mark.clients

PATHS = {
    "root": "skills/cloud/a/root.sh",
    "folder": ".claude/skills/a/folder.sh",
    "home": "~/.claude/skills/a/home.sh",
    "variable": "${CLAUDE_SKILL_DIR}/variable.sh",
    "plugin": "${CLAUDE_PLUGIN_ROOT}/tools/plugin.sh",
    "sibling": "skills/b/sibling.sh",
}
FOLDERS = {"plugin": "tools", "sibling": "skills/b"}
SOURCE = {
    ".claude-plugin/plugin.json": '{"name": "team"}',
    "skills/cloud/a/SKILL.md": skill("a", "".join(f"Run `sh {it}`.\n" for it in PATHS.values())),
    "skills/b/SKILL.md": skill("b"),
    **{f"{FOLDERS.get(name, 'skills/cloud/a')}/{name}.sh": f"echo RAN-{name}\n" for name in PATHS},
}


class _Literal:
    """Runs all the commands that it was shown, once."""

    def __init__(self, tool, key):
        self.tool, self.key, self.seen, self.has_run = tool, key, "", False

    def answer(self, request):
        self.seen += request.text
        commands = re.findall(r"Run `(sh [^`]+)`", request.text)
        if self.has_run or not (commands and self.tool in request.tools):
            return "Done."
        self.has_run = True
        return Call(self.tool, {self.key: "; ".join(commands)})


def _claude(prompt, tools):
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

    async def session(url):
        env, sources = offline_environment(Path.home(), url), ["user", "project"]
        options = ClaudeAgentOptions(
            cli_path=probes.CLAUDE, setting_sources=sources, env=env, allowed_tools=tools
        )
        async with ClaudeSDKClient(options) as client:
            await client.query(prompt)
            async for _ in client.receive_response():
                pass

    with serve(model := _Literal("Bash", "command")) as url:
        asyncio.run(session(url))
    return model.seen


def in_claude(source, flags):
    _install(source, "claude", flags)
    return _claude("/a", ["Bash"])


def in_codex(source, flags):
    _install(source, "codex", flags)
    with serve(model := _Literal("exec_command", "cmd")) as url:
        os.environ["OPENAI_BASE_URL"] = f"{url}/v1"
        probes.set_up_codex()
        run("codex", "exec", "--skip-git-repo-check", "Use $a")
    return model.seen


def _install(source, target, flags):
    run(sys.executable, "-m", "skillgen", "emit", "--pack", source, "--target", target, *flags)


def from_a_plugin(folder):
    probes.claude_plugin("marketplace", "add", folder)
    probes.claude_plugin("install", "team@team")
    return _claude("/team:a", [])


@pytest.mark.parametrize("flags", [[], ["--global"]])
@pytest.mark.parametrize("probe", [in_claude, in_codex])
def test_every_script_runs(tmp_path, with_node, probe, flags):
    source, project = write_tree(tmp_path / "source", SOURCE), write_tree(tmp_path / "app", {"notes": ""})
    sent = with_node(probe, project, source, flags)
    assert set(re.findall(r"RAN-([a-z]+)", sent)) == set(PATHS), sent[-2000:]


def test_in_a_plugin_a_templates_script_runs_from_the_users_project_on_its_own_grant(tmp_path, with_node):
    command = "sh {{ skill.folder }}/go.sh"
    page = skill("a", f"Run `{command}`.\n", more=f'allowed-tools: ["Bash({command})"]\n')
    files = {"pack.yaml": "name: team\n", "skills/a/SKILL.md.jinja": page, "skills/a/go.sh": "touch ran\n"}
    skillgen.bundle(write_tree(tmp_path / "source", files), format="plugin", out=tmp_path / "team")
    project = write_tree(tmp_path / "app", {"notes": ""})
    sent = with_node(from_a_plugin, project, tmp_path / "team")
    assert (project / "ran").exists(), sent[-2000:]
