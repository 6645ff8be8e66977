"""The `skillgen` command. Each subcommand's module is imported only when it runs."""

import os
from importlib import import_module
from typing import Any

import click

from skillgen import __version__
from skillgen.cli.printing import fetching_line, print_error
from skillgen.errors import SkillgenError, nearest, os_fault
from skillgen.sources.traffic import DISPLAY

_BY_JOB = {
    "Get skills": {
        "init": "skillgen.cli.init:init",
        "add": "skillgen.cli.packs:add",
        "remove": "skillgen.cli.packs:remove",
        "outdated": "skillgen.cli.packs:outdated",
        "update": "skillgen.cli.packs:update",
        "emit": "skillgen.cli.emit:emit",
        "check": "skillgen.cli.emit:check",
        "clean": "skillgen.cli.emit:clean",
        "audit": "skillgen.cli.audit:audit",
        "list": "skillgen.cli.list_:list_",
        "show": "skillgen.cli.list_:show",
        "targets": "skillgen.cli.list_:targets",
    },
    "Change skills": {
        "adopt": "skillgen.cli.adopt:adopt",
        "settle": "skillgen.cli.adopt:settle",
        "diff": "skillgen.cli.adopt:diff",
        "explain": "skillgen.cli.list_:explain",
    },
    "Write and publish skills": {
        "new": "skillgen.cli.author:new",
        "import": "skillgen.cli.author:import_",
        "lint": "skillgen.cli.author:lint",
        "bundle": "skillgen.cli.author:bundle",
        "schema": "skillgen.cli.author:schema",
    },
    "Other commands": {
        "search": "skillgen_agents.cli:search",
        "serve": "skillgen_agents.cli:serve",
        "agent": "skillgen_agents.cli:agent",
        "completion": "skillgen.cli.main:completion",
    },
}
_COMMANDS = {name: place for commands in _BY_JOB.values() for name, place in commands.items()}
# What people type who know other tools.
_MEANT = {
    "install": "add",
    "uninstall": "remove",
    "rm": "remove",
    "upgrade": "update",
    "sync": "emit",
    "build": "emit",
    "generate": "emit",
    "help": "--help",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            meant = _MEANT.get(cmd_name) or nearest(cmd_name, _COMMANDS)
            ctx.fail(f'No such command "{cmd_name}"' + (f': did you mean "{meant}"?' if meant else "."))
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(module), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        column = max(map(len, _COMMANDS))
        for job, names in _BY_JOB.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(column), it.get_short_help_str(100)) for name, it in commands.items()]
                )

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where errors are printed."""
        DISPLAY.set(fetching_line())
        try:
            return super().invoke(ctx)
        except SkillgenError as error:
            failure = error
        except BrokenPipeError:
            raise
        except OSError as error:
            failure = os_fault(error, str(error.filename or os.curdir), "use")
        print_error(failure, ctx.meta.get("json", False))
        raise click.exceptions.Exit(failure.exit_code)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="skillgen", message="%(prog)s %(version)s")
def main() -> None:
    """Get Agent Skills, change them, and publish your own.

    Start with `skillgen add OWNER/REPO`, or with `skillgen init` and then `skillgen emit`.
    """


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the tab-completion script for a shell.

    For bash, add this to ~/.bashrc: eval "$(skillgen completion bash)"
    """
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    click.echo(script(main, {}, "skillgen", "_SKILLGEN_COMPLETE").source())
