"""The site's script ranks as `skillgen search` does."""

import re

import pytest

from skillgen.search import stems_of
from skillgen_agents import Catalog
from tests.benchmarks.search_quality import rows
from tests.clients.awkward import SHIPPED
from tests.clients.site_search import site_search, site_stems
from tests.test_search import DESCRIBED, SKILLS, Skill
from tests.trees import ROOT

pytestmark = pytest.mark.clients


def first_names(skills, *queries):
    return [[skills[at].name for at in found["positions"][:1]] for found in site_search(skills, queries)]


def test_words_are_stemmed_as_sqlite_stems_them():
    prose = " ".join(path.read_text(encoding="utf-8") for path in ROOT.glob("templates/packs/**/SKILL.md*"))
    roots = set(re.findall("[a-z]+", prose.lower())) | {"café", "niño", "tiếng", "договор", "base64", "ßes"}
    endings = ["", "s", "ies", "ed", "eed", "ing", "y", "ally", "ational", "ization", "ness", "ement", "ion"]
    expected = stems_of(sorted({root + ending for root in roots for ending in endings}))
    assert len(expected) > 10_000
    assert dict(zip(expected, site_stems(list(expected)), strict=True)) == expected


def test_every_language_and_spelling_that_the_command_finds_is_found():
    queries, names = zip(*(case.values for case in DESCRIBED), strict=True)
    assert first_names(SKILLS, *queries) == [[name] for name in names]


def test_the_first_results_are_those_of_the_command():
    catalog = Catalog.from_packs(SHIPPED)
    skills = catalog.offered
    queries = [row.split("\t")[0] for row in rows("tuning.tsv")]
    queries += [text for query in queries for text in (query[:-2], query[:-4] + query[-3:])]
    queries += [text for skill in skills for text in (skill.name, skill.description, *skill.triggers)]
    on_the_site = site_search(skills, queries, [catalog.load(skill.name).body for skill in skills])
    differing = [
        query
        for query, found in zip(queries, on_the_site, strict=True)
        if [skills[at] for at in found["positions"][:3]] != catalog.search(query, 3)
    ]
    # The site's scores are rounded, and it guesses from one or two letters when nothing else is found.
    assert len(differing) <= len(queries) / 100, differing


def test_a_skill_stays_first_while_its_word_is_typed():
    queries = [f"programs {'migrations'[:length]}" for length in range(3, 11)]
    assert first_names(SKILLS, *queries) == [["database-migrations"]] * 8


@pytest.mark.parametrize("query", ["shcema", "databse", "migratoins", "postgrasql", "po"])
def test_a_mistyped_or_barely_started_word_gives_a_near_match(query):
    [found] = site_search(SKILLS, [query])
    assert (found["isNear"], SKILLS[found["positions"][0]].name) == (True, "database-migrations")


def test_words_that_mean_something_to_javascript_are_plain_words():
    skills = [Skill("classes", 'Write a constructor. ]],["</script>'), Skill("other", "Anything else.")]
    assert first_names(skills, "constructor", "__proto__", "(((", "zeppelin") == [["classes"], [], [], []]
