"""An in-memory full-text index of skills, ranked by BM25."""

import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from skillgen.commands.search.terms import query_words, searchable, words

_SCHEMA = """
CREATE VIRTUAL TABLE skills USING fts5(
    name, triggers, description, content='',
    tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
)
"""
_INSERT = "INSERT INTO skills(rowid, name, triggers, description) VALUES (?, ?, ?, ?)"
_ANY_MATCH = "SELECT 1 FROM skills WHERE skills MATCH ? LIMIT 1"
_RANK = "SELECT rowid FROM skills WHERE skills MATCH ? ORDER BY bm25(skills, 3.0, 2.0, 1.0), rowid LIMIT ?"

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

    def _add(self, position: int, skill: Searchable) -> None:
        name = _phrase(skill.name)
        triggers = [_phrase(trigger) for trigger in skill.triggers]
        self._named[name].append(position)
        for trigger in triggers:
            self._triggered[trigger].append(position)
        description = f"{searchable(skill.description)} {_acronym(name)}"
        self._database.execute(_INSERT, (position, name, " ".join(triggers), description))

    def _term(self, word: str) -> str:
        """Quote a word, so it is never an operator. One that no skill has may start a longer one."""
        quoted = f'"{word}"'
        if len(word) < _SHORTEST_PREFIX or self._database.execute(_ANY_MATCH, (quoted,)).fetchone():
            return quoted
        return f"{quoted}*"


def _phrase(text: str) -> str:
    return " ".join(words(text))


def _acronym(name: str) -> str:
    initials = "".join(word[0] for word in name.split())
    return initials if len(initials) >= _SHORTEST_ACRONYM else ""
