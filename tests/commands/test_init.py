import json
from pathlib import Path

import pytest
import yaml

from skillgen.commands.init import init
from tests.sources.publishing import repo, sealed
from tests.trees import skill, write_tree

__all__ = ["repo", "sealed"]


def package(scripts=(), dependencies=(), **more):
    return json.dumps(
        {"scripts": dict.fromkeys(scripts, "x"), "devDependencies": dict.fromkeys(dependencies, "1"), **more}
    )


def config():
    return yaml.safe_load(Path("skillgen.yaml").read_text(encoding="utf-8"))


def test_an_empty_folder_gets_base_for_claude_and_emits(cli):
    assert "the default: no agent was found" in cli("init").stdout
    assert config() == {"packs": ["base"], "targets": ["claude"]}
    cli("emit")
    cli("check")


def test_it_fills_in_the_real_command_and_says_why(cli, here):
    write_tree(here, {"package.json": package(["test"], ["react"]), "pnpm-lock.yaml": "", ".codex/x": ""})
    said = cli("init").stdout
    assert config()["packs"] == ["base", "node-ts", "react"]
    assert config()["targets"] == ["codex"]
    assert config()["vars"]["node-ts.test_command"] == "pnpm test"
    assert '(found pnpm-lock.yaml, and package.json has a "test" script)' in said
    assert "(package.json depends on react)" in said
    cli("emit")
    assert any("pnpm test" in page.read_text(encoding="utf-8") for page in here.glob(".agents/skills/*/*.md"))


@pytest.mark.parametrize(
    ("files", "variable", "value"),
    [
        ({"pyproject.toml": "[project]\ndependencies = ['Flake8>=7']\n"}, "python.lint_command", "flake8"),
        (
            {"pyproject.toml": "[dependency-groups]\nd = ['pyright', {include-group = 'e'}]\n"},
            "python.typecheck_command",
            "pyright",
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.d.dependencies]\nflake8 = '*'\n"},
            "python.lint_command",
            "flake8",
        ),
        ({"requirements-dev.txt": b"\xef\xbb\xbfflake8==7\r\n# ruff\r\n"}, "python.lint_command", "flake8"),
        ({"requirements.txt": "flake8-docs\n"}, "python.lint_command", ""),
        (
            {"package.json": "\ufeff" + package(["lint"]), "yarn.lock": ""},
            "node-ts.lint_command",
            "yarn lint",
        ),
        (
            {
                "package.json": package(["test"]),
                "pnpm-lock.yaml": "",
                "apps/web/package.json": package([], ["react"]),
            },
            "react.test_command",
            "pnpm test",
        ),
        (
            {
                "pnpm-lock.yaml": "",
                "apps/web/package.json": package(["test"], ["react"]),
                "packages/ui/package.json": package([], ["react"]),
            },
            "react.test_command",
            "cd apps/web && pnpm test",
        ),
        ({"go.work": "use ./api\n", "api/go.mod": ""}, "go.test_command", "cd api && go test ./..."),
        (
            {"manage.py": "", "requirements/base.txt": "Django\n"},
            "python.test_command",
            "python manage.py test",
        ),
        *(
            (
                {"package.json": package(["test"], ["react"], packageManager=f"{tool}@9")},
                f"{pack}.test_command",
                command,
            )
            for tool, command in [("pnpm", "pnpm test"), ("yarn", "yarn test"), ("bun", "bun run test")]
            for pack in ("node-ts", "react")
        ),
        ({"tmp/cache/go.mod": ""}, "go.test_command", None),
        ({"go.mod": "", ".golangci.yml": ""}, "go.lint_command", "golangci-lint run"),
        (
            {"Cargo.toml": "[workspace]\n", "crates/a/Cargo.toml": ""},
            "rust.test_command",
            "cargo test --workspace",
        ),
        (
            {"backend/pyproject.toml": "", "backend/uv.lock": ""},
            "python.test_command",
            "cd backend && uv run pytest",
        ),
        ({"my api: v2 #1/go.mod": ""}, "go.test_command", "cd 'my api: v2 #1' && go test ./..."),
        (
            {"a/go.mod": "", "b/go.mod": ""},
            "go.test_command",
            "(cd a && go test ./...) && (cd b && go test ./...)",
        ),
        (
            {
                "package.json": "{}",
                "pnpm-lock.yaml": "",
                "apps/web/package.json": package(["test"], ["react"]),
            },
            "react.test_command",
            "cd apps/web && pnpm test",
        ),
        (
            {"package.json": "{}", "pnpm-lock.yaml": "", "apps/web/package.json": package(["test"])},
            "node-ts.test_command",
            "cd apps/web && pnpm test",
        ),
        (
            {"yarn.lock": "", "web/package.json": package(["test"]), "web/package-lock.json": ""},
            "node-ts.test_command",
            "cd web && npm test",
        ),
    ],
)
def test_a_command_is_read_from_the_projects_own_files(cli, here, files, variable, value):
    write_tree(here, files)
    assert cli("init").stderr == ""
    assert config().get("vars", {}).get(variable) == value
    cli("list")


@pytest.mark.parametrize(("needs", "packs"), [("python=3.12", ["base", "python"]), ("r-base", ["base"])])
def test_a_conda_environment_with_python_is_a_python_project(cli, here, needs, packs):
    write_tree(here, {"environment.yml": f"dependencies:\n  - {needs}\n"})
    cli("init")
    assert config()["packs"] == packs


def test_other_peoples_code_and_examples_are_not_the_stack(cli, here):
    names = ["node_modules/a/package.json", "examples/go/go.mod", "docs/requirements.txt", ".x/Cargo.toml"]
    write_tree(here, dict.fromkeys([*names, "py/pyvenv.cfg", "py/lib/setup.py"], ""))
    cli("init")
    assert config()["packs"] == ["base"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b'{\n"scripts": {,}', "package.json:2: not read: not valid JSON"), (b"\xff\xfe{", "not UTF-8")],
)
def test_a_broken_manifest_is_named_once_and_stops_nothing(cli, here, data, cause):
    write_tree(here, {"package.json": data})
    assert cli("init").stderr.count(cause) == 1
    assert config()["packs"] == ["base", "node-ts"]


@pytest.mark.parametrize("text", ["[]", '{"scripts": 3, "dependencies": null}'])
def test_a_manifest_of_the_wrong_shape_names_nothing(here, text):
    write_tree(here, {"package.json": text})
    assert init().vars == ()


@pytest.mark.parametrize(("name", "fix"), [("skillgen.yaml", "skillgen add"), ("skillgen.yml", "rename it")])
def test_it_never_overwrites(cli, here, name, fix):
    write_tree(here, {name: "mine"})
    assert fix in cli("init", code=2).stderr
    assert [(path.name, path.read_text()) for path in here.iterdir()] == [(name, "mine")]


def test_a_dry_run_prints_the_file_and_writes_nothing(cli, here):
    printed = cli("init", "--dry-run").stdout
    assert not list(here.iterdir())
    assert json.loads(cli("init", "--json").stdout)["text"] == printed == Path("skillgen.yaml").read_text()


def test_a_dry_run_shows_what_has_changed_since_the_file_was_written(cli, here):
    cli("init")
    written = Path("skillgen.yaml").read_text()
    write_tree(here, {"go.mod": "module a\n\ngo 1.22\n"})
    assert "1.22" in cli("init", "--dry-run").stdout
    assert Path("skillgen.yaml").read_text() == written


def test_the_rules_of_a_named_pack_are_used(cli, here):
    pack = """
        name: team
        vars:
          docker: {default: false}
          hosts: {default: []}
        detect:
          vars:
            docker: [{file: "Dockerfile*", contains: FROM, value: true}]
            hosts: [{value: [a, "b: c"]}]
        """
    write_tree(here, {"tools/team/pack.yaml": pack, "Dockerfile.dev": "FROM x\n"})
    cli("init", "--pack", "./tools/team", "--target", "gemini")
    variables = {"team.docker": True, "team.hosts": ["a", "b: c"]}
    assert config() == {"packs": ["base", "./tools/team"], "targets": ["gemini"], "vars": variables}
    cli("emit")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--pack", "pyton"], 'did you mean "python"?'),
        (["--target", "clade"], 'did you mean "claude"?'),
        (["--pack", "github:example/skills"], "git cannot fetch it"),
        (["missing"], "no such folder"),
        (["python"], "write --pack python"),
    ],
)
def test_bad_usage_writes_nothing(cli, here, args, message):
    assert message in cli("init", *args, code=2).stderr
    assert not list(here.iterdir())


def test_the_index_is_offered_and_turned_on_with_a_flag(cli):
    write_tree(".", {"CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": ""})
    assert "\n# index: [GEMINI.md, AGENTS.md]" in cli("init", "--dry-run").stdout
    cli("init", "--index")
    cli("emit")
    assert "skillgen:start" in Path("AGENTS.md").read_text()
    assert Path("CLAUDE.md").read_text() == "@AGENTS.md\n"


def test_a_skill_that_is_there_is_named_and_never_replaced(cli):
    mine = {".claude/skills/api-design/SKILL.md": "Mine.\n"}
    write_tree(".", {**mine, "pyproject.toml": ""})
    assert "api-design  (already in .claude/skills/api-design" in cli("init").stdout
    cli("emit")
    assert Path(".claude/skills/api-design/SKILL.md").read_text() == "Mine.\n"


@pytest.mark.parametrize(
    ("files", "targets"),
    [
        ([".codex/config.toml"], ["codex"]),
        (["CLAUDE.md"], ["claude", "agents"]),
        (["CLAUDE.md", ".opencode/x"], ["claude", "agents", "opencode"]),
    ],
)
def test_the_generic_target_gives_way_to_an_agent_that_writes_its_folder(cli, here, files, targets):
    write_tree(here, dict.fromkeys(["AGENTS.md", *files], ""))
    cli("init")
    assert config()["targets"] == targets


def test_a_personal_index_is_not_silently_left_out(cli):
    assert "index: [~/.claude/CLAUDE.md]" in cli("init", "--global", "--index", code=2).stderr


def test_a_packs_path_starts_from_the_current_folder_and_is_saved_from_the_projects(cli, here):
    write_tree(here, {"app/tools/ours/a/SKILL.md": skill("a"), "kit/b/SKILL.md": skill("b")})
    assert "in that folder" in cli("init", "app", "--pack", here / "app/tools/ours", "--pack", "kit").stdout
    assert "  - ./tools/ours  # you asked for it\n  - ../kit  #" in Path("app/skillgen.yaml").read_text()


def test_the_file_names_no_place_outside_the_project(cli, here):
    write_tree(here, {"app/.claude/skills/api-design/SKILL.md": skill("api-design")})
    cli("init", here / "app")
    assert "# you have .claude/skills/api-design\n" in Path("app/skillgen.yaml").read_text()


def test_a_project_inside_another_gets_a_warning(cli, here):
    (here / "docs").mkdir()
    assert not cli("init").stderr
    assert "lies inside this one" in cli("init", "docs").stderr


def test_a_javascript_package_with_no_lock_file_gets_no_command_for_a_tool_that_it_lacks(cli, here):
    write_tree(here, {"package.json": package(["test"], ["react"], name="app")})
    cli("init")
    for pack in ("node-ts", "react"):
        commands = [config()["vars"][f"{pack}.{job}_command"] for job in ("test", "lint", "typecheck")]
        assert commands == ["npm test", "", ""]


def test_a_stack_in_one_subfolder_gets_its_skills_there(cli, here):
    files = {
        "backend/pyproject.toml": "",
        "a/go.mod": "",
        "b/go.mod": "",
        "package.json": "{}",
        ".prettierrc": "",
    }
    mine = {"backend/.claude/skills/python-static-typing/SKILL.md": skill("python-static-typing")}
    write_tree(here, {**files, **mine, "apps/web/package.json": package([], ["react"])})
    assert "python in backend/" in cli("init").stdout
    python, react = {"source": "python", "folder": "backend"}, {"source": "react", "folder": "apps/web"}
    assert config()["packs"] == ["base", "go", "node-ts", python, react]
    assert config()["exclude"] == ["python/python-static-typing"]
    assert "\nbackend/.claude/skills/\n" in Path(".prettierignore").read_text()
    cli("emit")
    cli("check")
    assert not list(here.glob(".claude/skills/python*"))


@pytest.mark.parametrize(
    "args", [["--target", "claude,codex"], ["--target", "claude,opencode"], ["--pack", "./co"]]
)
def test_a_stack_stays_at_the_top_if_an_agent_would_miss_it_or_a_pack_brings_it(cli, here, args):
    write_tree(here, {"backend/pyproject.toml": "", "co/pack.yaml": "extends: [python]\n"})
    cli("init", *args)
    assert config()["packs"][:2] == ["base", "python"]


def test_a_packs_clash_is_settled_as_add_would_also_in_a_preview(cli, here):
    write_tree(
        here,
        {
            "co/pack.yaml": "name: co\n",
            "co/skills/api-design/SKILL.md": skill("api-design"),
            ".prettierrc": "",
        },
    )
    preview = cli("init", "--pack", "./co", "--dry-run").stdout
    assert "renamed api-design to co-api-design" in cli("init", "--pack", "./co").stdout
    assert preview == Path("skillgen.yaml").read_text()
    cli("emit")


def test_the_built_in_packs_can_be_left_out(cli, here):
    write_tree(here, {"go.mod": "", "co/pack.yaml": "name: co\nvars: {team: {help: Its name}}\n"})
    assert yaml.safe_load(cli("init", "--no-built-in", "--dry-run").stdout)["packs"] == []
    cli("init", "--no-built-in", "--pack", "./co", "--var", "team=shop")
    assert config() == {"packs": ["./co"], "targets": ["claude"], "vars": {"team": "shop"}}


def company(rules):
    variable = "vars: {found: {default: none}}\n"
    return {
        "pack.yaml": f"name: co\n{variable}detect: {{vars: {{found: {rules}}}}}\n",
        "skills/a/SKILL.md": skill("a"),
    }


def test_a_fetched_packs_rules_run_too(cli, here, repo):
    repo.publish(company("[{file: build.txt, line: tool}]"))
    write_tree(here, {"build.txt": "tool gradle\n"})
    cli("init", "--pack", repo.url)
    assert config()["vars"] == {"co.found": "gradle"}


@pytest.mark.parametrize(
    "file", [".env", ".git/config", "link", "token.txt", "../outside.txt", "/etc/hostname"]
)
def test_a_rule_reads_no_secret_and_nothing_outside_the_project(cli, here, file):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    write_tree(
        here, {".env": "private", ".git/config": "private", "../outside.txt": "private", "token.txt": token}
    )
    (here / "link").symlink_to("../outside.txt")
    write_tree(here / "co", company(f"[{{file: {file}}}]"))
    is_refused = file.startswith(("../", "/"))
    said = cli("init", "--pack", "./co", "--dry-run", code=2 if is_refused else 0)
    assert "co.found" not in said.stdout
    assert ("leads out of the project" in said.stderr) == is_refused


@pytest.mark.parametrize(
    ("given", "said"), [("pyton_version=3.9", "python.python_version"), ("python_version=new", "a version")]
)
def test_a_variable_that_emit_would_refuse_leaves_no_file(cli, here, given, said):
    assert said in cli("init", "--pack", "python", "--var", given, code=2).stderr
    assert not list(here.iterdir())


def test_a_variable_of_the_projects_own_pack_can_be_given(cli, here):
    write_tree(here, {".skillgen/pack.yaml": "name: project\nvars: {team: {help: Its name}}\n"})
    cli("init", "--var", "team=shop")
    assert config()["vars"] == {"team": "shop"}
    cli("emit")
