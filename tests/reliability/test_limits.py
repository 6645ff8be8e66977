"""Input past a limit is refused by name, in a process capped at 1 GiB."""

import json
import os
from pathlib import Path

import pytest

from tests.processes import run_skillgen
from tests.sources.publishing import repo, sealed
from tests.trees import skill, write_tree

__all__ = ["repo", "sealed"]
resource = pytest.importorskip("resource")

BIG = "{% set s = 'x' * 4000000 %}"
LOOPS = "{% for a in range(99999) %}{% for b in range(99999) %}"
LAUGHS = "l0: &l0 [x, x]\n" + "".join(f"l{n}: &l{n} [{f'*l{n - 1}, ' * 9}]\n" for n in range(1, 12))
TEMPLATES = {
    "product": "{{ 'x' * 10**10 }}",
    "list-product": "{{ [1] * 10**10 }}",
    "nested-product": "{{ [[[1] * 9999] * 9999] * 9999 }}",
    "power": "{{ 9 ** 999999999 }}",
    "squares": "{% set n = namespace(v=99) %}{% for i in range(99) %}{% set n.v = n.v * n.v %}{% endfor %}",
    "doubling": "{% set n = namespace(v='x') %}{% for i in range(99) %}{% set n.v = n.v ~ n.v %}{% endfor %}",
    "nesting": "{% set n = namespace(v=1) %}{% for i in range(99) %}{% set n.v = [n.v, n.v] %}{% endfor %}{{ n.v }}",
    "concat": BIG + "{{ " + " ~ ".join(["s"] * 400) + " }}",
    "slices": BIG + "".join(f"{{% set v{n} = s[1:] %}}" for n in range(400)),
    "output": LOOPS + "some text that repeats without end" * 9 + "{% endfor %}{% endfor %}",
    "buffer": BIG + "{% set b %}" + LOOPS + "{{ s | upper }}{% endfor %}{% endfor %}{% endset %}",
    "center": "{{ 'x' | center(10**10) }}",
    "mapped": "{{ range(99999) | map('string') | map('center', 999999) | list }}",
    "indent": "{{ ('\\n' * 99999) | indent(99999, blank=true) }}",
    "join": BIG + "{{ range(99999) | join(s) }}",
    "join-method": BIG + "{{ s.join(s) }}",
    "replace": BIG + "{{ s.replace('x', s) }}",
    "width": "{{ '%9999999999d' % 1 }}",
    "star-width": "{{ '%*d' | format(9999999999, 1) }}",
    "recursion": "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
    "parentheses": "{{ " + "(" * 9999 + "1" + ")" * 9999 + " }}",
    "tokens": "{{1+1}}" * 500_000,
    "endless": LOOPS + "{% endfor %}{% endfor %}",
    "range": "{% for i in range(10**12) %}{% endfor %}",
}
READY_MADE = {
    "large": (skill("large", "x" * 4_200_000), "4 MiB"),
    "long-head": (skill("long-head", more="k: " + "x" * 270_000 + "\n"), "256 KiB"),
    "flow": (skill("flow", more="k: " + "[" * 100_000 + "\n"), "32 levels"),
    "block": (skill("block", more="k:\n" + "- " * 100_000 + "x\n"), "32 levels"),
    "laughs": (skill("laughs", more=LAUGHS), "aliases expanded"),
    "deep-alias": (
        skill("deep-alias", more="l0: &l0 x\n" + "".join(f"l{n}: &l{n} [*l{n - 1}]\n" for n in range(1, 40))),
        "32 levels",
    ),
}


def refusals(files):
    """The cause given for each skill of one capped run."""
    write_tree("p", files)
    done = run_skillgen(
        "emit", "--pack", "p", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    )
    assert (done.returncode, "Traceback" in done.stderr, Path(".claude").exists()) == (2, False, False), (
        done.stderr
    )
    return {
        line.replace(":", "/").split("/")[1]: line
        for line in done.stderr.splitlines()
        if line.startswith("p/")
    }


def test_no_template_runs_for_ever_or_fills_the_memory(here):
    causes = refusals({f"{name}/SKILL.md.jinja": text for name, text in TEMPLATES.items()})
    assert causes.keys() == TEMPLATES.keys()
    assert [cause for cause in causes.values() if "limit" not in cause] == []
    assert "5 s" in causes["endless"]


def test_large_and_deep_files_are_refused(here):
    causes = refusals({f"{name}/SKILL.md": text for name, (text, _) in READY_MADE.items()})
    assert {name: limit in causes[name] for name, (_, limit) in READY_MADE.items()} == dict.fromkeys(
        READY_MADE, True
    )


def test_large_and_countless_resources_are_refused(here):
    write_tree("p", {"big/file": "", **{f"many/{n}": "" for n in range(20_000)}})
    os.truncate("p/big/file", 2**28 + 1)
    causes = refusals({f"{name}/SKILL.md": skill(name) for name in ("big", "many")})
    assert ("256 MiB" in causes["big"], "20,000" in causes["many"]) == (True, True)


def test_wide_tables_cost_no_more_than_their_size(here):
    table = "|a" * 1000 + "|\n" + "|-" * 1000 + "|\n" + "x\n" * 60 + "\n"
    write_tree(".", {"p/a/SKILL.md": table * 100, ".skillgen/overlays/a.md": "More."})
    done = run_skillgen(
        "emit", "--pack", "p", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**27, 2**27))
    )
    assert done.returncode == 0, done.stderr


def test_memory_does_not_grow_with_resources(here):
    write_tree("p", {"a/SKILL.md": skill("a"), "a/big": ""})
    os.truncate("p/a/big", 2**28)
    done = run_skillgen(
        "emit", "--pack", "p", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**27, 2**27))
    )
    assert (done.returncode, os.path.getsize(".claude/skills/a/big")) == (0, 2**28)
    os.remove(".claude/skills/a/big")


DEEP = "x/" * 500_000
DEEP_PATHS = {
    "link": {"skills/a/SKILL.md": skill("a", f"[x](../../{DEEP})")},
    "command": {"skills/a/SKILL.md": skill("a", f"`sh skills/{DEEP}go.sh`")},
    "root-skill": {"SKILL.md": skill("a", DEEP), "x/y.md": ""},
    "manifest": {
        "skills/a/SKILL.md": skill("a"),
        "skills/b/SKILL.md": skill("b"),
        "plugin.json": json.dumps({"skills": ["skills/a", DEEP]}),
    },
}


@pytest.mark.parametrize("files", DEEP_PATHS.values(), ids=DEEP_PATHS)
def test_a_path_that_no_file_can_have_is_not_followed(repo, files):
    repo.publish(files)
    done = run_skillgen(
        "add", repo.url, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    )
    assert done.returncode == 0, done.stderr
    page = files.get("SKILL.md") or files["skills/a/SKILL.md"]
    assert [it.read_text() for it in Path(".claude/skills").glob("*/SKILL.md")] == [page]


@pytest.mark.parametrize(("key", "cause"), [("extends", "unknown pack"), ("data", "too long for a path")])
def test_a_pack_that_names_such_a_path_is_refused(cli, key, cause):
    write_tree("p", {"pack.yaml": f"{key}: [./{'x/' * 101}]", "skills/a/SKILL.md.jinja": "{{ data.x }}"})
    assert cause in cli("emit", "--pack", "p", code=2).stderr


def test_a_shared_file_at_the_greatest_depth_is_carried(cli, repo):
    deepest = "x/" * 99 + "y.md"
    repo.publish({"skills/a/SKILL.md": skill("a", f"[y](../../{deepest})"), deepest: "Y"})
    cli("add", repo.url)
    assert Path(".claude/skills/a/_source", deepest).read_text() == "Y"
