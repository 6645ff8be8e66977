"""Imports run one way, and a command loads only what it uses."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

from tests.processes import run_skillgen
from tests.trees import ROOT, skill, write_tree

ORDER = """
    limits errors files yaml markdown model migrate.manifest manifest
    sources discovery loader links templating merge overlays edits.merge migrate.overlay resolver emitter build migrate.packs load
    writer edits.history edits.branches trust project request run upgrades vendor review deliver edits migrate
    entries detection search linting publish authoring move_in auditing commands testing cli
""".split()  # noqa: SIM905
PACKAGES = ROOT / "packages"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            # A name that is imported may itself be a module.
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def is_inside(name):
    """The top of the package lends its modules the version, and the command line its lazy public names."""
    return name[0] == "skillgen" and name[1:] not in ([], ["__version__"])


def stage_of(module):
    return next(stage for stage in (".".join(module[:2]), module[0]) if stage in ORDER)


def test_a_stage_imports_only_earlier_ones():
    paths = [path for path in (PACKAGES / "skillgen").rglob("*.py") if path.stem[0] != "_"]
    stages = {path: stage_of(path.relative_to(PACKAGES / "skillgen").with_suffix("").parts) for path in paths}
    assert set(stages.values()) == set(ORDER)
    for path, stage in stages.items():
        used = {stage_of(name[1:]) for name in imports(path) if is_inside(name)}
        assert used <= set(ORDER[: ORDER.index(stage) + 1]), path


def test_no_modules_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count too."""
    paths = {path.relative_to(PACKAGES).with_suffix("").parts: path for path in PACKAGES.rglob("*.py")}
    needs = {
        module: {it for name in imports(path) for it in (tuple(name), tuple(name[:-1])) if it in paths}
        for module, path in paths.items()
    }
    assert ("skillgen", "errors") in needs["skillgen", "run"]
    TopologicalSorter(needs).prepare()


def test_click_stays_in_cli_and_the_generator_never_imports_the_runtime():
    for path in PACKAGES.rglob("*.py"):
        tops, parts = {name[0] for name in imports(path)}, path.relative_to(PACKAGES).with_suffix("").parts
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
    run_skillgen(*args)  # The second run has a manifest to read too.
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
