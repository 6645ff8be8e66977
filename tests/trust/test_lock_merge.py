"""Two branches change the lock, and git cannot merge it."""

from pathlib import Path

import pytest
import yaml

from tests.publish.repository import commit, git
from tests.sources.publishing import Repository, emitted, granting, saying, sealed, state
from tests.trees import write_tree

__all__ = ["sealed"]
LOCK = Path("skillgen.lock")


@pytest.fixture
def repos(sealed, tmp_path):
    """Three sources, whose entries lie side by side in the lock, and a project with a first commit."""
    found = [Repository(tmp_path / name) for name in "abc"]
    for name, repo in zip("abc", found, strict=True):
        repo.publish(granting("Read", name) | granting("Grep", f"{name}2") | granting("Glob", f"{name}3"))
    git("init", "-qb", "main")
    write_tree(".", {".gitignore": ".claude\n"})
    commit()
    return found


def on_branch(cli, name, *command):
    git("checkout", "-qb", name, "main")
    cli(*command, *([] if command[0] == "remove" else ["--yes"]))
    commit()


def merge(*packs, style="merge"):
    """Merges the branch `theirs` into this one, and settles `skillgen.yaml` as a person would."""
    git("-c", f"merge.conflictStyle={style}", "merge", "theirs", code=1)
    assert "<<<<<<<" in LOCK.read_text()
    write_tree(".", {"skillgen.yaml": yaml.safe_dump({"packs": list(packs)})})


def entries():
    return yaml.safe_load(LOCK.read_text())["sources"]


@pytest.mark.parametrize(
    ("has_base", "style", "is_staged"),
    [(False, "merge", False), (True, "merge", False), (True, "merge", True), (True, "diff3", True)],
)
def test_two_new_sources_keep_their_pins_and_powers(cli, repos, has_base, style, is_staged):
    a, b, c = repos
    if has_base:
        cli("add", c.url, "--yes")
        commit()
    on_branch(cli, "theirs", "add", b.url)
    expected = entries()
    on_branch(cli, "ours", "add", a.url)
    expected |= entries()
    merge(*expected, style=style)
    if is_staged:
        LOCK.write_bytes(LOCK.read_bytes().replace(b"\n", b"\r\n"))
        git("add", "--all")
    a.publish(saying("New.", "a"))
    b.publish(saying("New.", "b"))

    before = state()
    for command in ("emit", "check"):
        assert "--locked: it holds a merge conflict" in cli(command, "--locked", code=1).stderr
    assert "it holds a merge conflict" in cli("emit", "--dry-run").stderr
    assert state() == before

    assert "its two sides are now merged" in cli("emit").stderr
    assert entries() == expected
    assert not cli("check", "--locked").stderr


@pytest.mark.parametrize(("is_staged", "code"), [(False, 0), (True, 2)])
def test_picks_from_one_pin_add_up_while_git_has_both_sides(cli, repos, is_staged, code):
    a = repos[0]
    cli("add", a.url, "--skill", "a", "--yes")
    commit()
    on_branch(cli, "theirs", "add", a.url, "--skill", "a2")
    on_branch(cli, "ours", "add", a.url, "--skill", "a3")
    merge(a.url)
    if is_staged:
        git("add", "--all")
    assert ("a2: tool Grep\n    a3: tool Glob" in cli("emit", code=code).stderr) == is_staged
    cli("emit", "--yes")
    assert entries()[a.url]["powers"] == {"a": ["tool Read"], "a2": ["tool Grep"], "a3": ["tool Glob"]}


def test_a_pin_that_one_side_moved_is_named_and_gets_no_power_of_the_old_pin(cli, repos):
    a = repos[0]
    old = a.publish(saying("Old.", "plain"))
    cli("add", a.url, "--skill", "plain")
    commit()
    new = a.publish(saying("New.", "plain"))
    on_branch(cli, "theirs", "update")
    on_branch(cli, "ours", "add", a.url, "--skill", "a")
    merge({"source": a.url, "skills": ["plain", "a"]})
    assert "a: tool Read" in cli("emit", code=2).stderr
    assert f"is pinned at {new[:12]}, in place of {old[:12]}" in cli("emit", "--yes").stderr
    assert "New." in emitted("plain")


def test_a_power_accepted_for_another_ref_is_asked_again(cli, repos):
    a = repos[0]
    a.publish({}, "v1")
    a.publish({}, "v2")
    on_branch(cli, "theirs", "add", f"{a.url}@v2", "--skill", "a")
    on_branch(cli, "ours", "add", f"{a.url}@v1", "--skill", "a2")
    merge({"source": f"{a.url}@v2", "skills": ["a", "a2"]})
    assert "accepted:\n    a2: tool Grep\n  if" in cli("emit", code=2).stderr
    cli("emit", "--yes")
    assert list(entries()) == [f"{a.url}@v2"]


@pytest.fixture
def disputed(cli, repos):
    """Both sides moved the first two sources. Gives the pin that each side has for the first."""
    a, b, c = repos
    cli("add", a.url, b.url, c.url, "--yes")
    commit()
    pins = []
    for branch, tool in (("theirs", "Edit"), ("ours", "Write")):
        pins.append(a.publish(granting(tool, "a")))
        b.publish({})
        on_branch(cli, branch, "update")
    merge(a.url, b.url, c.url)
    return pins


@pytest.mark.parametrize(
    "command", ["emit --yes", "check", "list", "outdated", "add base", "remove c", "update a"]
)
def test_no_command_chooses_between_two_pins(cli, repos, disputed, command):
    before = state()
    said = cli(*command.split(), code=2).stderr
    assert f"pin {repos[1].url} differently" in said
    assert f"run `skillgen update {repos[0].url} {repos[1].url}`" in said
    assert state() == before


def test_update_ends_a_dispute_and_asks_for_what_only_one_side_accepted(cli, repos, disputed):
    a, b, c = repos
    theirs, ours = disputed
    unmoved = c.git("rev-parse", "HEAD")
    c.publish({})
    newest = a.publish(granting("Edit", "a"))
    assert "skillgen emit" not in cli("update", a.url, b.url, "--dry-run").stderr
    assert "accepted:\n    a: tool Edit\n  if" in cli("update", a.url, b.url, code=2).stderr
    done = cli("update", a.url, b.url, "--yes")
    assert f"is pinned at {newest[:12]}, in place of {ours[:12]} and {theirs[:12]}" in done.stderr
    assert "changed a (SKILL.md)" in done.stdout
    assert entries()[c.url]["commit"] == unmoved
    cli("emit", "--locked")


def test_a_dispute_about_a_source_that_has_gone_stops_nothing(cli, repos, disputed):
    write_tree(".", {"skillgen.yaml": yaml.safe_dump({"packs": [repos[2].url]})})
    cli("emit")
    assert list(entries()) == [repos[2].url]


def test_a_source_that_one_side_removed_keeps_its_pin_if_it_is_still_listed(cli, repos):
    a, b, c = repos
    cli("add", a.url, b.url, c.url, "--yes")
    commit()
    pinned = entries()
    on_branch(cli, "theirs", "remove", a.url)
    on_branch(cli, "ours", "remove", b.url)
    merge(b.url, c.url)
    b.publish({})
    cli("emit")
    assert entries() == {b.url: pinned[b.url], c.url: pinned[c.url]}
