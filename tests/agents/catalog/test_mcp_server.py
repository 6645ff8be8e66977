"""A real MCP client against `skillgen serve` in a process of its own."""

import asyncio
import shutil
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.trees import skill, write_tree


def talk(conversation, *arguments, mode="auto"):
    async def run():
        server = StdioServerParameters(command=sys.executable, args=["-m", "skillgen", "serve", *arguments])
        async with Client(server, mode=mode, read_timeout_seconds=60) as client:
            await conversation(client)

    asyncio.run(run())


async def call(client, is_error=False, **arguments):
    result = await client.call_tool("skills", arguments)
    assert result.is_error == is_error, result
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_searches_loads_and_reads_a_file_of_the_projects_emitted_skills(cli, pack, mode):
    async def conversation(client):
        [tool] = (await client.list_tools()).tools
        assert (tool.name, tool.annotations.read_only_hint) == ("skills", True)
        found = await call(client, action="search", query="my chair is wobbly")
        assert found == "- repairs: Mend furniture. Not for cars."
        for _ in range(2):  # a server cannot see the history, so the body comes both times
            result = await client.call_tool("skills", {"action": "load", "skill_name": "**repairs**"})
            assert "Use the hammer." in result.content[0].text
            assert result.meta["skill_instructions"]["content_included"] is True
        text = await call(client, action="read_file", skill_name="repairs", file_path="parts.txt")
        assert text == "One hammer.\n"

    cli("emit", "--pack", pack)
    talk(conversation, mode=mode)


def test_mistakes_are_answered_and_the_server_carries_on(skills, pack):
    async def conversation(client):
        assert "did you mean" in await call(client, True, action="serch")
        assert "no skill named" in await call(client, True, method="load", skill_name="deploy")
        assert "no file" in await call(
            client, True, action="read_file", skill_name="repairs", file_path=".env"
        )
        with pytest.raises(MCPError, match="unknown tool"):
            await client.call_tool("other", {})
        assert len((await call(client)).splitlines()) == 3

    write_tree(skills, {"open/SKILL.md": "---\nname: open\n"})
    talk(conversation, str(skills), "--pack", str(pack))


def test_changes_to_the_folders_are_served_without_a_restart(skills):
    async def conversation(client):
        assert "No skill matches" in await call(client, action="search", query="zeppelin")
        write_tree(skills, {"pdf-forms/SKILL.md": skill("pdf-forms", description="Zeppelin permits.")})
        assert "pdf-forms" in await call(client, action="search", query="zeppelin")
        shutil.rmtree(skills)
        assert "not a folder" in await call(client, True)
        write_tree(skills, {"new/SKILL.md": skill("new")})
        assert await call(client) == "- new: Does it."

    talk(conversation, str(skills))


def test_with_nothing_to_serve_it_exits_with_a_message(cli):
    assert "no skills in this project" in cli("serve", code=2).stderr


def test_without_the_extra_it_gives_the_install_command(skills):
    code = "import sys; sys.modules['mcp'] = None; from skillgen.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", code, "serve", skills], capture_output=True, text=True)
    assert result.returncode == 2
    assert 'pip install ".[mcp]"' in result.stderr
