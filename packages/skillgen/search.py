"""Full-text search of skills, in memory, ranked by BM25."""

import re
import sqlite3
import threading
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Protocol

from skillgen.model.skill import SkillTemplate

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

# Not in the Agent Skills spec, but common in public skills, and written to be searched.
_KEYWORD_FIELDS = ("triggers", "trigger_patterns", "tags", "keywords")

# Names that would shrink to "c", "f" or "net" once punctuation is dropped.
_SYMBOL_NAMES = {"c#": "csharp", "f#": "fsharp", "c++": "cpp", ".net": "dotnet"}
_SYMBOL_NAME = re.compile(r"(?<![a-z])(?:[cf]#|c\+\+)|\.net(?![a-z])")

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"
_THAI = "\u0e01-\u0e4e"
_UNSPACED_RUN = re.compile(f"[{_HAN}{_KANA}{_HANGUL}{_THAI}]+")
_IDEOGRAPH = re.compile(f"[{_HAN}]")

# SQLite stems English only. Russian inflects at the end of a word, so its start serves as the stem.
_CYRILLIC_WORD = re.compile("([\u0430-\u045f]{5})[\u0430-\u045f]+")

# All but letters and digits, as in SQLite's tokenizer. `_separator` spares what `\w` leaves out of words.
_ASCII_SEPARATOR = re.compile("[^a-z0-9]+")
_SEPARATOR = re.compile(r"[\W_]")

# A sentence that says what a skill is not for, such as "Do NOT auto-load for: ..." or "Not for ...".
_EXCLUSION = re.compile(
    r"""
    (?: \b(?=[DNS]) | (?<=[.;,\u2013\u2014]\s) )
    (?i:
        (?: do\s+not | don['\u2019]t | never ) \s+ (?: auto-?load | load | use | trigger | invoke | activate )
            (?: \s+ (?: it | this | this\s+skill ) )? (?: \s+ (?: for | when | if | on ) \b | : )
        | not \s+ (?: (?: intended | meant | suitable ) \s+ )? for \b
        | skip \s+ (?: only \s+ )? (?: for | when | if ) \b
    )
    .*?
    (?: (?<!e\.g)(?<!i\.e) [.!?] (?!\S) | (?=\b (?: Use | USE | TRIGGER | Auto-loads ) \b) | \Z )
    """,
    re.VERBOSE | re.DOTALL,
)

# Descriptions rarely say "I" or "my", so rarity alone would rank these above the words that matter.
_FILLER = frozenset(
    """a about after all am an and any are as at be been before being but by can could d did do does don
    for from get had has have he help her here him his how i if in into is it its just let like ll m me
    my need no not of on or our out please re s she should so some t than that the their them then there
    these they this those to too up us use ve very want was we were what when where which who why will
    with would you your""".split()  # noqa: SIM905 (one word a line would fill two screens)
)


class Searchable(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def triggers(self) -> Sequence[str]: ...
    @property
    def description(self) -> str: ...


class SkillSearch:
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
    """The form under which SQLite holds each word."""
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


def triggers_of(skill: SkillTemplate) -> tuple[str, ...]:
    """Its triggers, then the keywords of other ecosystems, which count as triggers."""
    triggers = list(skill.auto_load_triggers)
    for key in _KEYWORD_FIELDS:
        value = skill.fields.get(key)
        keywords = value.split(",") if isinstance(value, str) else value
        if isinstance(keywords, list | tuple):
            triggers += (word.strip() for word in keywords if isinstance(word, str) and word.strip())
    return tuple(triggers)


def without_exclusions(description: str) -> str:
    """A skill must not be found by the words that say when not to use it."""
    return _EXCLUSION.sub(" ", description)


def searchable(text: str) -> str:
    """Fold case and width, and cut scripts that have no spaces into overlapping pairs."""
    text = unicodedata.normalize("NFKC", text).casefold()
    if any(name in text for name in _SYMBOL_NAMES):
        text = _SYMBOL_NAME.sub(lambda match: f" {_SYMBOL_NAMES[match[0]]} ", text)
    if text.isascii():
        return text
    text = _CYRILLIC_WORD.sub(r"\1", text.replace("\u0451", "\u0435"))
    return _UNSPACED_RUN.sub(_pairs, text)


def words(text: str) -> list[str]:
    """Split text into its searchable words, in order."""
    text = searchable(text)
    spaced = _ASCII_SEPARATOR.sub(" ", text) if text.isascii() else _SEPARATOR.sub(_separator, text)
    return spaced.split()


def query_words(query: str) -> list[str]:
    """The distinct words of a query, without filler unless there is nothing else."""
    distinct = list(dict.fromkeys(words(query)))
    return [word for word in distinct if word not in _FILLER] or distinct


def spelling_rules() -> dict[str, object]:
    """The tables and patterns above, for the site's script to spell a query by."""
    return {
        "symbolNames": _SYMBOL_NAMES,
        "symbolName": _SYMBOL_NAME.pattern,
        "cyrillicWord": _CYRILLIC_WORD.pattern,
        "unspacedRun": _UNSPACED_RUN.pattern,
        "ideograph": _IDEOGRAPH.pattern,
        "filler": sorted(_FILLER),
    }


def _separator(match: re.Match[str]) -> str:
    """Combining marks, such as the vowels of Hindi, and private-use characters belong to their word."""
    return match[0] if unicodedata.category(match[0]).startswith(("M", "Co")) else " "


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    # One ideograph can be a whole word; one letter of a syllabary cannot.
    singles = _IDEOGRAPH.findall(run) if pairs else [run]
    return f" {' '.join(pairs + singles)} "
