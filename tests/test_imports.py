"""Imports run one way, and a command loads only what it uses."""

import ast
import re

import pytest

from tests.processes import run_skillgen
from tests.trees import ROOT, skill, write_tree

ORDER = "limits errors cores text model sources loader resolver emitter writer project request pipeline authoring adoption api testing cli".split()  # fmt: skip  # noqa: SIM905
PACKAGES = ROOT / "packages"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


@pytest.mark.parametrize("stage", ORDER)
def test_a_stage_imports_only_earlier_ones(stage):
    paths = [*PACKAGES.glob(f"skillgen/{stage}.py"), *PACKAGES.glob(f"skillgen/{stage}/**/*.py")]
    used = {name[1] for path in paths for name in imports(path) if name[0] == "skillgen" and name[1:]}
    assert paths
    assert used <= set(ORDER[: ORDER.index(stage) + 1])


def test_every_stage_is_in_the_order():
    assert {path.stem for path in (PACKAGES / "skillgen").iterdir() if path.stem[0] != "_"} == {*ORDER, "py"}


def test_click_stays_in_cli_and_the_generator_never_imports_the_runtime():
    for path in PACKAGES.rglob("*.py"):
        tops, parts = {name[0] for name in imports(path)}, path.relative_to(PACKAGES).parts
        assert "click" not in tops or "cli" in parts, path
        assert "skillgen_agents" not in tops or parts[0] == "skillgen_agents", path


@pytest.mark.parametrize(
    ("args", "used"),
    [
        (["--help"], set()),
        (["emit", "--pack", "p"], {"attrs", "yaml"}),
        (["emit", "--pack", "base"], {"attrs", "yaml", "cattrs", "jinja2"}),
    ],
)
def test_a_command_imports_only_the_libraries_that_it_uses(here, args, used):
    write_tree("p", {"a/SKILL.md": skill("a")})
    loaded = re.findall(r"(?m)\| +(\w+)$", run_skillgen(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr)
    heavy = {
        "attrs",
        "yaml",
        "cattrs",
        "jinja2",
        "markdown_it",
        "packaging",
        "platformdirs",
        "sqlite3",
        "subprocess",
        "asyncio",
        "ssl",
    }
    assert heavy.intersection(loaded) == used
