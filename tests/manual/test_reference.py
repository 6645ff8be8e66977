"""The manual lists exactly the commands, flags and functions that there are."""

import inspect
import re

import click

import skillgen
from skillgen.cli.main import main
from tests.trees import ROOT

COMMANDS, PYTHON = (ROOT / "docs/reference.md").read_text(encoding="utf-8").split("\n## Python\n")


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def long_flags(command):
    shown = [it for it in command.params if isinstance(it, click.Option) and not it.hidden]
    return {flag for option in shown for flag in option.opts if flag.startswith("--")}


def test_each_command_is_listed_with_its_flags():
    selection = re.findall(r"(?m)^\| `(--[a-z]+)", COMMANDS.split("## Selection flags")[1].split("\n## ")[0])
    listed = {}
    for name, cell in re.findall(r"(?m)^\| `([a-z]+(?: [a-z]+)?)[ `].*\|(.*)\|$", COMMANDS):
        listed[name] = set(re.findall(r"--[a-z-]+", cell))
        if "selection" in cell:
            listed[name].update(selection)
    assert listed == {name: long_flags(command) for name, command in commands(main)}


def test_each_function_is_listed_with_its_parameters():
    listed = {}
    for name, positional, cell in re.findall(r"(?m)^\| `(\w+)\((.*?)\)` \|(.*?)\|", PYTHON):
        listed[name] = set(re.findall(r"\w+", f"{positional} {cell}".replace("selection", "options")))
    public = {name: getattr(skillgen, name) for name in skillgen.__all__}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    assert listed == {name: set(inspect.signature(value).parameters) for name, value in functions.items()}


def test_each_class_is_listed():
    classes = {name for name in skillgen.__all__ if inspect.isclass(getattr(skillgen, name))}
    assert set(re.findall(r"(?m)^\| `([A-Z]\w+)` \|", PYTHON)) == classes
