"""The skills tool as an MCP server."""

from collections.abc import Callable
from typing import Any

from skillgen import __version__
from skillgen.errors import SkillgenError
from skillgen_agents.catalog import Catalog
from skillgen_agents.extras import require
from skillgen_agents.loader import SkillLoader, ToolResult

require("mcp")

import anyio  # noqa: E402
from mcp import MCPError, types  # noqa: E402
from mcp.server import Server  # noqa: E402
from mcp.server.stdio import stdio_server  # noqa: E402

# The SDK's high-level server would derive a schema of its own, and reject arguments that the loader accepts.
_TOOL = types.Tool(
    name="skills",
    description=SkillLoader.description,
    input_schema=dict(SkillLoader.input_schema),
    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
)


def build_server(catalog: Callable[[], Catalog]) -> Server[Any]:
    """`catalog` is asked at each call, so the skills may change while the server runs."""

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_TOOL])

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name != _TOOL.name:
            raise MCPError(types.INVALID_PARAMS, f'unknown tool "{params.name}"; the only one is "skills"')
        try:
            # A server cannot see the client's history, so each call has a new loader, which sends every body.
            result = SkillLoader(catalog()).execute(**params.arguments or {})
        except SkillgenError as error:
            result = ToolResult.of_error(error)
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=result.text)]
        return types.CallToolResult(content=content, is_error=result.is_error, _meta=dict(result.metadata))

    return Server(
        "skillgen",
        version=__version__,
        instructions=SkillLoader.description,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    """Runs until the client closes standard input."""

    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)
