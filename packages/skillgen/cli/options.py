"""The flags that several commands share. Their values are the keyword arguments of the Python API."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

import skillgen
from skillgen.errors import SkillgenError

Command = TypeVar("Command", bound=Callable[..., Any])


def _variables(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f'"{pair}" has no value; write it as {pair}=VALUE')
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def comma_separated(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",")]


def _remember_json(ctx: click.Context, param: click.Parameter, value: bool) -> bool:
    ctx.meta["json"] = value
    return value


def complete_target(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from skillgen.model.targets import TARGETS

    return [name for name in TARGETS if name.startswith(typed)]


def complete_skill(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    try:
        skills = skillgen.resolve(
            packs=ctx.params.get("packs") or (), global_=bool(ctx.params.get("global_"))
        )
    except SkillgenError:
        return []
    return [skill.id for skill in skills if skill.id.startswith(typed)]


def _complete_pack(ctx: click.Context, param: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from skillgen.sources.shapes import built_in_names

    return [name for name in built_in_names() if name.startswith(typed)] or [CompletionItem(typed, "dir")]


json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_remember_json, help="Print the result as JSON."
)
var_option = click.option(
    "--var", "vars", multiple=True, metavar="NAME=VALUE", callback=_variables, help="Set a variable."
)
trusted_option = click.option(
    "--trusted", is_flag=True, help="Never ask about the pack's powers, or those that its lock accepts."
)
global_option = click.option(
    "--global", "-g", "global_", is_flag=True, help="Use your personal skills instead of this project's."
)
_yes = click.option("--yes", "-y", is_flag=True, help="Accept the new powers of remote packs.")
_diff = click.option(
    "--diff",
    is_flag=True,
    expose_value=False,
    callback=lambda ctx, param, value: ctx.meta.update(diff=value),
    help="Show the new and changed files that need consent.",
)
locked_option = click.option("--locked", is_flag=True, help="Fail if skillgen.lock would change.")
skill_option = click.option(
    "--skill",
    "skills",
    multiple=True,
    metavar="ID",
    callback=comma_separated,
    shell_complete=complete_skill,
    help="Only this skill. Repeatable.",
)
exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="[PACK/]ID",
    callback=comma_separated,
    shell_complete=complete_skill,
    help="Leave this skill out. Repeatable.",
)

_SELECTION = [
    click.option(
        "--pack",
        "packs",
        multiple=True,
        metavar="SOURCE",
        shell_complete=_complete_pack,
        help="A pack to use instead of those in skillgen.yaml. Repeatable.",
    ),
    click.option(
        "--target",
        "targets",
        multiple=True,
        metavar="AGENT",
        shell_complete=complete_target,
        help="claude (the default), codex or any other in `skillgen targets`. Repeatable.",
    ),
    skill_option,
    exclude_option,
    var_option,
    click.option(
        "--out",
        type=click.Path(readable=False),
        metavar="DIR",
        help="Use DIR instead of the target's folder.",
    ),
    global_option,
]


def yes_option(command: Command) -> Command:
    return _yes(_diff(command))


def selection_options(command: Command) -> Command:
    for option in reversed(_SELECTION):
        command = option(command)
    return command
