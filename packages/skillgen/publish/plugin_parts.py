"""A plugin's own hooks, agents, commands and other files, which `plugin` in `pack.yaml` names."""

import json
import os
import posixpath
import re
from collections.abc import Callable

from attrs import frozen

from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.read import decode, is_within
from skillgen.files.tree import File, Tree
from skillgen.loader.outputs import OUTPUTS, read_outputs
from skillgen.loader.pack import bounds_of
from skillgen.loader.resources import checked_target, read_resources, resource_conflicts
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.model.pack_file import Plugin
from skillgen.publish.contents import below
from skillgen.publish.withheld import unignored
from skillgen.yaml.reader import Map
from skillgen.yaml.schema import structure

# Gemini CLI reads hooks/hooks.json and agents/ in formats of its own, so Claude Code's stand elsewhere.
HOOKS = "claude/hooks.json"
USUAL_HOOKS = "hooks/hooks.json"
AGENTS = "claude/agents"
COMMANDS = "commands"
_USUAL_PLACES = {
    USUAL_HOOKS: "hooks",
    "agents": "agents",
    "commands": "commands",
    ".mcp.json": "files",
}
_IN_PLUGIN = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?\\?\"?/([\w./-]+)(?=[\s\"'\\;&|)])")
_UP_TO_QUOTE = re.compile(r"[^\"'\\$]+")


@frozen
class Parts:
    """Each tree is by path in the pack."""

    named: Plugin
    hooks: Tree
    agents: Tree
    commands: Tree
    files: Tree

    def in_pack(self) -> Tree:
        return self.hooks | self.agents | self.commands | self.files

    def in_plugin(self) -> Tree:
        moved = self.hooks | self.agents | self.commands
        return (
            {path: file for path, file in self.files.items() if path not in moved}
            | ({HOOKS: next(iter(self.hooks.values()))} if self.hooks else {})
            | below(AGENTS, _inside(self.named.agents, self.agents))
            | below(COMMANDS, _inside(self.named.commands, self.commands))
        )


def plugin_settings(pack: Pack) -> Plugin:
    if not pack.file or pack.file.plugin is None:
        return Plugin()
    if not isinstance(pack.file.plugin, Map):
        raise settings_fault(
            pack, "", '"plugin" must be a mapping', "write plugin: {hooks: hooks/hooks.json}"
        )
    return structure(pack.file.plugin, Plugin, pack.file_path)


def settings_fault(pack: Pack, key: str, cause: str, fix: str) -> SkillgenError:
    """At `key` under `plugin`."""
    settings = pack.file.plugin if pack.file else None
    line = (isinstance(settings, Map) and settings.line(key)) or (pack.raw and pack.raw.line("plugin"))
    return fault(pack.file_path, line or None, cause, fix)


def read_parts(pack: Pack, report: Report) -> Parts:
    named = plugin_settings(pack)

    def read(key: str, *paths: str) -> Tree:
        tree: Tree = {}
        for path in filter(None, paths):
            with report.collecting():
                tree |= _read(pack, key, path, report)
        return tree

    parts = Parts(
        named,
        read("hooks", named.hooks),
        read("agents", named.agents),
        read("commands", named.commands),
        read("files", *named.files),
    )
    report.errors += resource_conflicts(parts.in_pack())
    return parts


def outputs_of(pack: Pack, report: Report) -> Tree:
    """Less the files that `plugin` names, which have their place already."""
    if not (found := read_outputs(pack, report)):
        return {}
    named = read_parts(pack, Report()).in_pack()
    return unignored(
        pack, {path: it for path, it in found.items() if f"{OUTPUTS}/{path}" not in named}, report
    )


def warn_of_unnamed(pack: Pack, parts: Parts, report: Report) -> None:
    """Of what stands where a hand-made plugin keeps its parts, and is not published in any way."""
    published = [file.stored_at for file in parts.in_pack().values()]
    for draft in pack.skills:
        published += [draft.path, *(file.stored_at for file in draft.resources.values())]
    for place, key in _USUAL_PLACES.items():
        path = os.path.join(pack.location.folder, *place.split("/"))
        if os.path.exists(path) and not any(it and is_within(it, path) for it in published):
            fix = f'to carry it along, write "plugin: {{{key}: {place}}}" in {PACK_FILE}'
            report.warn(path, None, "left out of the plugin", fix)


def check_hooks(file: File, path: str, has: Callable[[str], bool], report: Report) -> None:
    """A hook that cannot be read, or whose script is missing, would fail in every session of every user.

    `path` is that of its source. `has` tells whether the plugin has a file or a folder.
    """
    text = decode(file.read(), path)
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise fault(path, error.lineno, f"not valid JSON: {error.msg}", "correct it") from None
    except RecursionError:
        raise fault(path, None, "the JSON nests too deeply", "flatten it") from None
    if not isinstance(value, dict) or not isinstance(value.get("hooks"), dict):
        raise fault(path, 1, 'it has no "hooks" object', 'write {"hooks": {"SessionStart": [...]}}')
    for found in _IN_PLUGIN.finditer(text):
        name = posixpath.normpath(found[1])
        # Between quotes, a path goes on after a space.
        quoted = _UP_TO_QUOTE.match(text, found.start(1))
        if name != "." and not has(name) and not (quoted and has(posixpath.normpath(quoted[0]))):
            fix = f'put it in {OUTPUTS}/, or add it to "plugin: {{files: [...]}}" in {PACK_FILE}'
            line = text.count("\n", 0, found.start()) + 1
            report.error(path, line, f"a hook uses {name}, which is not in the plugin", fix)


def _tidied(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _inside(folder: str, tree: Tree) -> Tree:
    return {path.removeprefix(f"{_tidied(folder)}/"): file for path, file in tree.items()}


def _read(pack: Pack, key: str, typed: str, report: Report) -> Tree:
    """By the loader's rules, so that no credential file is carried and no link leaves the pack."""
    name, bounds = _tidied(typed), bounds_of(pack)
    if name.partition("/")[0] in ("", ".", "..") or ":" in name:
        raise settings_fault(pack, key, f'"{typed}" is not inside the pack', "move it into the pack's folder")
    path = os.path.join(pack.location.folder, *name.split("/"))
    if bounds.source.kind(path) == "nothing":
        raise settings_fault(pack, key, f'"{typed}" does not exist', "give a path from the pack's folder")
    checked_target(path, bounds)
    if key != "files" and (bounds.source.kind(path) == "folder") == (key == "hooks"):
        kind = "a JSON file" if key == "hooks" else "a folder"
        raise settings_fault(pack, key, f'"{key}" must name {kind}', f"give the path of {kind}")
    parent, last = os.path.split(path)
    tree = read_resources(
        parent, [it for it in bounds.source.entries(parent) if it.name == last], bounds, report
    )
    tree = {posixpath.join(posixpath.dirname(name), inner): file for inner, file in tree.items()}
    if not (tree := unignored(pack, tree, report)):
        cause = f'"{typed}" holds nothing to publish: it is empty, private or ignored'
        raise settings_fault(pack, key, cause, "remove the entry, or name another path")
    return tree
