from tests.trees import skill, write_tree


def test_check_names_missing_files_without_printing_them(cli):
    write_tree("p", {f"s{n:02}/SKILL.md": skill(f"s{n:02}", "Line.\n" * 200) for n in range(50)})
    write_tree("p", {"s00/notes.md": "Notes.\n"})
    lines = cli("check", "--pack", "p", code=1).stdout.splitlines()
    assert lines[:2] == [".claude/skills/s00: 2 files missing", ".claude/skills/s01/SKILL.md: missing"]
    assert lines[20:] == [".claude/skills: and files of 30 more skills"]
