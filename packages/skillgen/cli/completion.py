"""Shell completion."""

from contextlib import suppress
from typing import Any

import click
from click.shell_completion import CompletionItem, get_completion_class

import skillgen
from skillgen.errors import SkillgenError


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the tab-completion script for a shell.

    For bash, add this to ~/.bashrc: eval "$(skillgen completion bash)"
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(ctx.find_root().command, {}, "skillgen", "_SKILLGEN_COMPLETE").source())


def candidates(kind: str, ctx: click.Context, typed: str) -> list[Any]:
    from skillgen.model.targets import TARGETS
    from skillgen.sources.locate import built_in_names

    names = {"target": list(TARGETS), "pack": built_in_names()}.get(kind, [])
    if kind == "skill":
        with suppress(SkillgenError):
            packs, global_ = ctx.params.get("packs") or (), bool(ctx.params.get("global_"))
            names = [skill.id for skill in skillgen.resolve(packs=packs, global_=global_)]
    matching = [name for name in names if name.startswith(typed)]
    return [CompletionItem(typed, "dir")] if kind == "pack" and not matching else matching
