"""The same packs give the same bytes, manifest and lock on Linux and on Windows."""

import os
import shutil
from pathlib import Path

import pytest

from skillgen.sources.shapes import built_in_names
from tests.publish.repository import git
from tests.sources.publishing import PACK, SCRIPT, tar_of, zip_of
from tests.trees import MANIFEST, read_tree, skill, write_tree

TEAM = {
    "pack.yaml": "name: team\nversion: 1.0.0\ndescription: Ours.\nlicense: MIT\nvars:\n  owner: {default: Zoë}\n",
    ".gitattributes": "*.bat text eol=crlf\nkept.csv -text\n",
    "LICENSE": "The licence.\n",
    "skills/deploy/SKILL.md": skill("deploy", "Ship it → see [the notes](notes/схема.md).\n"),
    "skills/deploy/notes/схема.md": "One.\nTwo.\n",
    "skills/deploy/tool.txt": "No shebang, yet executable.\n",
    "skills/deploy/sourced.sh": "#!/bin/sh\n# Not executable.\n",
    "skills/deploy/run.bat": "echo ok\r\n",
    "skills/deploy/kept.csv": "a,b\r\n",
    "skills/review/SKILL.md.jinja": "---\ndescription: Reviews.\n---\nAsk {{ owner }}.\n",
    "skills/review/ask.sh.jinja": "echo {{ owner }}\necho done\n",
}
# A pack with no name, whose skill links to files outside its folder.
LOOSE = {
    "skills/plan/SKILL.md": skill("plan", "Read [the guide](../../docs/guide.md).\n"),
    "docs/guide.md": "Run [it](../bin/go.sh), as in [the plan](../skills/plan/SKILL.md).\n",
    "bin/go.sh": "echo go\n",
}
EXECUTABLE = ["team/skills/deploy/tool.txt", "team/skills/review/ask.sh.jinja", "loose/bin/go.sh"]


def written(folder):
    """All but git's own files, and the packs."""
    found = read_tree(folder, manifest=True)
    return {name: it for name, it in found.items() if not name.startswith((".git/", "team/", "loose/"))}


def clone_for_windows():
    """Wine shows no exec bit, so only the line endings need asking for."""
    git("clone", "-qc", "core.autocrlf=true", "-c", "core.fileMode=false", "linux", "windows")
    assert b"\r\n" in Path("windows/team/skills/deploy/sourced.sh").read_bytes()


def commit(folder):
    git("-C", folder, "add", "--all")
    git("-C", folder, "commit", "-qm", "Change")


@pytest.fixture
def project(sealed):
    write_tree("linux/team", TEAM)
    write_tree("linux/loose", LOOSE)
    write_tree("linux", {"skillgen.yaml": "packs: [./team, ./loose]\ntargets: [claude, codex]\n"})
    for name in EXECUTABLE:
        os.chmod(f"linux/{name}", 0o755)
    git("init", "-q", "linux")
    commit("linux")


def test_the_built_in_packs_give_the_same_first_emit(linux, windows):
    packs = [word for name in built_in_names() for word in ("--pack", name)]
    linux("emit", *packs, "--out", "linux")
    windows("emit", *packs, "--out", "windows")
    assert any(name.endswith(".sh") for name in written("linux"))
    assert written("windows") == written("linux")


def test_a_checkout_with_crlf_gives_the_same_first_emit(project, linux, windows):
    clone_for_windows()
    linux("emit", cwd="linux")
    said = windows("emit", cwd="windows").stderr
    ours, theirs = written("windows"), written("linux")
    assert ours.pop("skillgen.yaml") == theirs.pop("skillgen.yaml").replace(b"\n", b"\r\n")
    assert ours == theirs
    assert ours[f".claude/skills/{MANIFEST}"].count(b'"executable": true') == 3
    assert ".claude/skills/deploy/tool.txt: this is a script" in said


def test_a_clone_of_committed_output_is_up_to_date_and_stays_as_it_is(project, linux, windows):
    linux("emit", cwd="linux")
    commit("linux")
    clone_for_windows()
    before = written("windows")
    windows("check", cwd="windows")
    assert "up to date" in windows("emit", cwd="windows").stdout
    assert written("windows") == before


def test_with_no_git_to_ask_the_manifest_keeps_its_exec_bits(project, linux, windows):
    shutil.rmtree("linux/.git")
    linux("emit", cwd="linux")
    before = written("linux")
    assert "up to date" in windows("emit", cwd="linux").stdout
    assert written("linux") == before


def test_a_bit_that_changes_in_git_changes_in_the_manifest(project, linux, windows):
    linux("emit", cwd="linux")
    os.chmod("linux/team/skills/deploy/sourced.sh", 0o755)
    os.chmod("linux/team/skills/review/ask.sh.jinja", 0o644)
    commit("linux")
    shutil.copytree("linux", "windows")
    linux("emit", cwd="linux")
    windows("emit", cwd="windows")
    assert written("windows") == written("linux")


def test_archives_and_repositories_give_the_same_files_and_lock(linux, windows, server, repo):
    def pack(name):
        files = {"SKILL.md": skill(name), "no-shebang.sh": "echo\n", "plain.py": "#!/usr/bin/python\n"}
        return {f"skills/{name}/{path}": text for path, text in files.items()}

    server.pages["/team.tar.gz"] = tar_of(PACK | SCRIPT)
    repo.publish(pack("cloned"))
    # An address that means the same on both systems.
    rule = f'[url "{repo.folder.as_uri()}"]\ninsteadOf = {server.url}/acme/team\n'
    write_tree(Path.home(), {".gitconfig": rule})
    sources = [f"{server.url}/team.tar.gz", f"git+{server.url}/acme/team", "./vendor/kit.zip"]
    for name, system in [("linux", linux), ("windows", windows)]:
        write_tree(name, {"skillgen.yaml": f"packs: {sources}\n", "vendor/kit.zip": zip_of(pack("zipped"))})
        system("emit", "--yes", cwd=name)
    assert written("windows") == written("linux")
    assert written("windows")[f".claude/skills/{MANIFEST}"].count(b'"executable": true') == 3
    assert [it.name for it in (Path.home() / "Temp").iterdir() if it.suffix != ".lock"] == []
    # The second time, all comes from the cache.
    shutil.rmtree("windows/.claude")
    windows("emit", "--locked", cwd="windows")
    assert written("windows") == written("linux")


@pytest.mark.parametrize("form", ["pack", "zip", "plugin", "site"])
def test_a_checkout_with_crlf_gives_the_same_bundle(project, linux, windows, form):
    clone_for_windows()
    for name, system in [("linux", linux), ("windows", windows)]:
        system("bundle", "team", "--format", form, "--out", "dist", cwd=name)
    assert written("windows/dist") == written("linux/dist")


def test_an_archive_gives_the_same_bundle(linux, windows):
    files = {"pack.yaml": "name: kit\nversion: 1.0.0\n", **PACK, "skills/greet/run.sh": "echo no shebang\n"}
    write_tree(".", {"kit.tar.gz": tar_of(files)})
    for name, system in [("linux", linux), ("windows", windows)]:
        system("bundle", "kit.tar.gz", "--format", "zip", "--out", name)
    assert written("windows") == written("linux")


def test_a_week_of_commands_stores_the_same_files(linux, windows):
    for name, system in [("linux", linux), ("windows", windows)]:
        top = write_tree(f"{name}/app", {"AGENTS.md": "# Zoë's app\n", "api/pyproject.toml": "[project]\n"})
        write_tree(top / "vendor/loose", LOOSE)
        system("init", "--target", "codex", cwd=top)
        system("add", "vendor\\loose" if system is windows else "vendor/loose", "--skill", "plan", cwd=top)
        system("emit", cwd=top / "api")
        page = top / ".agents/skills/plan/SKILL.md"
        page.write_bytes(page.read_bytes().replace(b"Read", "Études: read".encode()))
        write_tree(page.parent, {"more/new.sh": "#!/bin/sh\n"})
        (page.parent / "more/new.sh").chmod(0o755)
        system("adopt", cwd=top)
        system("import", "vendor/loose", "--out", "packs/mine", cwd=top)
        system("new", "skill", "triage", "--pack", "packs/mine", cwd=top)
        system("check", cwd=top)
    assert written("windows") == written("linux")


def test_a_symlink_that_git_made_a_plain_file_is_refused(project, windows):
    os.symlink("notes/схема.md", "linux/team/skills/deploy/link.md")
    commit("linux")
    git("clone", "-qc", "core.symlinks=false", "linux", "windows")
    assert "deploy/link.md: this is a symlink" in windows("emit", cwd="windows", code=2).stderr
