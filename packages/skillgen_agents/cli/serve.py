"""`skillgen serve`."""

import click

from skillgen_agents.cli.skill_sources import open_skills, skill_sources


@click.command()
@skill_sources
def serve(folders: tuple[str, ...], packs: tuple[str, ...]) -> None:
    """Offer skills to an MCP client over stdio.

    Serves the project's emitted skills, unless given folders or packs.
    """
    from skillgen_agents.mcp_server import build_server, serve_stdio

    skills = open_skills(folders, packs)
    click.echo(f"Serving skills over MCP on stdio: {len(skills.latest.offered):,} on offer.", err=True)
    serve_stdio(build_server(skills.current))
