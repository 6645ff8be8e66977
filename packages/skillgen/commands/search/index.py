"""An in-memory full-text index of skills, ranked by BM25."""

import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Protocol

from skillgen.commands.search.terms import query_words, searchable, spelling_rules, without_exclusions, words

_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
_SCHEMA = f"""CREATE VIRTUAL TABLE skills USING fts5(
    name, triggers, description, content='', tokenize="{_TOKENIZER}"
)"""
_INSERT = "INSERT INTO skills(rowid, name, triggers, description) VALUES (?, ?, ?, ?)"
_ANY_MATCH = "SELECT 1 FROM skills WHERE skills MATCH ? LIMIT 1"
# Lower is better.
_SCORE = "bm25(skills, 3.0, 2.0, 1.0)"
_RANK = f"SELECT rowid FROM skills WHERE skills MATCH ? ORDER BY {_SCORE}, rowid LIMIT ?"
_SCORES = f"SELECT rowid, -{_SCORE} FROM skills WHERE skills MATCH ? ORDER BY rowid"

_SHORTEST_PREFIX = 3
_SHORTEST_ACRONYM = 3


class Searchable(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def triggers(self) -> Sequence[str]: ...
    @property
    def description(self) -> str: ...


class SearchIndex:
    """Finds positions in a fixed list of skills. Safe to share between threads."""

    def __init__(self, skills: Sequence[Searchable]) -> None:
        self._skills = skills
        self._named: dict[str, list[int]] = defaultdict(list)
        self._triggered: dict[str, list[int]] = defaultdict(list)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        with self._database:
            self._database.execute(_SCHEMA)
            for position, skill in enumerate(skills):
                self._add(position, skill)

    def search(self, query: str, limit: int) -> list[int]:
        """Best first: skills that the query names, those it is a trigger of, then any that share a word."""
        wanted = query_words(query)
        if not wanted:
            return []
        with self._lock:
            expression = " OR ".join(self._term(word) for word in wanted)
            ranked = [position for (position,) in self._database.execute(_RANK, (expression, limit))]
        phrase = _phrase(query)
        triggered = self._triggered.get(phrase, [])
        best_triggered = [position for position in ranked if position in triggered]
        return list(dict.fromkeys(self._named.get(phrase, []) + best_triggered + triggered + ranked))[:limit]

    def export(self) -> dict[str, object]:
        """All that the site's script needs to rank as `search` does, as JSON values.

        A query's BM25 score is the sum of its words' scores, so those are worked out here, by SQLite.
        Each stem has a flat list: a skill's position, its score, the next position, and so on.
        """
        texts = (text for skill in self._skills for text in _columns(skill))
        stems = stems_of(sorted({word for text in texts for word in words(text)}))
        # A stem cannot be asked for, as SQLite would stem it again: any word that has it stands in.
        stand_ins = {stem: word for word, stem in stems.items()}
        scores = []
        with self._lock:
            for stem, word in sorted(stand_ins.items()):
                rows = self._database.execute(_SCORES, (f'"{word}"',))
                scores.append([stem, [n for at, score in rows for n in (at, float(f"{score:.5g}"))]])
        return {
            **spelling_rules(),
            "shortestPrefix": _SHORTEST_PREFIX,
            "named": list(self._named.items()),
            "triggered": list(self._triggered.items()),
            "scores": scores,
        }

    def _add(self, position: int, skill: Searchable) -> None:
        self._named[_phrase(skill.name)].append(position)
        for trigger in skill.triggers:
            self._triggered[_phrase(trigger)].append(position)
        self._database.execute(_INSERT, (position, *_columns(skill)))

    def _term(self, word: str) -> str:
        """Quote a word, so it is never an operator. One that no skill has may start a longer one."""
        quoted = f'"{word}"'
        if len(word) < _SHORTEST_PREFIX or self._database.execute(_ANY_MATCH, (quoted,)).fetchone():
            return quoted
        return f"{quoted}*"


def stems_of(vocabulary: Iterable[str]) -> dict[str, str]:
    """The form under which the index holds each word."""
    listed = list(vocabulary)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f'CREATE VIRTUAL TABLE words USING fts5(word, tokenize="{_TOKENIZER}")')
        database.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        database.executemany("INSERT INTO words(rowid, word) VALUES (?, ?)", enumerate(listed))
        return {listed[row]: stem for row, stem in database.execute("SELECT doc, term FROM stems") if stem}


def _columns(skill: Searchable) -> tuple[str, str, str]:
    name = _phrase(skill.name)
    description = f"{searchable(without_exclusions(skill.description))} {_acronym(name)}"
    return name, " ".join(map(_phrase, skill.triggers)), description


def _phrase(text: str) -> str:
    return " ".join(words(text))


def _acronym(name: str) -> str:
    initials = "".join(word[0] for word in name.split())
    return initials if len(initials) >= _SHORTEST_ACRONYM else ""
