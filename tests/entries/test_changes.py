import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from skillgen.sources.cache import cache_folder
from tests.sources.publishing import PACK, repo, saying, sealed, state
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
CONFIG = Path("skillgen.yaml")
ADDED = [
    ("", "packs:\n  - go\n"),
    ("# é 🙂", "# é 🙂\npacks:\n  - go\n"),
    ("targets: [claude] # a\n", "targets: [claude] # a\npacks:\n  - go\n"),
    ("---\n  targets: claude\n...\n", "---\n  targets: claude\n  packs:\n    - go\n...\n"),
    ("packs: # a\ntargets: claude\n", "packs: # a\n  - go\ntargets: claude\n"),
    ("packs: ~\n", "packs: [go]\n"),
    ("packs: base # a\n", "packs: [base, go] # a\n"),
    ("# 🙂\npacks: [] # a\n", "# 🙂\npacks: [go] # a\n"),
    ("packs: ['base'] # a\n", "packs: ['base', go] # a\n"),
    ("packs: [\n  base, # a\n]\n", "packs: [\n  base, # a\n  go,\n]\n"),
    ("packs: [\n  base # a\n]\n", "packs: [\n  base, # a\n  go\n]\n"),
    ("packs:\n- base # a\n\n# b\nvars:\n", "packs:\n- base # a\n- go\n\n# b\nvars:\n"),
    ("packs:\n    - base", "packs:\n    - base\n    - go"),
    ('{"targets": ["claude"]}\n', '{"targets": ["claude"], packs: [go]}\n'),
]
REMOVED = [
    ("packs: [go, base] # a\n", "packs: [base] # a\n"),
    ("packs: [base, 'go']\n", "packs: [base]\n"),
    ("packs: go\n", "packs: []\n"),
    ("packs: [\n  go,\n  base, # a\n]\n", "packs: [\n  base, # a\n]\n"),
    ("packs:\n  - go\n  # a\n  - base\n", "packs:\n  # a\n  - base\n"),
    ("packs:\n  - go # a\n  - base\n", "packs:\n  - base\n"),
    ("packs:\n  - go\n", "packs:\n"),
]


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("command", "before", "after"), [*(("add", *c) for c in ADDED), *(("remove", *c) for c in REMOVED)]
)
def test_all_else_in_the_file_keeps_its_bytes(cli, command, before, after, mark, newline):
    newline = newline if "\n" in before else "\n"
    CONFIG.write_bytes((mark + before.replace("\n", newline)).encode())
    cli(command, "go")
    assert CONFIG.read_bytes().decode() == mark + after.replace("\n", newline)


def test_add_creates_the_file_and_a_second_add_changes_nothing(cli):
    assert json.loads(cli("add", "base", "--no-emit", "--json").stdout)["added"] == ["base"]
    assert "already listed" in cli("add", "base", "--no-emit").stdout
    assert read_tree(".") == {"skillgen.yaml": b"packs:\n  - base\n"}


def test_a_path_is_saved_from_the_project_and_stays_text(cli, here, monkeypatch):
    write_tree("tools/a, b: #c", PACK)
    CONFIG.write_text("packs: []\n")
    monkeypatch.chdir("tools")
    cli("add", "a, b: #c/")
    cli("add", here / "tools/a, b: #c")
    assert yaml.safe_load((here / CONFIG).read_text()) == {"packs": ["./tools/a, b: #c"]}
    cli("remove", "./a, b: #c")
    assert (here / CONFIG).read_text() == "packs: []\n"


def test_a_pack_that_breaks_the_project_is_added_only_with_what_settles_it(cli):
    write_tree("one", saying("One."))
    needs = {"pack.yaml": "name: two\nvars: {who: {help: A name}}", "skills/x/SKILL.md.jinja": "{{ who }}"}
    write_tree("two", saying("Two.") | needs)
    cli("add", "one")
    before = state()
    assert "two.who has no value" in cli("add", "two", code=2).stderr
    assert state() == before
    for who in ("Ann", "no"):
        cli("add", "two", "--exclude", "two/greet", "--var", f"who={who}")
    wanted = {"packs": ["./one", "./two"], "exclude": ["two/greet"], "vars": {"who": "no"}}
    assert yaml.safe_load(CONFIG.read_text()) == wanted
    assert 'unknown variable "who"' in cli("remove", "two").stderr


def test_an_unreachable_pack_can_be_removed(cli, repo):
    repo.publish(PACK, "v1")
    cli("add", f"{repo.url}@v1")
    cli("emit")
    shutil.rmtree(repo.folder)
    shutil.rmtree(cache_folder())
    cli("remove", "team")
    cli("emit")
    assert list(read_tree(".")) == ["skillgen.yaml"]


@pytest.mark.parametrize("command", ["remove", "update"])
def test_a_mistyped_pack_gets_a_suggestion(cli, command):
    assert "there is no skillgen.yaml" in cli(command, "python", code=2).stderr
    cli("add", "python")
    assert 'did you mean "python"' in cli(command, "pyton", code=2).stderr


def test_yaml_that_cannot_be_changed_safely_is_left_alone(cli):
    CONFIG.write_text(text := "packs: &none []\nexclude: *none\n")
    assert "make the change by hand" in cli("add", "go", code=2).stderr
    assert CONFIG.read_text() == text


def test_a_linked_private_file_stays_linked_and_private(cli, tmp_path):
    real = write_tree(tmp_path, {"real.yaml": "packs: []\n"}) / "real.yaml"
    real.chmod(0o600)
    CONFIG.symlink_to(real)
    cli("add", "go")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("packs: [go]\n", 0o600)


def test_simultaneous_adds_all_land(here):
    names = ["go", "python", "rust"]
    runs = [subprocess.Popen([sys.executable, "-m", "skillgen", "add", name]) for name in names]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert sorted(yaml.safe_load(CONFIG.read_text())["packs"]) == names


def test_a_variable_with_no_value_yet_gets_one_in_place(cli):
    CONFIG.write_text("packs: [go]\nvars:\n  go.test_command: # a\n")
    cli("add", "go", "--var", "go.test_command=make")
    assert CONFIG.read_text() == "packs: [go]\nvars:\n  go.test_command: make # a\n"


def test_add_takes_exclusions_with_commas_and_says_what_it_saved(cli, here):
    cli("add", "base")
    said = cli("add", "base", "--exclude", "api-design, database-migrations").stdout
    assert said.startswith("saved exclude in skillgen.yaml\n")
    assert "16 skills" in cli("emit").stdout
    assert cli("add", "base", "--exclude", "api-design", "--no-emit").stdout == "already listed\n"


def test_remove_warns_of_an_overlay_that_has_lost_its_skill(cli):
    write_tree(".", {"p/skills/greet/SKILL.md": PACK["skills/greet/SKILL.md"]})
    cli("add", "base", "./p")
    write_tree(".skillgen/overlays", {"greet.md": "Ours.\n", "api-design.md": "Ours.\n"})
    warnings = cli("remove", "p").stderr
    assert 'overlays/greet.md: the project no longer gets "greet"' in warnings
    assert "overlays/api-design.md" not in warnings


@pytest.mark.parametrize("is_emitted", [True, False])
def test_remove_offers_to_keep_an_edited_skill_only_while_its_files_are_there(cli, is_emitted):
    write_tree("p", {"skills/greet/SKILL.md": skill("greet"), "skills/wave/SKILL.md": skill("wave")})
    cli("add", "./p")
    write_tree(".claude", {"skills/greet/SKILL.md": skill("greet") + "Ours.\n"})
    cli("adopt")
    if not is_emitted:
        cli("remove", "--skill", "greet")
    warnings = cli("remove", "p").stderr
    assert 'the project no longer gets "greet"' in warnings
    assert ("skillgen adopt" in warnings) == is_emitted


@pytest.mark.parametrize(
    "settings",
    [
        "vars:\n  python.lint_command: ''  # none\n  python.test_runner: django\n",
        "vars: {python: {lint_command: x}, go.lint_command: kept}\n",
        "vars:\n  python:\n    lint_command: x\nexclude: [python/python-static-typing, api-design]\n",
    ],
)
def test_remove_drops_the_settings_that_are_spelled_with_the_packs_name(cli, settings):
    CONFIG.write_text(f"packs: [go, python]\n{settings}")
    result = cli("remove", "python")
    assert ("dropped the variable python" in result.stdout, "warning" in result.stderr) == (True, False)
    text = CONFIG.read_text()
    assert "python" not in text
    assert all((word in text) == (word in settings) for word in ("kept", "api-design"))
    cli("emit")


def test_remove_drops_an_exclusion_that_only_the_pack_gave_a_meaning(cli):
    write_tree("p", {"a/SKILL.md": skill("a"), "b/SKILL.md": skill("b")})
    cli("add", "base", "./p", "--exclude", "a,api-design")
    assert "dropped the exclusion a\n" in cli("remove", "p").stdout
    assert yaml.safe_load(CONFIG.read_text())["exclude"] == ["api-design"]
    assert not Path(".claude/skills/b").exists()
