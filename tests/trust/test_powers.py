import json

import pytest

from skillgen import File, SkillTemplate
from skillgen.trust.powers import find_powers, powers_in_files, powers_of
from tests.trees import skill

GRANTING = skill("x", "!`id`\n", more="allowed-tools: Bash\n")


def tree(files):
    return {path: File(text.encode() if isinstance(text, str) else text) for path, text in files.items()}


def powers(body="", files=(), **fields):
    return list(powers_of(SkillTemplate(id="a", content=body, resources=tree(dict(files)), fields=fields)))


def test_powers_are_whole_printable_lines_and_prose_is_none():
    body = "Use `!` or `#REF!`, `x`. !`one\n\x1b[2Ktwo`"
    assert powers(body, {"LICENSE": "MIT", "a.md": "!`no`"}) == ["command one\\n\\x1b[2Ktwo"]


def test_a_decoy_cannot_swallow_the_next_command():
    assert "command real" in powers("```! decoy ```!\nreal\n```")


def test_each_power_of_an_emitted_skill_has_its_file_and_line():
    files = {
        "SKILL.md": skill("a", "One.\n```!\nid\n```\n@~/x\n", more="allowed-tools: Read\n"),
        "b/SKILL.md": GRANTING,
    }
    for power in (found := powers_in_files(tree(files))):
        line = files[power.path].split("\n")[power.line - 1]
        assert line.startswith(
            {"tool": "allowed-tools", "attachment": "@", "command": ("```!", "!`")}[power.kind]
        )
    assert len(found) == 5


@pytest.mark.parametrize(
    ("field", "value", "line"),
    [
        ("permissions", {"allow": ["Exec(git)"]}, 'grant permissions: {"allow": ["Exec(git)"]}'),
        ("permissionMode", "acceptEdits", 'grant permissionMode: "acceptEdits"'),
        ("mcpServers", {"a": {"command": "b"}}, 'server mcpServers: {"a": {"command": "b"}}'),
        ("allowed_tools", ["Bash"], "tool Bash"),
        ("<<", {"hooks": "x"}, "unclear frontmatter"),
    ],
)
def test_other_agents_fields_count(field, value, line):
    assert powers(**{field: value}) == [line]


@pytest.mark.parametrize(
    "path",
    ["deep/er/SKILL.md", "b/skill.MD", ".claude/commands/b.md", "commands/b/c.md", "b/.claude/agents/c.md"],
)
def test_nested_skills_commands_and_agents_count(path):
    assert powers(files={path: GRANTING}) == [f"command id (in {path})", f"tool Bash (in {path})"]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_nested_page_counts_however_it_was_saved(start, ending):
    saved = start + GRANTING.replace("\n", ending).encode() + b"\xff"
    assert powers(files={"b/SKILL.md": saved}) == powers(files={"b/SKILL.md": GRANTING})


def test_a_nested_page_with_broken_yaml_and_no_power_asks_nothing():
    assert not powers(
        files={
            "agents/b.md": "---\ndescription: [React hooks and MCP servers. a: b\nContext: c\\nd\n---\nHi."
        }
    )


@pytest.mark.parametrize(
    "text",
    [
        "---\xa0\nallowed-tools: Bash\n---\n",
        "---\nallowed-tools: Bash\n--- x\n",
        "---\nallowed-tools: Bash---x\n---\n",
        "---\nx: a: b\nallowed-tools: Read # Bash\n---\n",
        '---\n"\\x68ooks": {a: b}\nx: [\n---\n',
    ],
)
def test_a_nested_page_in_which_an_agent_may_find_more_is_unclear(text):
    assert "unclear frontmatter (in b/SKILL.md)" in powers(files={"b/SKILL.md": text})


def test_a_manifest_makes_the_files_that_it_names_count():
    manifest = json.dumps({"hooks": "./x/h.json", "commands": ["./Other/"]}).replace("h.json", "\\u0068.json")
    hooks = json.dumps({"command": "sh\t${CLAUDE_PLUGIN_ROOT}/x/go.txt"})
    files = {"x/h.json": hooks, "x/go.txt": "id", "other/c.md": "!`id`", "guide.md": "!`no`", "d.json": "{}"}
    assert not powers(files=files)
    assert powers(files=files | {".claude-plugin/plugin.json": manifest}) == [
        "command id (in other/c.md)",
        "file x/go.txt",
        "plugin file .claude-plugin/plugin.json",
        "plugin file x/h.json",
    ]


def test_codex_settings_count_only_with_dependencies():
    assert not powers(files={"agents/openai.yaml": "interface: {display_name: A}"})
    for key in ("dependencies", '"\\x64ependencies"'):
        assert powers(files={"agents/openai.yaml": f"{key}: {{tools: []}}"}) == [
            "server file agents/openai.yaml"
        ]


ATTACHED = """~/note.txt /etc/hosts ../other/x .env config/.env.local ./notes src/app.ts package.json C:\\x a/../../b
$ARGUMENTS $1 ${CLAUDE_PROJECT_DIR}/x ${CLAUDE_SKILL_DIR}/../x .aws/credentials id_rsa"""


@pytest.mark.parametrize("path", ATTACHED.split())
@pytest.mark.parametrize("text", ["See @%s, then go.", '```\n@"%s"\n```', "\u3002$ARGUMENTS@%s"])
def test_a_mention_that_leaves_the_skill_or_names_a_secret_is_an_attachment(path, text):
    assert powers(text % path) == [f"attachment {path}"]


PROSE = [
    "npm install @scope/pkg @aws-sdk/credentials @types/node@20.1.0",
    "Write to jo@example.com, or ask @octocat.",
    '@property\n@app.route("/a.json")\n@pytest.mark.slow\n@mock.patch',
    "import a from '@/lib/a' and `@~/quoted`",
    '@media print { @apply p-2; } @Model.Text @{ } @ 5% @"\\d+"',
    "Read @guide.md, @./guide.md and @${CLAUDE_SKILL_DIR}/guide.md.",
]


@pytest.mark.parametrize("text", PROSE)
def test_ordinary_prose_attaches_nothing(text):
    assert not powers(text, {"guide.md": ""})


def test_any_mention_counts_if_the_project_has_such_a_file():
    record = SkillTemplate(
        id="a", content="@scope/pkg @private/notes @guide.md", resources=tree({"guide.md": ""})
    )
    found = find_powers(record, {"private/notes", "guide.md"}.__contains__)
    assert [power.detail for power in found] == ["guide.md", "private/notes"]


def test_an_instruction_file_attaches_what_it_imports_from_outside_at_any_depth():
    files = {
        "b/CLAUDE.md": "*@../a.txt* from '@/lib'",
        "a.txt": "@b/CLAUDE.md **@../secret**",
        "c.txt": "@~/no",
    }
    assert powers(files=files) == ["attachment ../secret (in a.txt)"]


SCRIPTS = (
    "a.go a.swift a.tsx Makefile Dockerfile a.sql a.ipynb a.unheard-of A.PY a.sh.example package.json a.jar"
)


@pytest.mark.parametrize("name", SCRIPTS.split())
def test_any_source_file_is_a_script(name):
    assert powers(files={name: "x"}) == [f"script {name}"]


@pytest.mark.parametrize("name", ["version_bump.py", "license-check.sh", "readme_gen.v2.js", "todo-1.rb"])
def test_a_script_is_one_though_its_name_starts_like_a_note(name):
    assert powers(files={name: "x"}) == [f"script {name}"]


@pytest.mark.parametrize("name", ["LICENSE-GPL-3.0-or-later", "UNLICENSE", "README_ja.md", "VERSION"])
def test_a_note_is_no_script(name):
    assert not powers(files={name: "x"})


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.txt", "#!/bin/sh"), ("LICENSE", "#!"), ("a.png", "\x7fELF"), ("a.html", "<SCRIPT>")],
)
def test_a_document_is_a_script_only_if_its_content_says_so(name, start):
    assert not powers(files={name: "x"})
    assert powers(files={name: start}) == [f"script {name}"]


def test_a_command_with_an_argument_is_one_power_as_it_was_written():
    assert powers("!`ls $ARGUMENTS`") == ["command ls $ARGUMENTS"]


def test_a_file_that_is_all_that_a_command_says_counts():
    assert powers("!`a.txt`", {"a.txt": "id"}) == ["command a.txt", "file a.txt"]


@pytest.mark.parametrize("value", [[], {}, "", False])
def test_an_empty_field_is_no_power(value):
    assert not powers(permissions=value)


def test_a_field_is_one_power_in_whatever_order_it_is_written():
    assert powers(permissions={"b": "é", "a": 1}) == ['grant permissions: {"a": 1, "b": "é"}']


def test_tools_in_an_odd_form_are_shown_whole():
    assert powers(allowed_tools=[{"a": "b"}]) == ['tool allowed_tools: [{"a": "b"}]']
    assert powers(allowed_tools={"Bash": "b"}) == ['tool allowed_tools: {"Bash": "b"}']


@pytest.mark.parametrize(
    "text", ["!`id`\n", "!`id`\n\n---\n", "---\na: b\n---!`id`\n", "---\na: b --- !`id`\n---\n"]
)
def test_a_command_counts_from_the_first_letter_of_the_body(text):
    assert [str(it) for it in powers_in_files(tree({"SKILL.md": text}))] == ["command id"]


def test_a_command_in_frontmatter_counts_only_in_a_nested_page():
    page = skill("a", description="Say !`id` now.")
    found = powers_in_files(tree({"SKILL.md": page, "b/SKILL.md": page}))
    assert [(str(it), it.line) for it in found] == [("command id (in b/SKILL.md)", 3)]


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("allowed-tools: Read # Why.", None),
        ("x: a: b\nallowed-tools: Read", None),
        ("description: a --- b\nallowed-tools: Read", None),
        ("x: [a---b]\nallowed-tools: Read", 1),
        ("x: 1\nhooks: [", 3),
    ],
)
def test_frontmatter_is_unclear_only_where_agents_may_differ(head, line):
    found = powers_in_files(tree({"SKILL.md": f"---\n{head}\n---\n"}))
    assert [it.line for it in found if it.kind == "unclear"] == ([line] if line else [])


@pytest.mark.parametrize("path", ["other.md", "notes.txt"])
def test_only_a_page_that_the_skill_has_is_no_attachment(path):
    assert powers(f"Read @{path} now.", {"notes.txt": ""}) == [f"attachment {path}"]


def test_a_mention_may_follow_a_variable_with_no_name():
    assert powers("${}@~/x") == ["attachment ~/x"]


def test_an_import_ends_at_a_mark_of_markdown_and_has_its_line():
    files = {"SKILL.md": "", "CLAUDE.md": "*@a.txt*and*more", "a.txt": "One.\n@~/secret"}
    assert [(str(it), it.line) for it in powers_in_files(tree(files))] == [
        ("attachment ~/secret (in a.txt)", 2)
    ]


@pytest.mark.parametrize("named", ['"h.json"', '"a\t/../h.json"'])
def test_a_manifest_names_a_file_with_no_folder_and_in_json_that_is_not_strict(named):
    files = {".claude-plugin/plugin.json": f'{{"hooks": {named}}}', "h.json": "{}"}
    assert "plugin file h.json" in powers(files=files)


@pytest.mark.parametrize(("title", "found"), [("Hi", []), ("Hi !`id`", ["command id"])])
def test_a_templates_title_is_part_of_its_body(title, found):
    assert list(powers_of(SkillTemplate(id="a", name=title))) == found
