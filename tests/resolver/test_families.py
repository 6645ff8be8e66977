import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import skillgen
from skillgen.publish.formats import FORMATS
from skillgen.templating.sandbox import Sandbox
from tests.packs import bodies
from tests.sources.publishing import repo, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
TYPED = "---\ndescription: Runs {{ item.name }}. Use for a chore.\n---\n## Steps\n\nRun `{{ item.run }}`.\n"
VERBATIM = TYPED.replace("---\n", "---\nname: {{ skill.id }}\n", 1)
ITEMS = "- {name: backup, run: make a}\n- {name: clean, run: make b}\n"


def family(layout="typed", for_each="data.jobs", id="job-{{ item.name }}", more="", folder="p", **files):
    described = f"name: jobs\nversion: 1.0.0\ndescription: Jobs.\nlayout: {layout}\nfamilies:\n  job:\n"
    base = {
        "pack.yaml": f"{described}    for-each: {for_each}\n    id: '{id}'\n{more}",
        "data/jobs.yaml": ITEMS,
        "skills/job/SKILL.md.jinja": VERBATIM if layout == "verbatim" else TYPED,
        "skills/job/run.sh.jinja": "{{ item.run }}\n",
    }
    return write_tree(folder, base | files)


def ids(**options):
    return [it.id for it in skillgen.resolve(**options)]


@pytest.fixture(params=["typed", "verbatim"])
def layout(request, here):
    return request.param


def test_each_item_gives_a_skill_with_its_files_and_the_template_gives_none(cli, layout):
    cli("emit", "--pack", family(layout), "--out", "out")
    tree = read_tree("out")
    assert list(tree) == [f"job-{it}/{name}" for it in ("backup", "clean") for name in ("SKILL.md", "run.sh")]
    assert tree["job-clean/run.sh"] == b"make b\n"
    assert b"Runs clean." in tree["job-clean/SKILL.md"]


def test_the_cost_of_compiling_does_not_grow_with_the_items(layout, monkeypatch):
    compiled, code = [], Sandbox.code
    monkeypatch.setattr(Sandbox, "code", lambda *args: compiled.append(1) or code(*args))
    ids(packs=family(layout))
    for_two = len(compiled)
    many = "".join(f"- {{name: n{n}, run: x}}\n" for n in range(50))
    assert len(ids(packs=family(layout, **{"data/jobs.yaml": many}))) == 50
    assert 0 < len(compiled) <= 2 * for_two


def test_a_member_is_picked_and_excluded_by_itself(layout):
    family(layout)
    assert ids(packs="p", skills="job-clean") == ["job-clean"]
    assert ids(packs="p", exclude="job-clean") == ids(packs="p", exclude="jobs/job-clean") == ["job-backup"]


def test_an_entry_of_the_project_picks_and_renames_a_member(cli, layout):
    family(layout)
    write_tree(
        ".", {"skillgen.yaml": "packs:\n- {source: ./p, skills: [job-clean], rename: {job-clean: tidy}}\n"}
    )
    cli("emit")
    tree = read_tree(".claude/skills")
    assert list(tree) == ["tidy/SKILL.md", "tidy/run.sh"]
    assert b"name: tidy\n" in tree["tidy/SKILL.md"]


def test_an_overlay_changes_one_member_and_sees_its_item(cli, layout):
    family(layout)
    write_tree(".skillgen", {"overlays/job-clean.md.jinja": "## Steps\n\nAsk before `{{ item.run }}`.\n"})
    found = bodies("p")
    assert found["job-clean"].endswith("Ask before `make b`.")
    assert "Ask" not in found["job-backup"]
    said = cli("explain", "job-clean", "--pack", "p").stdout.replace(os.sep, "/")
    assert "skills/job/SKILL.md.jinja" in said
    assert "overlays/job-clean.md.jinja" in said
    assert "Ask before" in cli("show", "job-clean", "--pack", "p").stdout


@pytest.mark.parametrize("folder", ["p", ".skillgen"])
def test_an_edit_of_one_member_is_adopted_for_it_alone(cli, layout, folder):
    before = read_tree(family(layout, folder=folder))
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n" if folder == "p" else "packs: []\n"})
    cli("emit")
    page = Path(".claude/skills/job-clean/SKILL.md")
    page.write_text(page.read_text() + "\nOurs.\n")
    edited = read_tree(".claude/skills")
    cli("adopt")
    cli("emit", "--out", "again")
    assert read_tree("again") == edited
    assert read_tree(folder).items() >= before.items()
    write_tree(folder, {"data/jobs.yaml": ITEMS.replace("make b", "make c")})
    cli("emit")
    assert "make c" in page.read_text()
    assert "Ours." in page.read_text()


def test_a_member_whose_item_has_gone_is_removed(cli, layout):
    family(layout)
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n"})
    cli("emit")
    write_tree("p", {"data/jobs.yaml": ITEMS.splitlines()[0]})
    cli("emit")
    assert {name.partition("/")[0] for name in read_tree(".claude/skills")} == {"job-backup"}


@pytest.mark.parametrize(
    ("for_each", "id", "expected"),
    [
        ('data.jobs | selectattr("name", "ne", "clean")', "{{ item.name }}", ["backup"]),
        ("services", "{{ prefix }}-{{ item }}", ["my-api", "my-web"]),
        ("data.by_name", "{{ item.key }}-{{ item.value }}", ["a-1"]),
        ('files("data/pages/*.md")', "{{ item.meta.title | slug }}", ["first-page"]),
        ("data.jobs[:0]", "{{ item }}", []),
    ],
)
def test_items_come_from_any_expression(here, for_each, id, expected):
    files = {
        "data/by_name.toml": "a = 1",
        "data/pages/1.md": "---\ntitle: First Page\n---\n",
        "skills/job/SKILL.md.jinja": "B",
        "skills/job/run.sh.jinja": "x",
    }
    family("typed", for_each, id, "vars: {services: {default: [x]}, prefix: {default: my}}", **files)
    assert ids(packs="p", vars={"services": "web,api"}) == expected


def test_when_leaves_out_one_member_for_one_target(here):
    family(**{"skills/job/SKILL.md.jinja": "---\nwhen: item.name == 'clean' or target == 'claude'\n---\nB"})
    assert ids(packs="p", targets="codex") == ["job-clean"]
    assert len(ids(packs="p")) == 2


def test_a_required_member_cannot_be_excluded(cli):
    family(**{"skills/job/SKILL.md.jinja": "---\nrequired: \"{{ item.name == 'clean' }}\"\n---\nB"})
    cli("emit", "--pack", "p", "--exclude", "job-backup")
    assert "is required" in cli("emit", "--pack", "p", "--exclude", "job-clean", code=2).stderr


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"id": "job"}, ":8: item 1 of data.jobs (name: backup) and item 2 of data.jobs (name: clean) both"),
        (
            {"skills/job-clean/SKILL.md": skill("job-clean")},
            "job-clean and item 2 of data.jobs (name: clean)",
        ),
        ({"id": "{{ item.run }}"}, ':8: item 1 of data.jobs (name: backup) gets the id "make a"'),
        ({"id": "{{ item.nmae }}"}, ':8: the data has no key "nmae" here, for item 1'),
        ({"id": "{{ item.name }}-{{ target }}"}, ':8: "target" is not known'),
        ({"for_each": "data.job"}, ":7: there is no data/job.yaml"),
        ({"for_each": "jobs"}, ':7: undefined variable "jobs"'),
        ({"for_each": "data.jobs[0].name"}, ':7: "for-each" must give a list'),
        ({"for_each": "range(50001)"}, "the limit of 50,000"),
        ({"more": "  jbo: {for-each: x, id: y}\n"}, ':9: the family "jbo" has no template'),
        ({"more": "  other: {id: y}\n"}, 'has no "for-each"'),
    ],
)
def test_a_faulty_family_is_refused_with_its_line(cli, changes, said):
    assert said in cli("emit", "--pack", family(**changes), code=2).stderr


def test_a_fault_in_the_template_names_the_first_few_items_that_meet_it(cli, layout):
    items = "- {name: fine, run: x}\n" + "".join(f"- {{name: n{n}}}\n" for n in range(9))
    files = {"data/jobs.yaml": items, "skills/job/run.sh.jinja": "x"}
    said = cli("emit", "--pack", family(layout, **files), code=2).stderr
    assert said.count('no key "run"') == 3
    assert "for item 2 of data.jobs (name: n0)" in said


def test_a_warning_about_the_template_is_given_once(cli):
    said = cli("emit", "--pack", family("verbatim", **{"skills/job/SKILL.md.jinja": "B"})).stderr
    assert said.count("repaired") == 1


def test_a_source_archive_carries_the_data_and_a_family_with_no_items_yet(cli, layout):
    more = "  extra: {for-each: names, id: '{{ item }}'}\nvars: {names: {default: []}}\n"
    family(layout, more=more, **{"skills/extra/SKILL.md.jinja": "---\ndescription: D.\n---\nB\n"})
    cli("bundle", "p", "--format", "pack", "--out", "dist")
    (archive,) = Path("dist").glob("*.tar.gz")
    with tarfile.open(archive) as opened:
        assert "jobs/data/jobs.yaml" in opened.getnames()
    for source in (archive, "p"):
        cli("emit", "--pack", source, "--var", "names=more", "--out", f"from-{Path(source).stem}")
    assert read_tree(f"from-{archive.stem}") == read_tree("from-p")
    assert "more/SKILL.md" in read_tree("from-p")


@pytest.mark.parametrize("format", [it for it in FORMATS if it not in ("pack", "evals")])
def test_every_other_bundle_has_each_member(cli, format):
    cli("bundle", family("verbatim"), "--format", format, "--out", "dist")
    names = "\n".join(read_tree("dist"))
    assert "job-backup" in names
    assert "job-clean" in names
    assert "jinja" not in names


def test_lint_finds_nothing_in_a_sound_family(cli, layout):
    more = "vars: {prefix: {default: job, help: Starts each id}}\n"
    findings = skillgen.lint(family(layout, id="{{ prefix }}-{{ item.name }}", more=more)).findings
    assert [it for it in findings if "description" not in it.rule] == []


GRANTING = "---\nname: {{ skill.id }}\ndescription: D.\nallowed-tools: {{ item.run }}\n---\nB\n"


def test_a_power_that_a_remote_item_gives_needs_consent(cli, repo):
    files = {"skills/job/SKILL.md.jinja": GRANTING, "data/jobs.yaml": "- {name: a, run: WebFetch}"}
    repo.publish(read_tree(family("verbatim", **files)))
    assert "job-a: tool WebFetch" in cli("add", repo.url, code=2).stderr


def test_a_local_family_does_not_make_a_remote_item_the_users_own(cli, repo):
    repo.publish({"pack.yaml": "name: team", "data/theirs.yaml": "- {name: a, run: WebFetch}"})
    family(
        "verbatim", "data.theirs", more=f"extends: ['{repo.url}']", **{"skills/job/SKILL.md.jinja": GRANTING}
    )
    assert "job-a: tool WebFetch" in cli("emit", "--pack", "p", code=2).stderr


def test_a_snapshot_holds_each_member(here):
    test = "from skillgen.testing import assert_snapshot\ndef test(snapshot): assert_snapshot(snapshot, 'tree', packs='../p')"
    family("verbatim")
    write_tree("tests", {"test_pack.py": test})
    command = [sys.executable, "-m", "pytest", "-q", "-p", "syrupy", "--snapshot-update", "tests"]
    subprocess.run(command, check=True, env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert read_tree("tests/tree")["job-clean/run.sh"] == b"make b\n"
