"""The frontmatter keys that templates and overlays may use, and the attribute that each one sets."""

from typing import Any

from skillgen.errors import fault
from skillgen.model.tool_list import split_tools
from skillgen.yaml.reader import Plain, as_flag, is_null

SPEC_KEYS = ("license", "compatibility", "metadata")
FLAG_KEYS = ("disable-model-invocation", "user-invocable", "background")
CLAUDE_KEYS = (
    *FLAG_KEYS,
    *("when_to_use", "argument-hint", "arguments", "disallowed-tools", "model", "effort"),
    *("context", "agent", "hooks", "paths", "shell"),
)
ATTRIBUTES = {
    "title": "name",
    "description": "description",
    "allowed-tools": "allowed_tools",
    "auto-load-triggers": "auto_load_triggers",
    "preloaded-by": "preloaded_by",
    "required": "required",
}


def typed_value(key: str, value: Any, path: str, line: int | None) -> Any:
    """A frontmatter value checked and converted for its key. Null stays None."""
    if is_null(value):
        return None
    if key == "required" or key in FLAG_KEYS:
        if (flag := as_flag(value)) is None:
            raise fault(path, line, f'"{key}" must be true or false, not "{value}"', "write true or false")
        # A flag that came from a variable was quoted, and must not reach clients as a string.
        return flag if key == "required" else value if isinstance(value, Plain) else Plain(str(flag).lower())
    if key in ("title", "description"):
        if not isinstance(value, str):
            raise fault(path, line, f'"{key}" must be text', "put the value in quotes")
        return " ".join(value.split()) if key == "title" else str(value)
    if key == "allowed-tools":
        return split_tools(text_list(key, value, path, line))
    if key in ATTRIBUTES:
        words = value.split(",") if isinstance(value, str) else text_list(key, value, path, line)
        return tuple(filter(None, map(str.strip, words)))
    return value


def text_list(key: str, value: Any, path: str, line: int | None) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        fix = 'write it as [one, two], and quote an item that holds ": "'
        raise fault(path, line, f'"{key}" must be text or a list of text', fix)
    return [str(item) for item in items if not is_null(item)]
