"""What `init` finds in a project with the built-in packs' rules."""

import json
import re
from pathlib import Path

import pytest
import yaml

import skillgen
from skillgen.commands.init import init
from tests.trees import write_tree


def found(files, folder=""):
    """The variables, as another YAML reader sees them in the file."""
    write_tree(".", {name: json.dumps(it) if isinstance(it, dict) else it for name, it in files.items()})
    setup = init(folder)
    assert not setup.warnings
    skillgen.resolve(project=folder or ".")
    return yaml.safe_load(setup.text).get("vars", {})


PYTHON = [
    {"pyproject.toml": '[project]\nrequires-python = ">=3.10,<4"\n', ".python-version": "3.13\n"},
    {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.10"\n'},
    {"setup.cfg": "[options]\npython_requires = >=3.10\n"},
    {"setup.py": 'setup(\n    # python_requires=">=2.7",\n    python_requires=">=3.10",\n)\n'},
    {"Pipfile": '[requires]\npython_version = "3.10"\n'},
    {"requirements.txt": "", ".python-version": b"\xef\xbb\xbf3.10\r\n"},
    {"requirements.txt": "", ".python-version": "shop-env", ".tool-versions": "nodejs 8\r\npython 3.10\r\n"},
    {"requirements.txt": "", "mise.toml": "[tools]\npython = 3.10\n"},
    {"requirements.txt": "", "mise.toml": '[tools]\npython = ["3.12", "3.10"]\n'},
    {"environment.yml": "dependencies:\n  - python-dateutil=2.8\n  - python=3.10\n"},
    {"requirements.txt": "", "Dockerfile": "FROM python:3.10-slim\n"},
    {"api/requirements.txt": "", ".python-version": "3.10"},
    {
        "pyproject.toml": "",
        ".python-version": "3.13",
        "libs/a/pyproject.toml": '[project]\nrequires-python = ">=3.10"\n',
    },
]


@pytest.mark.parametrize("files", PYTHON, ids=lambda files: "+".join(files))
def test_python_3_10_is_found_and_keeps_its_zero(here, files):
    assert found(files)["python.python_version"] == "3.10"


CATALOGS = "catalog:\n  react: ^18.3.1\ncatalogs:\n  old:\n    react: 17.10\n"
WORKSPACE = '[workspace]\n[workspace.package]\nedition = "2024"\nrust-version = "1.90"\n'


def needs(**ranges):
    return {"dependencies": ranges}


@pytest.mark.parametrize(
    ("variable", "value", "files"),
    [
        ("node-ts.node_version", "20.9", {"package.json": {"engines": {"node": ">=20.9"}}, ".nvmrc": "24"}),
        ("node-ts.node_version", "22.4.0", {"package.json": {"volta": {"node": "22.4.0"}}}),
        ("node-ts.node_version", "22", {"package.json": {"engines": {"node": "*"}}, ".nvmrc": "v22\n"}),
        ("node-ts.node_version", "20", {"package.json": {}, ".nvmrc": "lts/Iron\n"}),
        ("node-ts.node_version", None, {"package.json": {}, ".nvmrc": "lts/*\n"}),
        ("node-ts.node_version", None, {"package.json": {"engines": ["node >= 0.4"]}}),
        ("node-ts.typescript_version", "5.4.2", {"package.json": needs(typescript="~5.4.2")}),
        (
            "node-ts.typescript_version",
            "5.1",
            {"package.json": {}, "a/package.json": needs(typescript="5.1")},
        ),
        ("react.react_version", "18.2.0", {"package.json": needs(react="^18.2.0")}),
        ("react.react_version", None, {"package.json": needs(react="latest")}),
        (
            "react.react_version",
            "17",
            {
                "package.json": {
                    "devDependencies": {"react": "19"},
                    "peerDependencies": {"react": "^18 || ^17"},
                }
            },
        ),
        *(
            ("react.react_version", version, {holder: CATALOGS, "apps/a/package.json": needs(react=name)})
            for holder in ("pnpm-workspace.yaml", ".yarnrc.yml")
            for name, version in [("catalog:", "18.3.1"), ("catalog:old", "17.10"), ("catalog:gone", None)]
        ),
        (
            "react.react_version",
            "19.1",
            {
                "package.json": {"workspaces": {"catalog": {"react": "^19.1"}}},
                "web/package.json": needs(react="catalog:default"),
            },
        ),
        (
            "react.react_version",
            "19.9",
            {"a/package.json": needs(react="19.10"), "b/package.json": needs(react="19.9")},
        ),
        (
            "go.go_version",
            "1.20",
            {"go.mod": "module a/go\r\n\r\ngodebug x=1\r\ngo 1.20\r\ntoolchain go1.26.1"},
        ),
        ("go.go_version", "1.16", {"go.mod": "module a\n"}),
        ("rust.rust_edition", "2021", {"Cargo.toml": '[package]\nedition = "2021"\n'}),
        ("rust.rust_edition", "2015", {"Cargo.toml": WORKSPACE, "a/Cargo.toml": '[package]\nname = "a"\n'}),
        ("rust.rust_edition", "2024", {"Cargo.toml": WORKSPACE + "[package]\nedition.workspace = true\n"}),
        (
            "rust.rust_version",
            "1.80",
            {"Cargo.toml": "", "rust-toolchain.toml": 'toolchain.channel = "1.80"'},
        ),
        ("rust.rust_version", None, {"Cargo.toml": "", "rust-toolchain": "nightly-2024-05-01"}),
    ],
)
def test_a_version_is_read_as_projects_write_it(here, variable, value, files):
    assert found(files).get(variable) == value


UNITTEST = {"setup.py": "", "tests/test_a.py": "class A(unittest.TestCase): ..."}


@pytest.mark.parametrize(
    ("files", "runner", "command"),
    [
        ({"requirements.txt": "pytest", "manage.py": ""}, "pytest", "pytest"),
        ({"manage.py": "", "uv.lock": ""}, "django", "uv run python manage.py test"),
        (
            {"pyproject.toml": "", "uv.lock": "", "site/manage.py": ""},
            "django",
            "cd site && uv run python manage.py test",
        ),
        (UNITTEST, "unittest", "python -m unittest discover -s tests"),
        ({**UNITTEST, "tests/__init__.py": ""}, "unittest", "python -m unittest"),
        ({**UNITTEST, "tox.ini": "commands = pytest"}, "pytest", "pytest"),
        ({"package.json": needs(jest="29"), "yarn.lock": ""}, "jest", "yarn jest"),
        ({"package.json": {**needs(vitest="3"), "scripts": {"test": "jest"}}}, "jest", "npm test"),
        ({"package.json": {"scripts": {"test": "node --test"}}}, "node", "npm test"),
        ({"Cargo.toml": "", ".config/nextest.toml": ""}, "nextest", "cargo nextest run --workspace"),
    ],
)
def test_the_test_runner_decides_the_command(here, files, runner, command):
    variables = {name.partition(".")[2]: value for name, value in found(files).items()}
    assert (variables["test_runner"], variables["test_command"]) == (runner, command)


def test_a_project_without_pytest_gets_no_pytest_skill(here):
    found(UNITTEST)
    assert not [skill.id for skill in skillgen.resolve() if "pytest" in skill.id]


@pytest.mark.parametrize(
    ("files", "manager"),
    [
        ({"package.json": {"packageManager": "pnpm@9.1.0+sha512.ab"}, "package-lock.json": ""}, "pnpm"),
        ({"package.json": {"packageManager": "npm@10.0.0"}, "yarn.lock": ""}, "npm"),
        ({"package.json": {"devEngines": {"packageManager": {"name": "yarn"}}}}, "yarn"),
        ({"package.json": {"devEngines": {"packageManager": {"name": "other"}}}}, None),
        ({"package.json": {"scripts": {"a": "npx pnpm@9"}}, "bun.lockb": b"\xff\xfe\0"}, "bun"),
    ],
)
def test_the_declared_package_manager_beats_a_lock_file(here, files, manager):
    assert found(files).get("node-ts.package_manager") == manager


MONOREPO = {
    "package.json": {"packageManager": "pnpm@9", "workspaces": ["apps/*"], **needs(typescript="5.6")},
    ".nvmrc": "22",
    "pnpm-workspace.yaml": CATALOGS,
    "apps/web/package.json": {**needs(react="catalog:"), "scripts": {"test": "vitest"}},
    "apps/web/tsconfig.json": '{"references": []}',
    "apps/web/uv.lock": "",
}


def test_a_member_uses_its_workspaces_manager_from_the_top(here):
    variables = found(MONOREPO)
    assert variables["react.test_command"] == "cd apps/web && pnpm test"
    assert variables["react.typecheck_command"] == "cd apps/web && pnpm exec tsc -b"


@pytest.mark.parametrize("is_inside", [False, True])
def test_init_in_a_member_reads_its_workspace(here, monkeypatch, is_inside):
    variables = found(MONOREPO, "apps/web")
    if is_inside:
        Path("apps/web/skillgen.yaml").unlink()
        monkeypatch.chdir("apps/web")
        variables = found({})
    assert variables["node-ts.test_command"] == "pnpm test"
    assert variables["node-ts.node_version"] == "22"
    assert variables["node-ts.typescript_version"] == "5.6"
    assert variables["react.react_version"] == "18.3.1"


def test_init_in_a_crate_or_a_uv_member_reads_its_workspace(here):
    files = {
        "Cargo.toml": WORKSPACE,
        "uv.lock": "",
        "libs/a/Cargo.toml": "[package]\nedition.workspace = true\nrust-version.workspace = true\n",
        "libs/a/requirements.txt": "",
    }
    variables = found(files, "libs/a")
    assert (variables["rust.rust_edition"], variables["rust.rust_version"]) == ("2024", "1.90")
    assert variables["python.test_command"] == "uv run pytest"


@pytest.mark.parametrize(
    ("more", "manager"),
    [
        ({}, None),
        ({".git/HEAD": ""}, "yarn"),
        ({".git/HEAD": "", "web/.git": "gitdir: elsewhere"}, None),
        ({".git/HEAD": "", "web/package-lock.json": ""}, "npm"),
    ],
)
def test_a_lock_file_above_counts_only_within_the_repository_and_the_nearest_wins(here, more, manager):
    files = {"yarn.lock": "", "web/package.json": {}, **more}
    assert found(files, "web").get("node-ts.package_manager") == manager


def test_a_command_that_the_project_lacks_is_empty_and_no_skill_asks_for_it(here):
    variables = found({"package.json": needs(react="19"), "pnpm-lock.yaml": ""})
    assert {value for name, value in variables.items() if name.endswith("_command")} == {""}
    for skill in skillgen.resolve():
        assert not re.search("(?<!`)``(?!`)|npm (test|run)|npx", skill.content), skill.id


def test_a_command_that_only_members_have_runs_in_them(here):
    files = {"package.json": {}, "bun.lock": "", "web/package.json": {}, "web/tsconfig.json": "{}"}
    assert found(files)["node-ts.typecheck_command"] == "cd web && bun run tsc --noEmit"


def test_a_broken_catalog_is_named_and_leaves_the_version_unset(here):
    write_tree(here, {"package.json": json.dumps(needs(react="catalog:")), "pnpm-workspace.yaml": "a: [\n"})
    setup = init()
    assert [Path(it.path).name for it in setup.warnings] == ["pnpm-workspace.yaml"]
    assert "react_version" not in setup.text
