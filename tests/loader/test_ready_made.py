"""Files that break other tools: each is kept, repaired with one warning, or refused by name."""

from pathlib import Path

import pytest

import skillgen
from tests.trees import frontmatter, read_tree, skill, write_tree

CLEAN = skill("a", "# A\n\nText.\n")
OUT = "out/a/SKILL.md"


@pytest.fixture
def emit(cli):
    def run(text, *flags, code=0, name="a/SKILL.md"):
        return cli("emit", "--pack", write_tree("p", {name: text}), "--out", "out", *flags, code=code)

    return run


def assert_one_warning(result):
    assert result.stderr.count("warning: p/a/") == result.stderr.count("warning:") == 1


@pytest.mark.parametrize("target", ["claude", "agents"])
@pytest.mark.parametrize(
    "text",
    [
        *(
            skill("a", description=d)
            for d in ["|\n  One\n  two", ">\n  One\n  two", ">-\n  One", "'It''s'", "One\n  two"]
        ),
        skill("a", description='"Say \\"hi\\""'),
        skill("a", description="Sorts lines # a comment"),
        skill("a", description="C# and F#"),
        skill("a", "Above\n\n---\n\nname: below\n---\n"),
        skill("a", "${{ secrets.X }} {{ x }} ${#list[@]} {% y"),
        skill("a", "No final newline"),
        skill("a", "\n\nBlank lines  \n\n\n"),
        skill("a", more="# note\nodd-key: 1\nmetadata:\n  a:\n    b: [1, {c: d}]\n"),
        skill("a", more="x: &shared [1]\ny: *shared\n"),
        skill("a", more="allowed-tools: Read Bash(git add:*)\n"),
        "---\ndescription: 日本語 \u2028 é\nname: 'a'\n---",
        "--- \n  name: a\n  description: Indented.\n--- \nx\n",
    ],
)
def test_a_file_that_needs_no_repair_comes_out_byte_for_byte(emit, text, target):
    assert emit(text, "--target", target).stderr == ""
    assert Path(OUT).read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\n", 3),
        CLEAN.replace("\n", "\r"),
        b"\n\n" + CLEAN.encode(),
        CLEAN.replace("name: a\n", ""),
        CLEAN.replace("name: a", "name: My Skill"),
        CLEAN.replace("name: a", "name: 日本語"),
        "\ufeff" + CLEAN.replace("name: a", "name:").replace("\n", "\r\n"),
    ],
)
def test_a_repair_gives_the_clean_file_and_one_warning(emit, text):
    assert_one_warning(emit(text))
    assert Path(OUT).read_text() == CLEAN


@pytest.mark.parametrize("name", ["skill.md", "SKILL.MD"])
def test_the_file_name_may_have_any_case(emit, name):
    assert_one_warning(emit(CLEAN, name=f"a/{name}"))
    assert read_tree("out") == {"a/SKILL.md": CLEAN.encode()}


@pytest.mark.parametrize(
    "typed",
    [
        "Use when: a PDF is given",
        "`ls` lists files",
        "Sorts #include lines",
        "#include sorter",
        "before --- after",
        '"Quoted" and more',
        "[TODO: fill in]",
        "*Bold* start",
        "@mention",
        "!important thing",
        "&more of it",
        "Ends with a colon:",
        "1.10",
        "no",
    ],
)
def test_a_description_is_the_text_that_was_typed(emit, typed):
    assert_one_warning(emit(skill("a", description=typed, more="version: 1.10 # kept\n")))
    assert frontmatter(OUT)["description"] == typed
    text = Path(OUT).read_text()
    assert (text.count("---"), "\nversion: 1.10 # kept\n" in text) == (2, True)


def test_wrapped_and_nested_prose_is_repaired_too(emit):
    more = "argument-hint: [a] [b]\nmetadata:\n  note: see: here\n"
    assert_one_warning(emit(skill("a", description="First\n  Use when: x\n  last", more=more)))
    expected = {
        "description": "First Use when: x last",
        "argument-hint": "[a] [b]",
        "metadata": {"note": "see: here"},
    }
    assert frontmatter(OUT) == {"name": "a", **expected}


@pytest.mark.parametrize(
    "head", ["", "---\n---\n", "---\nname: a\n---\n", "---\nname: a\ndescription:\n---\n"]
)
def test_a_missing_description_is_made_from_the_body(emit, head):
    assert_one_warning(emit(head + "# Title\n\nFirst\nwords.\n"))
    assert frontmatter(OUT) == {"name": "a", "description": "Title: First words."}
    assert Path(OUT).read_text().endswith("\n# Title\n\nFirst\nwords.\n")


def test_a_comment_above_the_frontmatter_does_not_hide_its_fields(emit):
    assert_one_warning(emit("<!-- (c) -->\n" + skill("a", more="disable-model-invocation: true\n")))
    assert frontmatter(OUT)["disable-model-invocation"] is True
    assert "<!-- (c) -->" in Path(OUT).read_text()


def test_a_valid_name_beats_the_folder(emit):
    assert emit(CLEAN, name="Other Folder/SKILL.md").stderr == ""
    assert read_tree("out") == {"a/SKILL.md": CLEAN.encode()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (skill("a", "café").encode("cp1252"), ":6: not UTF-8"),
        (CLEAN.encode("utf-16"), ":1: not UTF-8"),
        ("---\nname: a\n", ":1: the frontmatter is never closed"),
        ("---\n- a\n---\n", ":2: the frontmatter is not a mapping"),
        ("---\ndescription:\u00a0Does it.\n---\n", ":2: a no-break space"),
        (skill("a", more="name: b\n"), ':4: the key "name" is given twice'),
        (skill("a", description="x: y\n  z", more="k: 1\nk: 2\n"), ':6: the key "k" is given twice'),
        (skill("a", more="allowed-tools:Read\n"), ":4: not valid YAML"),
        (skill("a", more="allowed-tools: [Read, Grep\n"), ":4: not valid YAML"),
        (skill("a", more="metadata:\n\ta: b\n"), "not tabs"),
        (skill("a", more="allowed-tools: {a: b}\n"), ':4: "allowed-tools" must be'),
        (skill("con"), "Windows cannot hold"),
    ],
)
def test_what_cannot_be_repaired_is_refused_by_file_and_line(emit, text, message):
    stderr = emit(text, code=2).stderr
    assert (stderr.startswith("p/a/SKILL.md:"), message in stderr, "\n  " in stderr) == (True, True, True), (
        stderr
    )
    assert not Path("out").exists()


def test_a_skill_that_no_id_can_be_made_for_is_refused(emit):
    assert "none can be made" in emit(skill("日本語"), name="日本語/SKILL.md", code=2).stderr


def test_a_long_description_is_never_cut(emit):
    text = skill("a", description="x" * 1025)
    assert "overlay" in emit(text, "--target", "agents", code=2).stderr
    assert_one_warning(emit(text))
    assert Path(OUT).read_text() == text


def test_a_block_whose_words_just_fit_is_respelled_to_fit(emit):
    emit(skill("a", description="|\n  " + "x" * 1024), "--target", "agents")
    assert frontmatter(OUT)["description"] == "x" * 1024


@pytest.mark.parametrize(
    "typed",
    [
        "Read, Bash(gh pr view:*), Bash(a, b)",
        "Read Bash(gh pr view:*) Bash(a, b)",
        '[Read, "Bash(gh pr view:*)", "Bash(a, b)"]',
        "[Read, Bash(gh pr view:*), Bash(a, b)]",
        "\n  - Read\n  - Bash(gh pr view:*)\n  - Bash(a, b)",
    ],
)
def test_every_spelling_of_tools_gives_the_same_list(emit, typed):
    kept = "argument-hint: [file]\nversion: 1.10\nupdated: 2026-01-05\nflag: no\n"
    emit(skill("a", more=f"allowed-tools: {typed}\n{kept}"), "--target", "agents")
    assert skillgen.resolve(packs=["p"])[0].allowed_tools == ("Read", "Bash(gh pr view:*)", "Bash(a, b)")
    assert Path(OUT).read_text() == skill(
        "a", more=f"allowed-tools: Read Bash(gh pr view:*) Bash(a, b)\n{kept}"
    )


def test_a_merge_key_cannot_hide_a_grant(here):
    write_tree("p", {"a/SKILL.md": skill("a", more="<<: {allowed-tools: Bash}\n")})
    assert skillgen.resolve(packs=["p"])[0].allowed_tools == ("Bash",)


def test_all_faults_are_reported_at_once(cli):
    write_tree("p", {"a/SKILL.md": "---\n", "b/SKILL.md": b"\xff", "c/SKILL.md": skill("c")})
    stderr = cli("emit", "--pack", "p", "--var", "x=1", "--target", "claud", code=2).stderr
    assert all(part in stderr for part in ["p/a/SKILL.md:1", "p/b/SKILL.md:1", '"x"', '"claud"'])
    assert not Path(".claude").exists()


def test_rules_below_a_title_are_not_frontmatter(emit):
    emit(body := "# A\n\n---\n\nNote: read this first.\n\n---\n\nBody\n")
    assert Path(OUT).read_text().endswith(body)
