"""What a skill can do beyond being read: the things that a user consents to."""

import json
import posixpath
import re
from collections.abc import Iterator

from skillgen.files.tree import File, Tree
from skillgen.model.skill import SkillTemplate

# Claude Code finds both forms by pattern, so a code fence around one does not disarm it.
_INLINE = re.compile(r"(?<![^\s\ufeff])!`([^`]+)`")
_FENCED = re.compile(r"```!(.*?)```", re.DOTALL)
_PLACEHOLDER = re.compile(r"\$(?:ARGUMENTS(?:\[\d+\])?|\w+)")
_SCRIPT = re.compile(
    r"\.(?:(?:ba|z|k|fi)?sh|ps1|bat|cmd|exe|vbs|py[cwz]?|[cm]?[jt]s|rb|pl|php|lua|r|jar|applescript)\Z",
    re.IGNORECASE,
)
_HOOK_FILES = ("hooks/hooks.json", ".mcp.json", ".claude-plugin/plugin.json")


def powers_of(skill: SkillTemplate) -> tuple[str, ...]:
    """Sorted lines such as `tool Bash(git:*)`, `hook Stop: ...`, `command date` and `script run.sh`.

    None is ever cut short: consent is given to these words, so a cut would be a place to hide.
    """
    found = [
        *(f"tool {tool}" for tool in skill.allowed_tools or ()),
        *(f"hook {hook}" for hook in _hooks(skill)),
        *(f"command {command}" for command in _commands(skill)),
        *(f"script {path}" for path in scripts_of(skill)),
    ]
    return tuple(sorted(set(map(_on_one_line, found))))


def scripts_of(skill: SkillTemplate) -> Tree:
    """By their paths as `powers_of` spells them."""
    return {_on_one_line(path): file for path, file in skill.resources.items() if _is_script(path, file)}


def _hooks(skill: SkillTemplate) -> Iterator[str]:
    hooks = skill.fields.get("hooks")
    for event, actions in hooks.items() if isinstance(hooks, dict) else [("hooks", hooks)] * bool(hooks):
        yield f"{event}: {json.dumps(actions, ensure_ascii=False, sort_keys=True, default=str)}"
    yield from (f"file {path}" for path in skill.resources if path.lower() in _HOOK_FILES)


def _commands(skill: SkillTemplate) -> Iterator[str]:
    # The title of a template is written into the body.
    text = skill.content if skill.ready_made else f"# {skill.name}\n\n{skill.content}"
    if "!" not in text:
        return
    for pattern in (_INLINE, _FENCED):
        written = [command.strip() for command in pattern.findall(text)]
        yield from filter(None, written)
        # Arguments are filled in first, and an empty one can bring a "!" and a backtick together.
        known = {_PLACEHOLDER.sub("", command).strip() for command in written}
        joined = (command.strip() for command in pattern.findall(_PLACEHOLDER.sub("", text)))
        yield from (command for command in joined if command and command not in known)


def _is_script(path: str, file: File) -> bool:
    """By name and first line where they tell, since Windows has no exec bit and a lock is shared."""
    if file.executable or _SCRIPT.search(path):
        return True
    return not posixpath.splitext(path)[1] and next(iter(file.chunks()), b"").startswith(b"#!")


def _on_one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
