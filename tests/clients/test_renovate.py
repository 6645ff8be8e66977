"""The files of docs/examples/updates, with a real Renovate and a real Gitea."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.clients import install
from tests.clients.gitea import EXAMPLES, OWNER, SEARCH_PATH, gitea, last_step, skillgen
from tests.clients.offline import offline, run
from tests.trees import skill, write_tree

pytestmark = pytest.mark.clients
PROJECTS = ("tags", "branches", "edited")
SCRIPT = {"skills/deploy/run.sh": "#!/bin/sh\necho hi\n"}


def saying(name, text):
    return {f"skills/{name}/SKILL.md": skill(name, f"{text}\n")}


def must(folder, *arguments):
    status, said = skillgen(folder, *arguments)
    assert status == 0, said


def start_projects(server):
    """`kit` gets a new text, and `ops` a script. The pack `curated` pins `public` in a lock of its own."""
    ops = f"git+{server.url}/{OWNER}/ops.git"
    for name, files, tag in (
        ("kit", saying("greet", "Old."), "v1.0.0"),
        ("ops", saying("deploy", "Old."), "ops@1.0"),
        ("public", saying("review", "Old."), None),
    ):
        server.commit(name, files, tag)
        server.push(name)
    write_tree("curated", {"pack.yaml": f"name: curated\nextends: [github:{OWNER}/public]\n"})
    must("curated", "emit")
    server.commit("curated", {".gitignore": ".claude\n"})
    server.push("curated")
    must("tags", "add", f"github:{OWNER}/kit@v1.0.0", f"{ops}@ops@1.0", "--target", "claude,codex")
    must("branches", "add", f"github:{OWNER}/kit", f"{ops}@main")
    must("edited", "add", f"git@localhost:{OWNER}/kit.git@v1.0.0", f"github:{OWNER}/curated")
    page = Path("edited/.claude/skills/greet/SKILL.md")
    page.write_text(page.read_text().replace("Old.", "Mine."))
    must("edited", "adopt")
    for name in PROJECTS:
        server.commit(name, {"renovate.json": (EXAMPLES / "renovate.json").read_text()})
        server.push(name)
    server.commit("kit", saying("greet", "New.") | {"skills/greet/notes.txt": "Notes.\n"}, "v1.1.0")
    run("git", "-C", "kit", "tag", "v1.2.0-rc.1")
    server.commit("ops", SCRIPT, "ops@1.1")
    run("git", "-C", "ops", "tag", "other@1.2")
    server.commit("public", saying("review", "Unread."))
    for name in ("kit", "ops", "public"):
        server.push(name)


def pull_requests():
    """By project and source: the files that each changes, what `check` says of it, and what a person can do."""
    with gitea() as server:
        login = server.url.replace("//", f"//{OWNER}:{server.token}@")
        write_tree(Path.home(), {".git-credentials": f"{login}\n"})
        run("git", "config", "--global", "credential.helper", "store")
        # The other spellings of a source lead to the server's own folders.
        stored = f"url.file://{Path.home()}/gitea/data/gitea-repositories/.insteadOf"
        for start in ("https://github.com/", "git@localhost:"):
            run("git", "config", "--global", "--add", stored, start)
        start_projects(server)
        os.environ.update(last_step("update-skills.yml")["env"], RENOVATE_TOKEN=server.token)
        # It would look for release notes on GitHub.
        os.environ["RENOVATE_CONFIG"] = '{"fetchChangeLogs": "off"}'
        # By default its cache is in the system's temporary folder, where it would outlast the test.
        os.environ["RENOVATE_BASE_DIR"] = str(Path.home() / "renovate")
        forge = ("--platform=gitea", f"--endpoint={server.url}/api/v1")
        log, _ = run(*install.renovate(), *forge, *(f"{OWNER}/{it}" for it in PROJECTS))
        seen = {"log": log}
        for name in PROJECTS:
            for pull in server.api(f"repos/{OWNER}/{name}/pulls"):
                clone = f"{name} {pull['title'].rpartition('/')[2].split()[0].removesuffix('.git')}"
                run(
                    "git", "clone", "-q", "-b", pull["head"]["ref"], f"{server.url}/{OWNER}/{name}.git", clone
                )
                seen[clone] = {
                    "files": run("git", "-C", clone, "diff", "--name-only", "origin/main")[0].split(),
                    "check": skillgen(clone, *last_step("check-skills.yml")["run"].split()[1:]),
                }
                if seen[clone]["check"][0]:
                    must(clone, *(("settle", "--mine") if name == "edited" else ("emit", "--yes")))
                    seen[clone]["check again"] = skillgen(clone, "check", "--locked")
    return seen


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("renovate")


@pytest.fixture(scope="module")
def pulls(folder):
    return offline(pull_requests, folder, path=SEARCH_PATH)


def test_each_source_that_moved_has_one_pull_request_unless_a_pack_pins_it(pulls):
    expected = {"tags kit", "tags ops", "branches kit", "branches ops", "edited kit"}
    assert pulls.keys() - {"log"} == expected, pulls["log"]
    # Renovate warns only where `emit` stopped for a person.
    assert re.findall(r"WARN: (\w+)", pulls["log"]) == ["artifactErrors"] * 3, pulls["log"]


def test_a_tag_moves_to_the_newest_release_of_its_own_form(pulls, folder):
    kit, ops = ((folder / it / "skillgen.yaml").read_text() for it in ("tags kit", "tags ops"))
    assert re.findall(r"@([\w@.-]+)", kit + ops) == ["v1.1.0", "ops@1.0", "v1.0.0", "ops@1.1"]


@pytest.mark.parametrize(
    ("name", "more"),
    [("tags kit", {"skillgen.yaml", ".agents/skills/greet/SKILL.md"}), ("branches kit", set())],
)
def test_a_pull_request_holds_the_pin_the_lock_and_the_skills(pulls, folder, name, more):
    assert {"skillgen.lock", ".claude/skills/greet/notes.txt", *more} <= set(pulls[name]["files"])
    assert pulls[name]["check"][0] == 0, pulls[name]["check"]
    assert "New." in (folder / name / ".claude/skills/greet/SKILL.md").read_text()


@pytest.mark.parametrize(("name", "pin"), [("tags ops", "skillgen.yaml"), ("branches ops", "skillgen.lock")])
def test_one_that_needs_consent_holds_only_the_pin_and_check_names_the_power(pulls, name, pin):
    status, said = pulls[name]["check"]
    assert (pulls[name]["files"], status) == ([pin], 1), said
    assert "deploy: script run.sh" in said
    assert pulls[name]["check again"][0] == 0


def test_one_with_a_conflict_keeps_the_edit_and_check_says_how_to_settle(pulls):
    pull = pulls["edited kit"]
    assert (pull["files"], pull["check"][0]) == (["skillgen.lock", "skillgen.yaml"], 1), pull
    assert "skillgen settle" in pull["check"][1]
    assert pull["check again"][0] == 0


def test_actionlint_passes_the_workflows_and_they_run_the_renovate_that_is_tested():
    workflows = sorted(EXAMPLES.glob("*.yml"))
    done = subprocess.run([install.program("actionlint"), *workflows], capture_output=True, text=True)
    assert (len(workflows), done.returncode) == (2, 0), done.stdout + done.stderr
    assert f"renovate@{install.RENOVATE_PINS['renovate']}\n" in (EXAMPLES / "update-skills.yml").read_text()
