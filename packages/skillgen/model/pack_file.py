"""The format of `pack.yaml`."""

from typing import Any, Literal

from attrs import Factory, frozen


@frozen
class Variable:
    default: Any = None
    help: str = ""
    type: Literal["string", "boolean", "integer", "list", "version"] | None = None
    choices: list[str] | None = None


@frozen
class PackFile:
    name: str = ""
    version: str = ""
    description: str = ""
    license: str = ""
    extends: list[str] = Factory(list)
    vars: dict[str, Any] = Factory(dict)
    """A mapping declares a variable; anything else sets one of a pack that this one extends."""
    detect: Any = None
    """Structured as `Detect` by the commands that use it, which spares every `emit` the cost."""
    lint: Any = None
    """Structured and read by `lint` alone."""
