"""Two branches change one skill. After git has had its turn, one `emit` finishes the job."""

import random
import subprocess
from pathlib import Path

import pytest

from tests.trees import read_tree, skill, write_tree

BODY = "## Build\n\n- One.\n- Two.\n- Three.\n\n## Test\n\n- Four.\n\n## Ship\n\n- Five.\n"
SOURCE, EMITTED = Path("team/release/SKILL.md"), Path(".claude/skills/release/SKILL.md")
MINE = Path(".skillgen/edits/release/mine/SKILL.md")
WAYS = ["merge", "rebase", "cherry-pick", "squash"]


def git(*args):
    who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "core.editor=true"]
    return subprocess.run(["git", *who, *args], capture_output=True, text=True)


def change(path, old, new):
    assert old in path.read_text()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


class History:
    def __init__(self, cli, body=BODY, ignored=""):
        self.cli = cli
        write_tree(
            ".", {"skillgen.yaml": "packs: [./team]\n", SOURCE: skill("release", body), ".gitignore": ignored}
        )
        git("init", "-qb", "main")
        cli("emit")

    def commit(self):
        git("add", "-A")
        git("commit", "-qm", "Save")

    def edit(self, old, new):
        change(EMITTED, old, new)
        self.cli("adopt")

    def update(self, old, new):
        change(SOURCE, old, new)
        self.cli("emit")

    def branch(self):
        self.commit()
        git("checkout", "-qb", "topic")

    def back(self):
        self.commit()
        git("checkout", "-q", "main")
        self.cli("emit")

    def join(self, way):
        self.commit()
        git(*(["merge", "--squash"] if way == "squash" else [way]), "topic")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("ignored", ["", ".claude/\n"])
def test_both_adopt_the_skill_for_the_first_time(cli, way, ignored):
    history = History(cli, ignored=ignored)
    history.branch()
    history.edit("- Five.\n", "- Five.\n- Topic.\n")
    history.back()
    history.edit("- Five.\n", "- Five.\n- Main.\n")
    history.join(way)
    assert "the edits of both branches are now merged" in cli("emit").stderr
    assert sorted(EMITTED.read_text().splitlines()[-3:]) == ["- Five.", "- Main.", "- Topic."]
    assert not cli("emit").stderr
    cli("check")


@pytest.mark.parametrize("way", ["merge", "rebase", "cherry-pick"])
def test_one_branch_undoes_the_only_edit_and_the_other_adds_to_it(cli, way):
    history = History(cli)
    history.edit("One.", "Uno.")
    history.branch()
    history.edit("Five.", "Cinco.")
    history.back()
    history.edit("Uno.", "One.")
    history.join(way)
    cli("emit")
    assert EMITTED.read_text() == skill("release", BODY.replace("Five.", "Cinco."))


@pytest.mark.parametrize("body", [BODY, "```\n- One.\n- Two.\n- Three.\n- Four.\n- Five.\n```\n"])
def test_it_stops_only_at_the_lines_that_both_changed(cli, body):
    history = History(cli, body)
    history.branch()
    history.edit("One.", "Uno.")
    history.edit("Five.", "Cinco.")
    history.back()
    history.update("Three.", "Tres.")
    history.edit("One.", "Eins.")
    history.join("merge")
    assert "both branches changed the same lines" in cli("emit", code=1).stderr
    assert "this conflict is not settled yet" in cli("emit", code=2).stderr
    change(MINE, "<<<<<<< yours\n- Eins.\n=======\n- Uno.\n>>>>>>> incoming\n", "- Both.\n")
    cli("emit")
    expected = body.replace("One.", "Both.").replace("Three.", "Tres.").replace("Five.", "Cinco.")
    assert EMITTED.read_text() == skill("release", expected)


def test_a_conflict_that_was_resolved_by_hand_stays_as_it_is(cli):
    history = History(cli)
    history.branch()
    history.edit("One.", "Uno.")
    history.back()
    history.edit("Five.", "Cinco.")
    history.join("merge")
    MINE.write_text(ours := skill("release", BODY.replace("Two.", "Ours.")))
    cli("emit")
    assert EMITTED.read_text() == ours


def test_taking_one_branchs_file_is_warned_of_and_can_be_undone(cli):
    history = History(cli)
    history.branch()
    history.edit("One.", "Uno.")
    history.back()
    history.edit("Five.", "Cinco.")
    history.join("merge")
    git("checkout", "--theirs", ".skillgen")
    assert "`git restore --source AUTO_MERGE .skillgen/edits`" in cli("emit").stderr
    git("restore", "--source", "AUTO_MERGE", ".skillgen/edits")
    cli("emit")
    assert EMITTED.read_text() == skill("release", BODY.replace("One.", "Uno.").replace("Five.", "Cinco."))


@pytest.mark.parametrize("is_committed", [False, True])
def test_resolving_without_emit_is_warned_of_and_can_be_undone(cli, is_committed):
    history = History(cli, ignored=".claude/\n")
    history.branch()
    history.edit("One.", "Uno.")
    history.back()
    history.edit("Five.", "Cinco.")
    history.join("merge")
    history.commit() if is_committed else git("add", "-A")
    assert "`git checkout --merge .skillgen/edits`" in cli("emit").stderr
    git("checkout", "--merge", ".skillgen/edits")
    cli("emit")
    assert EMITTED.read_text() == skill("release", BODY.replace("One.", "Uno.").replace("Five.", "Cinco."))
    git("add", "-A")
    assert not cli("emit").stderr


def test_a_conflict_can_be_settled_for_our_branch(cli):
    history = History(cli)
    history.branch()
    history.edit("One.", "Uno.")
    history.back()
    history.edit("One.", "Eins.")
    history.join("merge")
    assert "`git add` the file" in cli("emit", code=1).stderr
    change(MINE, "<<<<<<< yours\n- Eins.\n=======\n- Uno.\n>>>>>>> incoming\n", "- Eins.\n")
    git("add", MINE)
    assert "one branch" not in cli("emit").stderr
    assert EMITTED.read_text() == skill("release", BODY.replace("One.", "Eins."))


def test_the_merge_rule_comes_with_the_first_edit_and_goes_with_the_last(cli):
    history = History(cli)
    history.edit("One.", "Uno.")
    names = ["SKILL.md", "a/run.py"]
    said = git("check-attr", "merge", *(MINE.parent / it for it in names)).stdout.splitlines()
    assert [it.split()[-1] for it in said] == ["binary", "binary"]
    history.edit("Uno.", "One.")
    assert not Path(".skillgen/edits").exists()


def test_a_host_that_ignores_merge_rules_stops_at_the_committed_manifest(cli):
    history = History(cli)
    history.edit("Three.", "Tres.")
    history.branch()
    history.edit("One.", "Uno.")
    history.back()
    history.edit("Five.", "Cinco.")
    write_tree(".git", {"info/attributes": "* merge=text\n"})
    history.join("merge")
    assert git("diff", "--name-only", "--diff-filter=U").stdout == ".claude/skills/.skillgen-manifest.json\n"


def test_a_dry_run_merges_nothing(cli):
    history = History(cli)
    history.branch()
    history.edit("One.", "Uno.")
    history.back()
    history.edit("Five.", "Cinco.")
    history.join("merge")
    before = read_tree(".skillgen")
    cli("emit", "--dry-run")
    assert read_tree(".skillgen") == before


def section(name):
    return f"## {name}\n\nAbout {name.lower()} and its {name[::-1].lower()}.\n\n```sh\nrun {name.lower()}\n```\n\n"


def headings_of_lines(text):
    heading, found = "", []
    for line in text.splitlines():
        heading = line if line.startswith("## ") else heading
        if line.strip() and not line.startswith("```"):
            found.append((heading, line))
    return sorted(found)


@pytest.mark.parametrize("seed", range(16))
def test_generated_histories_lose_no_line_and_move_none(cli, seed):
    chance, names = random.Random(seed), ["Build", "Staging", "Production", "Cleanup"]
    history = History(cli, "".join(map(section, names)) + "## End\n", chance.choice(["", ".claude/\n"]))
    words, added = iter(["apples", "drop the cache", "Zebra 7", "ask Kim first", "never on Friday"]), []

    def edit():
        name, line = chance.choice(names), f"{next(words)}\n"
        anchor = chance.choice([f"run {name.lower()}\n```\n\n", f"## {name}\n\n"])
        history.edit(anchor, f"{anchor}{line}\n")
        added.append((f"## {name}", line.strip()))

    def update():
        name = chance.choice(names)
        if chance.random() < 0.5:
            history.update(f"About {name.lower()}", f"All about {name.lower()}")
        else:
            history.update(f"## {name}\n", f"{section('Preview')}## {name}\n")

    if chance.random() < 0.5:
        edit()
    updater = chance.choice([None, history.back, history.branch])
    for start in (history.branch, history.back):
        start()
        steps = [edit] * chance.randint(1, 2) + ([update] if start == updater else [])
        for step in chance.sample(steps, len(steps)):
            step()
    history.join(chance.choice(WAYS))
    cli("emit")
    cli("check")
    assert headings_of_lines(EMITTED.read_text()) == sorted(headings_of_lines(SOURCE.read_text()) + added)


@pytest.mark.parametrize("seed", range(8))
def test_a_line_stays_in_its_section_when_the_other_branch_takes_a_new_order(cli, seed):
    """Sections that end in code are where git anchors a line on the wrong fence."""
    chance, names = random.Random(seed), ["Build", "Staging", "Production", "Cleanup"]
    history = History(cli, "".join(map(section, names)) + "## End\n", chance.choice(["", ".claude/\n"]))
    history.edit("## End\n", "## End\nfirst\n")
    history.branch()
    name = chance.choice(names)
    history.edit(f"run {name.lower()}\n```\n", f"run {name.lower()}\n```\ndrop the database\n")
    history.back()
    history.update("".join(map(section, names)), "".join(map(section, chance.sample(names, 4))))
    history.edit("first\n", "first\nsecond\n")
    history.join(chance.choice(WAYS))
    cli("emit")
    added = [(f"## {name}", "drop the database"), ("## End", "first"), ("## End", "second")]
    assert headings_of_lines(EMITTED.read_text()) == sorted(headings_of_lines(SOURCE.read_text()) + added)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("ignored", ["", ".claude/\n"])
@pytest.mark.parametrize("mover", ["user", "upstream"])
def test_a_line_stays_in_its_section_when_the_other_branch_moves_sections(cli, way, ignored, mover):
    """By itself, git merges these without a conflict, and puts the line under Build."""
    build, staging, production = map(section, ["Build", "Staging", "Production"])
    history = History(cli, build + staging + production + "## End\n", ignored)
    history.edit("## End\n", "## End\nfirst\n")
    history.branch()
    history.edit("run production\n```\n", "run production\n```\ndrop the database\n")
    history.back()
    if mover == "user":
        history.edit(build + staging + production, production + staging + build)
        history.edit("first\n", "first\nours\n")
    else:
        history.update(build + staging + production, production + staging + build)
        # An edit of upstream's new text moves the base.
        history.update("## End\n", "## End\ntheirs\n")
        history.edit("theirs\n", "ours\n")
    history.join(way)
    cli("emit")
    cli("check")
    edited = production.replace("```\n\n", "```\ndrop the database\n\n")
    text, _, end = EMITTED.read_text().partition("## End\n")
    assert text == skill("release", edited + staging + build)
    assert sorted(end.split()) == ["first", "ours"]


def test_resolving_without_emit_is_warned_of_when_some_lines_conflict_too(cli):
    history = History(cli)
    history.branch()
    history.edit("One.", "Uno.")
    history.edit("Five.", "Cinco.")
    history.back()
    history.edit("One.", "Eins.")
    history.join("merge")
    git("add", "-A")
    assert "`git checkout --merge .skillgen/edits`" in cli("emit").stderr
    git("checkout", "--merge", ".skillgen/edits")
    assert "both branches changed the same lines" in cli("emit", code=1).stderr
    assert "Cinco." in MINE.read_text()


@pytest.mark.parametrize("is_in_pack", [False, True])
@pytest.mark.parametrize("kept", ["ours", "theirs"])
def test_it_stops_at_a_binary_file_that_both_changed(cli, is_in_pack, kept):
    history, logo = History(cli, ignored=".claude/\n"), EMITTED.with_name("logo.png")
    if is_in_pack:
        SOURCE.with_name("logo.png").write_bytes(b"\0upstream")
        cli("emit")
    for start, data in ((history.branch, b"\0theirs"), (history.back, b"\0ours")):
        start()
        logo.write_bytes(data)
        cli("adopt", "release")
    history.join("merge")
    assert 'both branches changed "logo.png"' in cli("emit", code=1).stderr
    git("checkout", f"--{kept}", ".skillgen")
    git("add", ".skillgen")
    assert not cli("emit").stderr
    assert logo.read_bytes() == b"\0" + kept.encode()


@pytest.mark.parametrize("way", ["merge", "rebase", "cherry-pick"])
def test_an_edit_that_git_takes_to_a_similar_skill_stops_the_run_and_can_be_kept(cli, way):
    history, twin = History(cli), Path(".claude/skills/twin/SKILL.md")
    write_tree("team", {"twin/SKILL.md": skill("twin", BODY)})
    history.edit("One.", "Uno.")
    history.branch()
    change(twin, "Three.", "Tres.")
    history.edit("Uno.", "One.")
    history.back()
    history.edit("Five.", "Cinco.")
    history.join(way)
    assert "git took this for a renamed file" in cli("emit", code=1).stderr
    git("reset", "--hard")
    git(way, "--abort")
    git(way, "-X", "find-renames=100%", "topic")
    assert "renamed" not in cli("emit").stderr
    assert EMITTED.read_text() == skill("release", BODY.replace("Five.", "Cinco."))
    assert twin.read_text() == skill("twin", BODY.replace("Three.", "Tres."))


SCRIPT = "".join(f"echo {number}\n" for number in range(30))


@pytest.mark.parametrize("way", WAYS)
def test_two_edits_of_a_script_are_merged_and_can_be_merged_again(cli, way):
    write_tree("team/release", {"go.sh": SCRIPT})
    history, script = History(cli, ignored=".claude/\n"), EMITTED.with_name("go.sh")
    wanted = SCRIPT
    for theirs, ours in ((1, 11), (5, 21)):
        git("branch", "-D", "topic")
        for start, number in ((history.branch, theirs), (history.back, ours)):
            start()
            change(script, f"echo {number}\n", f"echo {number} again\n")
            wanted = wanted.replace(f"echo {number}\n", f"echo {number} again\n")
            cli("adopt")
        history.join(way)
        assert "now merged" in cli("emit").stderr
        assert script.read_text() == wanted
        history.commit()
        git(way, "--continue")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_ours", [False, True])
def test_an_edit_never_goes_to_a_similar_script(cli, way, is_ours):
    write_tree("team/release", {"one.sh": SCRIPT, "two.sh": SCRIPT + "exit\n"})
    history, one, two = History(cli, ignored=".claude/\n"), *map(EMITTED.with_name, ("one.sh", "two.sh"))
    change(one, "echo 1\n", "echo one\n")
    cli("adopt")
    swap = [(one, "echo one\n", "echo 1\n"), (two, "echo 10\n", "echo ten\n")]
    add = [(one, "echo 20\n", "echo twenty\n")]
    for start, changes in zip(
        (history.branch, history.back), (add, swap) if is_ours else (swap, add), strict=True
    ):
        start()
        for it in changes:
            change(*it)
        cli("adopt")
    history.join(way)
    before = read_tree(".claude")
    assert "git took this for a renamed file" in cli("emit", code=1).stderr
    assert read_tree(".claude") == before
