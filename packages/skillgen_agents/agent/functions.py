"""The user's Python functions: checked without running them, and imported when an agent is built."""

import functools
import hashlib
import importlib
import importlib.util
import inspect
import os
import re
import symtable
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from skillgen.errors import Report, SkillgenError, fault, slashed, suggest
from skillgen.files.read import read_text
from skillgen_agents.agent.spec import AgentSpec, FunctionTool, Place

Functions = dict[str, Callable[..., Any]]

_REFERENCE = re.compile(r"(?:.+\.py|\w+(?:\.\w+)*):\w+")


def check_reference(spec: AgentSpec, place: Place, tool: FunctionTool) -> None:
    def refusal(cause: str, fix: str) -> SkillgenError:
        return SkillgenError(spec.problem((*place, "function"), cause, fix))

    if not _REFERENCE.fullmatch(tool.function):
        raise refusal(
            f'"{tool.function}" names no function', 'write "tools.py:name" or "package.module:name"'
        )
    source, _, name = tool.function.rpartition(":")
    if not source.endswith(".py"):
        return
    path = spec.locate(source)
    if not os.path.isfile(path):
        raise refusal(f"there is no file {slashed(path)}", "give its path relative to this file")
    code = read_text(path)
    try:
        names = symtable.symtable(code, path, "exec").get_identifiers()
    except (SyntaxError, ValueError) as error:
        raise fault(
            path, getattr(error, "lineno", 1), f"not valid Python: {error.args[0]}", "mend it"
        ) from None
    if name not in names and "import *" not in code:
        raise refusal(f'{source} defines no "{name}"', suggest(name, names, "It has"))


def import_functions(spec: AgentSpec) -> Functions:
    """Each function under its tool's name and description. A file runs once, however many tools it has."""
    report, functions = Report(), {}
    modules: dict[str, ModuleType] = {}
    for index, tool in enumerate(spec.tools):
        if not isinstance(tool, FunctionTool):
            continue
        source, _, name = tool.function.rpartition(":")
        source = spec.locate(source) if source.endswith(".py") else source
        try:
            if source not in modules:
                modules[source] = _import(source, spec.folder)
            functions[tool.name] = _renamed(getattr(modules[source], name), tool)
        except Exception as error:  # The user's code may raise anything.
            frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source
            ]
            cause = f"cannot load {tool.function}: {type(error).__name__}: {error}"
            fix = f"see {slashed(source)}:{frames[-1].lineno}" if frames else "check that it names a function"
            report.errors.append(spec.problem(("tools", index, "function"), cause, fix))
    report.raise_errors()
    return functions


def _import(source: str, folder: str) -> ModuleType:
    is_file = source.endswith(".py")
    # So that the code can import its neighbours. It goes last, where it can hide no installed package.
    if (beside := os.path.dirname(source) if is_file else folder) not in sys.path:
        sys.path.append(beside)
    if not is_file:
        return importlib.import_module(source)
    # Two agents may each have a tools.py.
    name = f"_agent_tools_{hashlib.sha256(os.fsencode(source)).hexdigest()[:12]}"
    found = importlib.util.spec_from_file_location(name, source)
    if found is None or found.loader is None:
        raise ImportError(source)
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


def _renamed(function: Any, tool: FunctionTool) -> Callable[..., Any]:
    """SDKs read a tool's name and description off the function, which is not ours to change."""
    if not callable(function):
        raise TypeError(f"it is of type {type(function).__name__}, not a function")

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    wrapper = functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
    wrapper.__name__ = tool.name
    wrapper.__doc__ = tool.description or inspect.getdoc(function) or tool.name
    return wrapper
