"""A path into a skill works for each target, at each scope."""

import subprocess
from pathlib import Path

import pytest

import skillgen
from tests.trees import frontmatter, read_tree, skill, write_tree

DIR, ROOT = "${CLAUDE_SKILL_DIR}", "${CLAUDE_PLUGIN_ROOT}"
SOURCE = {
    "kit/skills/cloud/a/bin/go.sh": "echo went",
    "kit/skills/cloud/a/bin/too.sh": "echo went",
    "kit/skills/b/SKILL.md": skill("b"),
    "kit/skills/b/run.sh": "echo ran",
    "src/main.py": "",
}
SPELLINGS = [
    "kit/skills/cloud/a/bin/go.sh",
    "./kit/skills/cloud/a/bin/go.sh",
    "skills/cloud/a/bin/go.sh",
    ".claude/skills/a/bin/too.sh",
    "~/.claude/skills/a/bin/go.sh",
    '"$HOME/.claude/skills/a/bin/go.sh"',
    '"${HOME}/.claude/skills/a/bin/go.sh"',
    f'"{DIR}/bin/go.sh"',
    f'"{DIR}"/bin/go.sh',
    "$CLAUDE_SKILL_DIR/bin/go.sh",
    f'"{ROOT}"/skills/cloud/a/bin/go.sh',
    "skills/b/run.sh",
    "~/.claude/skills/b/run.sh",
    f"{DIR}/../../b/run.sh",
    f"{ROOT}/skills/b/run.sh",
]


def source(body, more="", **files):
    page = skill("a", body, more=more)
    return write_tree("p", {**SOURCE, "kit/skills/cloud/a/SKILL.md": page, **files}).resolve()


def body(target, name="a/SKILL.md", pack="p"):
    return skillgen.render_tree(packs=pack, targets=target)[name].read().decode().split("---\n\n")[-1]


@pytest.mark.parametrize("scope", [[], ["--global"]])
@pytest.mark.parametrize(("target", "folder"), [("claude", ".claude"), ("codex", ".agents")])
def test_every_spelling_runs_in_a_shell(cli, here, monkeypatch, scope, target, folder):
    monkeypatch.setenv("HOME", str(write_tree("home", {".keep": ""}).resolve()))
    script = "".join(f"sh {it}\n" for it in SPELLINGS[:-2])
    pack = source(
        script + f"sh {SPELLINGS[-2]}\nsh {SPELLINGS[-1]}\n", **{"kit/skills/cloud/a/more.md": script}
    )
    monkeypatch.chdir(write_tree("app", {".keep": ""}))
    cli("emit", "--pack", str(pack), "--target", target, *scope)
    arrived = (Path.home() if scope else Path.cwd()) / folder / "skills/a"
    page = (arrived / "SKILL.md").read_text().split("---\n\n")[-1]
    page = page.replace(DIR, str(arrived)) if target == "claude" else page
    said = [
        subprocess.check_output(["sh", "-ec", it], text=True)
        for it in (page, (arrived / "more.md").read_text())
    ]
    assert [it.split() for it in said] == [["went"] * 11 + ["ran"] * 4, ["went"] * 11 + ["ran"] * 2]


@pytest.mark.parametrize(
    "text",
    [
        "sh bin/go.sh ./bin/go.sh ../b/run.sh",
        "python src/main.py",
        "sh .claude/skills/a/missing.sh skills/cloud/a/missing.sh .claude/skills/c/run.sh",
        "git clone URL ~/.claude/skills/a; rm -r .claude/skills/a/",
        "https://example.com/kit/skills/b/run.sh, HEAD:kit/skills/b/run.sh and x/kit/skills/b/run.sh",
        "[`kit/skills/b/run.sh`](https://example.com) @kit/skills/b/run.sh",
        "It is at ~/.claude/skills/a/bin/go.sh or .github/skills/a/bin/go.sh",
        "1. `.claude/skills/b/run.sh` (project)\n2. `~/.claude/skills/b/run.sh` (personal)",
        "If the project has its own `.claude/skills/a/bin/go.sh`, use that.",
        "Add it to the crontab:\n```\n*/5 9 * * 1-5  sh ~/.claude/skills/b/run.sh\n```",
        "```ts\nimport { x } from '../a';\nimport '../../../../src/main.py';\n```",
        "Write the new skill to skills/b/SKILL.md",
        f"Take `{ROOT}` as the root if `ls {ROOT}/skills/b/run.sh` finds a file.",
        "Add it to CI:\n```yaml\n- run: ~/.claude/skills/b/run.sh\n- run: sh skills/b/run.sh\n```",
        "Start the page with:\n```markdown\nSee [it](../../../../src/main.py) and skills/b/run.sh\n```",
        f"Only one agent knows `{DIR}`, as in `{DIR}/your-script.sh`.",
        'As kit/skills/b/run.sh:3 says:\n```json\n["kit/skills/b/run.sh"]\n```',
        "```text\nFound skills/b/run.sh\n```\nThis is skills/cloud/a/SKILL.md, and [a route](/src).",
        "Copy it to ~/.claude/skills/a/SKILL.md, unless there is a ~/.claude/skills/b/SKILL.md",
        "Try `sh .skillgen/skills/a/bin/go.sh`",
        "It lives at `~/.claude/skills/b/run.sh` (absolute), or `skills/b/run.sh` in our repository.",
        "```sh\n# Runs skills/b/run.sh\ngit add skills/b/run.sh\nssh box sh ~/.claude/skills/b/run.sh\n```",
        "```sh\nalias b='sh ~/.claude/skills/b/run.sh'\necho \"Now run sh skills/b/run.sh\"\n```",
        "```sh\ncat > job.sh <<'END'\nsh skills/b/run.sh\nEND\n```",
        '```sh\ngrep -l "skills/b/run.sh" *.log\n```',
        "```sh\ncp mine.sh ~/.claude/skills/b/run.sh\n```",
        "```\nskills/b/run.sh\n| skills/b/run.sh |\nWrote skills/b/run.sh\n```",
        "For one agent, `sh ~/.claude/skills/b/run.sh`. For another, `sh ~/.cursor/skills/b/run.sh`.",
        "```sh\ncd build\nsh skills/b/run.sh\nsh .claude/skills/b/run.sh\n```",
        f'```json\n{{"command": "{ROOT}/skills/b/run.sh {DIR}/bin/go.sh"}}\n```',
    ],
)
def test_what_works_or_leads_to_no_skills_file_keeps_its_bytes(here, text):
    unread, command = ["README.md", "CHANGELOG.md", "evals/expected.md"], "sh .claude/skills/a/bin/go.sh"
    source(text, **{f"kit/skills/cloud/a/{name}": command for name in unread})
    assert body("claude") == body("codex") == text
    assert {body("codex", f"a/{name}") for name in unread} == {command}


@pytest.mark.parametrize(
    ("typed", "target", "spelled"),
    [
        ("sh ./.claude/skills/a/bin/go.sh", "claude", "sh ./.claude/skills/a/bin/go.sh"),
        ("cd skills/cloud/a && ls", "claude", f"cd {DIR} && ls"),
        ('sh "${CODEX_HOME:-$HOME/.codex}/skills/a/bin/go.sh"', "claude", f'sh "{DIR}/bin/go.sh"'),
        ("Read `.claude/skills/b/run.sh`", "codex", "Read `.agents/skills/b/run.sh`"),
        ("sh ~/.other/skills/b/run.sh", "codex", "sh .agents/skills/b/run.sh"),
        ("Run `skills/b/run.sh`", "codex", "Run `.agents/skills/b/run.sh`"),
        ("Try `skills/b/run.sh --all`", "codex", "Try `.agents/skills/b/run.sh --all`"),
        ("`A=~/.claude/skills/a`", "codex", "`A=$PWD/.agents/skills/a`"),
        (f"ln -sf {DIR}/bin/go.sh ~/bin", "codex", "ln -sf $PWD/.agents/skills/a/bin/go.sh ~/bin"),
        (f'`A="{ROOT[:-1]}:-~/.claude/skills/a}}"`', "codex", f'`A="{ROOT[:-1]}:-$PWD/.agents/skills/a}}"`'),
        ("`sh skills/cloud/a/bin/<name>.sh`", "codex", "`sh .agents/skills/a/bin/<name>.sh`"),
        (f"{DIR}/bin/go.sh > {DIR}/log", "kiro", ".kiro/skills/a/bin/go.sh > .kiro/skills/a/log"),
        (f"[go]({DIR}/bin/go.sh)", "codex", "[go](bin/go.sh)"),
        (f"sh {DIR}/bin/go.sh", "claude,opencode", "sh .claude/skills/a/bin/go.sh"),
        (f"`sh {DIR}/bin/go.sh skills/b/run.sh`", "strict", "`sh bin/go.sh ../b/run.sh`"),
    ],
)
def test_each_target_gets_its_own_spelling(here, typed, target, spelled):
    source(typed)
    assert body(target) == spelled


@pytest.mark.parametrize(
    "script",
    [
        "~/.claude/skills/b/run.sh",
        'echo "it\'s" | A=1 timeout 9 sh \\\n  "skills/b/run.sh" | tail -1',
        'said="$(sh skills/b/run.sh)"; echo $said',
        "if [ -f skills/b/run.sh ]; then sh skills/b/run.sh; fi",
        "cat >/dev/null <<END\nx\nEND\nsh skills/b/run.sh",
        "(cd /) # cd elsewhere\nsh skills/b/run.sh",
        "cd / && sh ~/.claude/skills/b/run.sh",
        f"cd {DIR}/bin\nsh {ROOT}/skills/b/run.sh",
        'B=skills/b/run.sh\ncd /\nsh "$B"',
    ],
)
def test_a_shell_block_runs_from_the_project(cli, script):
    source(f"```sh\n{script}\n```")
    cli("emit", "--pack", "p", "--target", "codex")
    Path(".agents/skills/b/run.sh").chmod(0o755)
    arrived = Path(".agents/skills/a/SKILL.md").read_text().split("```")[1].removeprefix("sh")
    assert subprocess.check_output(["sh", "-ec", arrived], text=True) == "ran\n"


def test_a_path_that_starts_with_a_skills_name_is_rewritten_only_in_a_command(here):
    rest = "\nWrote: a/x.md, so `cd a/`"
    write_tree("p", {"a/SKILL.md": skill("a", f"python3.11 a/go.sh{rest}"), "a/go.sh": "", "a/x.md": ""})
    assert body("codex") == f"python3.11 .agents/skills/a/go.sh{rest}"


def test_a_grant_still_matches_its_command(cli):
    source("sh skills/cloud/a/bin/go.sh", more="allowed-tools: Bash(sh skills/cloud/a/bin/go.sh:*)\n")
    cli("emit", "--pack", "p")
    assert frontmatter(Path(".claude/skills/a/SKILL.md"))["allowed-tools"] == f"Bash(sh {DIR}/bin/go.sh:*)"


def test_a_path_follows_a_renamed_sibling_and_names_one_that_was_not_taken(cli):
    source("sh ~/.claude/skills/b/run.sh")
    Path("skillgen.yaml").write_text("packs: [{source: ./p, skills: [a]}]")
    assert "skillgen add ./p --skill b" in cli("emit").stderr
    Path("skillgen.yaml").write_text("packs: [{source: ./p, rename: {b: c}}]")
    cli("emit")
    assert Path(".claude/skills/a/SKILL.md").read_text().endswith(f"sh {DIR}/../c/run.sh")


def test_the_projects_own_skills_and_typed_templates_follow_the_rule_and_a_verbatim_pack_does_not(cli):
    files = {"skills/a/go.sh": "", "skills/a/SKILL.md.jinja": skill("a", f"sh {DIR}/go.sh\n")}
    write_tree(".skillgen", files)
    write_tree("p", {"pack.yaml": "name: p\nlayout: verbatim\n", **files})
    cli("emit", "--target", "codex")
    assert "sh .agents/skills/a/go.sh" in Path(".agents/skills/a/SKILL.md").read_text()
    Path(".skillgen").rename("gone")
    assert body("codex") == f"sh {DIR}/go.sh\n"


def test_a_path_from_the_root_of_the_project_itself_works_already(cli):
    files = {"skills/a/SKILL.md": skill("a", "sh skills/a/go.sh"), "skills/a/go.sh": ""}
    write_tree(".", {"skillgen.yaml": "packs: [.]", **files})
    cli("emit")
    assert Path(".claude/skills/a/SKILL.md").read_text() == files["skills/a/SKILL.md"]


def test_in_a_plugin_a_path_that_is_right_keeps_its_bytes(cli):
    right = f"sh {ROOT}/skills/a/go.sh {ROOT}/skills/b/SKILL.md {DIR}/go.sh {ROOT}/tools/x.sh\n"
    hook = f"hooks:\n  Stop: {ROOT}/lib/y.sh\n"
    files = {
        "pack.yaml": "name: demo\nversion: 1.0.0\ndescription: Demo.\nplugin: {files: [tools]}\n",
        "skills/a/SKILL.md": skill("a", right + "sh .claude/skills/a/go.sh\n", more=hook),
        "skills/b/SKILL.md.jinja": skill("b", "ls {{ skill.folder }}\n"),
    }
    write_tree("p", files | dict.fromkeys(["skills/a/go.sh", "tools/x.sh", "lib/y.sh"], "true\n"))
    cli("bundle", "p", "--format", "plugin", "--out", "out")
    built = read_tree("out/skills")
    assert built["a/SKILL.md"].decode().endswith(f"{right}sh {DIR}/go.sh\n")
    assert f"Stop: {ROOT}/skills/a/_source/lib/y.sh" in built["a/SKILL.md"].decode()
    assert f"ls {ROOT}/skills/b\n" in built["b/SKILL.md"].decode()


@pytest.mark.parametrize("templates", [False, True])
def test_an_imported_skill_gives_each_agent_what_its_source_does(here, templates):
    text = "".join(f"sh {it}\n" for it in SPELLINGS)
    source(text, **{"kit/skills/cloud/a/more.md": "sh skills/cloud/a/bin/go.sh skills/b/run.sh\n"})
    skillgen.import_skills("p", "pack", templates=templates)
    for target in ("claude", "codex"):
        for name in ("a/SKILL.md", "a/more.md"):
            assert body(target, name, "pack") == body(target, name)
