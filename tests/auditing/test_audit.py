"""`audit` says which skills are where, whatever state their projects are in."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import skillgen
from skillgen.sources.cache import cache_folder
from tests.sources.publishing import PACK, SCRIPT, granting, repo, sealed, server, tar_of
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed", "server"]

MIT = {"LICENSE": "Permission is hereby granted, free of charge, to any person obtaining a copy"}


def project(folder, *sources, more=""):
    write_tree(folder, {"skillgen.yaml": f"packs: {list(sources)}\n{more}", ".git/HEAD": ""})
    skillgen.emit(project=folder, yes=True)
    return Path(folder)


def states(*folders, **options):
    result = skillgen.audit(folders or ".", **options)
    return {it.path: it.state for found in result.projects for it in found.skills}


def test_a_row_has_the_source_the_commit_the_licence_and_the_powers(cli, repo):
    commit = repo.publish(granting("Read") | SCRIPT | MIT)
    project("shop", repo.url)
    repo.publish(granting("Bash"))
    found = json.loads(cli("audit", "--json").stdout)
    assert found["passed"]
    assert found["projects"][0]["skills"] == [
        {
            "id": "greet",
            "path": "shop/.claude/skills/greet",
            "state": "ok",
            "pack": "team",
            "source": repo.url,
            "commit": commit,
            "license": "MIT",
            "powers": ["tool Read", "script run.sh"],
            "edited_by": [],
        }
    ]
    row = ["shop/.claude/skills/greet", "ok", repo.url, commit[:12], "MIT", "1", "tool,", "1", "script"]
    assert cli("audit").stdout.splitlines()[1].split() == row


def test_an_extended_skill_names_its_own_source_and_who_changed_it(here, repo):
    repo.publish(PACK)
    write_tree(
        "acme",
        {"pack.yaml": f"name: acme\nextends: ['{repo.url}']\n", "overlays/greet.md": "## Ours\n\nMore.\n"},
    )
    (row,) = skillgen.audit(project("shop", "../acme")).projects[0].skills
    assert (row.source, row.state, row.edited_by) == (repo.url, "edited", ("acme",))


@pytest.mark.parametrize("name", ["SKILL.md", "new.sh"])
def test_a_changed_or_added_file_is_drift_until_it_is_adopted(cli, repo, name):
    repo.publish(PACK)
    write_tree(project(".", repo.url), {f".claude/skills/greet/{name}": skill("greet", "Run !`date`.\n")})
    assert (
        f"drift: .claude/skills/greet: it differs from what the packs give, in {name}"
        in cli("audit", code=1).stdout
    )
    (row,) = skillgen.audit().projects[0].skills
    assert (row.state, len(row.powers)) == ("drifted", 1)
    cli("adopt", "greet")
    assert states() == {".claude/skills/greet": "edited"}
    cli("audit")


def test_line_endings_are_no_drift(cli, repo):
    repo.publish(PACK)
    page = project(".", repo.url) / ".claude/skills/greet/SKILL.md"
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    cli("audit")


def test_a_source_with_no_pin_is_drift(cli, repo):
    repo.publish(PACK)
    (project(".", repo.url) / "skillgen.lock").unlink()
    assert "is not pinned" in cli("audit", code=1).stdout


def test_a_clone_without_its_skills_is_judged_by_what_emit_would_write(cli, repo):
    repo.publish(granting("Read"))
    shutil.rmtree(project(".", repo.url) / ".claude/skills/greet")
    assert "this skill is missing" in cli("audit", code=1).stdout
    shutil.rmtree(".claude")
    assert "missing" in cli("audit").stdout
    write_tree(".", {"policy.yaml": "deny-powers: [tool]"})
    assert "denies tool Read" in cli("audit", "--policy", "policy.yaml", code=1).stdout


def test_unmanaged_skills_are_found_wherever_an_agent_reads_them(cli):
    folders = [
        ".agents/skills/group/a",
        ".claude/skills/node_modules",
        ".github/skills/c",
        "api/.cursor/skills/d",
    ]
    write_tree(
        "old", {f"{it}/SKILL.md": skill("a") for it in folders} | {".git/HEAD": "", "skills/e/SKILL.md": ""}
    )
    assert states() == {f"old/{it}": "unmanaged" for it in folders}
    cli("audit")
    write_tree(".", {"policy.yaml": "policy:\n  unmanaged: deny\n"})
    assert cli("audit", "--policy", "policy.yaml", code=1).stdout.count("breach: ") == 4


def test_another_installers_record_gives_the_source(here):
    lock = {"version": 1, "skills": {"a": {"source": "other/kit", "sourceType": "github"}}}
    files = {
        ".agents/skills/a/SKILL.md": skill("a", more="license: MIT\n"),
        "skills-lock.json": json.dumps(lock),
    }
    write_tree(".", files | {"policy.yaml": "sources: ['github:acme/*']"})
    (found,) = skillgen.audit(policy="policy.yaml").projects
    assert [(it.source, it.license) for it in found.skills] == [("github:other/kit", "MIT")]
    assert [it.path for it in found.breaches] == [".agents/skills/a"]


def test_a_forbidden_source_is_not_fetched_and_its_skills_are_still_listed(cli, server, repo):
    server.pages["/kit.tgz"], url = tar_of(granting("Read")), f"{server.url}/kit.tgz"
    repo.publish({"pack.yaml": "name: acme\n", "skills/a/SKILL.md": skill("a")})
    write_tree(project(".", url, repo.url), {"policy.yaml": f"sources: ['{repo.url}']"})
    shutil.rmtree(cache_folder())
    server.seen.clear()
    (found,) = json.loads(cli("audit", "--policy", "policy.yaml", "--json", code=1).stdout)["projects"]
    rows = [(it["source"], it["commit"], it["powers"]) for it in found["skills"]]
    assert rows == [(repo.url, found["pins"][repo.url], []), (url, found["pins"][url], ["tool Read"])]
    assert ([it["line"] for it in found["breaches"]], server.seen) == ([1], [])


@pytest.mark.parametrize(
    "damage",
    [
        {"skillgen.yaml": "packs: [\n"},
        {"skillgen.yaml": ""},
        {"skillgen.yaml": "packs: [./gone]\ntargets: [nobody]\npolicy: 3"},
        {"skillgen.lock": b"\xff"},
        {".skillgen/overlays/nothing.md": "More.\n"},
    ],
)
def test_a_broken_project_hides_no_other_and_none_of_its_own_skills(cli, repo, damage):
    repo.publish(PACK)
    write_tree(project("a", repo.url), damage)
    project("b", repo.url)
    assert states() == {"a/.claude/skills/greet": "unknown", "b/.claude/skills/greet": "ok"}
    assert "\nerror: " in cli("audit", code=2).stdout


@pytest.mark.parametrize("name", ["a/SKILL.md", "a/deep/notes.txt", "notes.md"])
def test_invisible_characters_fail_in_any_text_file(cli, name):
    write_tree(
        ".claude/skills", {"a/SKILL.md": skill("a"), "a/logo.png": "\0\u200b", name: "One.\nT\u200bwo.\n"}
    )
    (found,) = skillgen.audit().projects
    assert [it[:2] for it in found.invisible] == [(f".claude/skills/{name}", 2)]
    cli("audit", code=1)


def test_the_remarks_on_a_source_are_shown(cli, repo):
    repo.publish(PACK | {"skills/greet/.env": "A=1"})
    project(".", repo.url)
    assert f"warning: {repo.url}/skills/greet/.env" in cli("audit").stdout


def test_a_link_is_followed_only_inside_its_project(cli):
    write_tree(
        ".", {"a/.agents/skills/x/SKILL.md": skill("x"), "a/.git/HEAD": "", "away/SKILL.md": "!`date`"}
    )
    os.mkdir("a/.claude")
    os.symlink("../.agents/skills", "a/.claude/skills")
    os.symlink(".", "a/.agents/skills/x/again")
    assert list(states("a").values()) == ["unmanaged"]
    os.symlink("../../../away", "a/.agents/skills/y")
    assert "y: this link leads out of the project" in cli("audit", "a", code=2).stdout


def test_a_subfolder_is_judged_with_its_project(here, monkeypatch):
    os.mkdir("api")
    project(".", {"source": "go", "folder": "api"})
    monkeypatch.chdir("api")
    assert set(states().values()) == {"ok", "edited"}


def test_a_folder_with_nothing_to_audit_does_not_pass(cli):
    assert "there is no project" in cli("audit", code=2).stderr
    assert "no such folder" in cli("audit", "gone", code=2).stderr


def test_projects_that_share_a_pack_fetch_and_read_it_once_and_are_left_as_they_were(here, repo):
    repo.publish(PACK | SCRIPT | MIT)
    for name, other in zip("abc", ["go", "python", "base"], strict=True):
        project(name, repo.url, other)
    before, opened = read_tree(".", manifest=True), []
    listening = [True]
    sys.addaudithook(lambda event, args: listening and event == "open" and opened.append(str(args[0])))

    def reads(*folders):
        opened.clear()
        assert skillgen.audit(folders).passed
        return sorted(it for it in opened if it.startswith(cache_folder()))

    one, three = reads("a"), reads(".")
    listening.clear()
    assert one
    assert three == one
    assert read_tree(".", manifest=True) == before


def test_a_vendored_project_is_audited_though_its_source_is_gone_for_another(here, repo):
    repo.publish(PACK)
    project("a", repo.url)
    project("b", repo.url, more="vendor: true\n")
    shutil.rmtree(cache_folder())
    repo.folder.rename(repo.folder.with_name("gone"))
    assert states() == {"a/.claude/skills/greet": "unknown", "b/.claude/skills/greet": "ok"}


@pytest.mark.parametrize("folder", [".", ".pack"])
def test_a_packs_repository_is_a_project(cli, repo, folder):
    commit = repo.publish(PACK)
    write_tree("acme", {f"{folder}/pack.yaml": f"name: acme\nextends: ['{repo.url}']\n", ".git/HEAD": ""})
    skillgen.emit(project="acme")
    (row,) = skillgen.audit().projects[0].skills
    assert (row.state, row.source, row.commit) == ("ok", repo.url, commit)
    shutil.rmtree("acme/.claude")
    write_tree(".", {"policy.yaml": "sources: []\n"})
    assert "does not allow the source" in cli("audit", "--policy", "policy.yaml", code=1).stdout


def test_a_pack_inside_a_project_and_another_tools_pack_are_no_projects(here):
    write_tree("shop/team", {"pack.yaml": "name: team\n", "skills/a/SKILL.md": skill("a")})
    skillgen.emit(project="shop/team")
    shutil.rmtree("shop/team/.claude/skills/a")
    project("shop", "./team")
    write_tree("other", {"pack.yaml": "ref: other\n", ".git/HEAD": ""})
    assert [it.path for it in skillgen.audit().projects] == ["shop"]


def test_the_advice_for_an_added_file_ends_the_drift(cli, repo):
    repo.publish(PACK)
    write_tree(project(".", repo.url), {".claude/skills/greet/notes.md": "Mine.\n"})
    assert "`skillgen adopt greet`, or delete what was added" in cli("audit", code=1).stdout
    cli("adopt", "greet")
    cli("audit")
