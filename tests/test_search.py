from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgen.search import BODY_CHARS, SkillSearch

Skill = namedtuple("Skill", "name description triggers body", defaults=[(), ""])

SKILLS = [
    Skill("release-notes", "Summarise merged changes for customers.", ("changelog", "what is new")),
    Skill("database-migrations", "Change a PostgreSQL schema without downtime."),
    Skill("test-driven-development", "Write a failing check, then make it pass."),
    Skill("memory-leaks", "Find leaks in C++ programs."),
    Skill("async-streams", "Consume streams in C# programs."),
    Skill("menus", "Lay out a café menu.", body="Export the prices from Excel."),
    Skill("invoices-ja", "請求書を作成して送付します。"),
    Skill("logs-zh", "分析服务器日志并找出故障原因。"),
    Skill("minutes-ko", "회의록을 정리합니다."),
    Skill("contracts-ru", "Проверка договоров с поставщиками."),
    Skill("travel-th", "วางแผนการเดินทาง"),
    Skill("letters-hi", "पत्र लिखना सिखाता है"),
]
INDEX = SkillSearch(SKILLS, [skill.body for skill in SKILLS])


def found(query, skills=SKILLS, limit=5):
    index = SkillSearch(skills, [skill.body for skill in skills])
    return [skills[position].name for position in index.search(query, limit)]


DESCRIBED = [
    pytest.param("notes", "release-notes", id="name"),
    pytest.param("update the changelog", "release-notes", id="trigger"),
    pytest.param("downtime", "database-migrations", id="description"),
    pytest.param("migrating", "database-migrations", id="stem"),
    pytest.param("could you alter my schema on friday", "database-migrations", id="some words"),
    pytest.param("postgres", "database-migrations", id="start of a word"),
    pytest.param("programs migratio", "database-migrations", id="start of a word that is past its stem"),
    pytest.param("programs shcema", "database-migrations", id="swapped letters beside a match"),
    pytest.param("programs databse", "database-migrations", id="dropped letter beside a match"),
    pytest.param("programs dowwntime", "database-migrations", id="added letter beside a match"),
    pytest.param("programs postgrasql", "database-migrations", id="changed letter beside a match"),
    pytest.param("excel", "menus", id="body"),
    pytest.param("TDD", "test-driven-development", id="initials"),
    pytest.param("c++", "memory-leaks", id="c++"),
    pytest.param("C#", "async-streams", id="c#"),
    pytest.param("CAFE", "menus", id="accent"),
    pytest.param("ＳＣＨＥＭＡ", "database-migrations", id="full width"),
    pytest.param("今月の請求書がほしい", "invoices-ja", id="japanese"),
    pytest.param("帮我看看日志", "logs-zh", id="chinese"),
    pytest.param("書", "invoices-ja", id="one ideograph"),
    pytest.param("회의록 작성", "minutes-ko", id="korean"),
    pytest.param("проверить договор", "contracts-ru", id="russian"),
    pytest.param("เดินทาง", "travel-th", id="thai"),
    pytest.param("पत्र", "letters-hi", id="hindi"),
    pytest.param("schema—now", "database-migrations", id="a dash between words"),
]


@pytest.mark.parametrize(("query", "name"), DESCRIBED)
def test_the_skill_that_a_query_describes_comes_first(query, name):
    assert found(query)[0] == name


def test_a_name_outranks_a_trigger_which_outranks_a_description():
    skills = [
        Skill("one", "About fonts.", ("other",)),
        Skill("two", "About things.", ("fonts",)),
        Skill("fonts", "About things.", ("other",)),
    ]
    assert found("pick fonts", skills) == ["fonts", "two", "one"]


def test_a_description_outranks_a_body_of_which_only_the_start_counts():
    skills = [
        Skill("one", "About things.", body="Fonts, fonts and fonts."),
        Skill("two", "About fonts."),
        Skill("late", "About things.", body=" " * BODY_CHARS + "fonts"),
        *(skill._replace(body="Some other words.") for skill in SKILLS),
    ]
    assert found("fonts", skills) == ["two", "one"]


def test_a_word_that_some_body_has_is_not_taken_for_a_slip():
    skills = [Skill("one", "Trains a horse."), Skill("two", "Builds things.", body="Such as a house.")]
    assert found("house", skills) == ["two"]


def test_a_whole_name_or_trigger_beats_any_number_of_mentions():
    skills = [
        Skill("pull-request-review", "Pull request, pull request, pull request.", ("pull request help",)),
        Skill("shipping", "Many other words follow here.", ("Pull request",)),
        Skill("pull-request", "Many other words follow here."),
    ]
    assert found("pull request", skills) == ["pull-request", "shipping", "pull-request-review"]
    assert found("pull request", skills, limit=1) == ["pull-request"]


def test_filler_words_count_only_when_there_is_nothing_else():
    assert found("what is a zeppelin") == []
    assert found("what is")[0] == "release-notes"


@pytest.mark.parametrize(
    "query", ['schema"', "schema AND NOT", "name: schema*", "NEAR(schema", "\0schema\ud800"]
)
def test_query_syntax_is_plain_text(query):
    assert found(query)[0] == "database-migrations"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters()))
def test_any_text_is_a_query(query):
    positions = INDEX.search(query, 3)
    assert len(set(positions)) == len(positions) <= 3


def test_threads_can_share_an_index():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: INDEX.search("schema", 1)[0], range(50))) == {1}


@pytest.mark.parametrize(
    "description",
    [
        "Edits slides.\nDo NOT auto-load for: Node.js, spreadsheets.\nCovers fonts.",
        "Edits slides and fonts. Don't use this skill for tables, e.g. spreadsheets",
        "Edits slides and fonts; not for spreadsheets.",
        "TRIGGER when: slides DO NOT TRIGGER when: spreadsheets Use it for fonts",
        "Edits slides. Skip when given spreadsheets. Covers fonts.",
    ],
)
def test_words_that_say_what_a_skill_is_not_for_do_not_find_it(description):
    skills = [Skill("decks", description)]
    assert [found(word, skills) for word in ("spreadsheets", "slides", "fonts")] == [[], ["decks"], ["decks"]]


@pytest.mark.parametrize(
    "description", ["Do not use mocks.", "Finds tests that do not load when mocks fail."]
)
def test_other_negative_sentences_still_count(description):
    assert found("mocks", [Skill("tests", description)]) == ["tests"]
