"""Full-text search of skills, in memory, ranked by BM25."""

import heapq
import re
import sqlite3
import threading
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cached_property
from typing import Protocol

from skillgen.files.read import decode
from skillgen.markdown.frontmatter import split
from skillgen.model.skill import SKILL_FILE, SkillTemplate

_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
# Bodies have a table of their own, or their length and their words would dilute the other columns' scores.
_SCHEMA = f"""
CREATE VIRTUAL TABLE skills USING fts5(name, triggers, description, content='', tokenize="{_TOKENIZER}");
CREATE VIRTUAL TABLE bodies USING fts5(body, content='', tokenize="{_TOKENIZER}");
"""
_INSERT = "INSERT INTO skills(rowid, name, triggers, description) VALUES (?, ?, ?, ?)"
_INSERT_BODY = "INSERT INTO bodies(rowid, body) VALUES (?, ?)"
# SQLite's scores are negative.
_SCORES = "SELECT rowid, -bm25(skills, 3.0, 2.0, 1.0) FROM skills WHERE skills MATCH ?"
_BODY_SCORES = "SELECT rowid, -0.5 * bm25(bodies) FROM bodies WHERE bodies MATCH ?"
_BODY_COUNT = "SELECT count(*) FROM bodies WHERE bodies MATCH ?"

# These two bound the time that a search takes, and the size of the site's index.
BODY_CHARS = 4000
_MOST_BODIES = 200

_SHORTEST_PREFIX = 3
_SHORTEST_MISTYPED = 5
_MOST_GUESSES = 10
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

# Words are letters and digits, as in SQLite's tokenizer. `_separator` spares what `\w` leaves out of them.
_PUNCTUATION = re.compile(r"[^\w\s]")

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

    def __init__(self, skills: Sequence[Searchable], bodies: Iterable[str]) -> None:
        """`bodies` has the text of each skill, in the same order. Only its start is searched."""
        self._named: dict[str, list[int]] = defaultdict(list)
        self._triggered: dict[str, list[int]] = defaultdict(list)
        self._vocabulary: set[str] = set()
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(_SCHEMA)
        with self._database:
            for position, (skill, body) in enumerate(zip(skills, bodies, strict=True)):
                self._add(position, skill, body)

    def search(self, query: str, limit: int) -> list[int]:
        """Best first: skills that the query names, those it is a trigger of, then any that share a word."""
        totals: dict[int, float] = defaultdict(float)
        for word, stem in stems_of(query_words(query)).items():
            for position, score in self._best_scores(word, stem).items():
                totals[position] += score
        if not totals:
            return []
        ranked = heapq.nlargest(limit, sorted(totals), key=totals.__getitem__)
        phrase = _phrase(query)
        triggered = sorted(self._triggered.get(phrase, []), key=lambda position: -totals[position])
        return list(dict.fromkeys(self._named.get(phrase, []) + triggered + ranked))[:limit]

    def export(self, bodies: Iterable[str]) -> dict[str, object]:
        """All that the site's script needs to rank as `search` does, as JSON values.

        A query's BM25 score is the sum of its words' scores, so those are worked out here, by SQLite.
        Each stem has a flat list: a skill's position, its score, the next position, and so on.
        The index keeps no text, so it needs the `bodies` again.
        """
        as_typed = {word for body in bodies for word in body[:BODY_CHARS].split()}
        stems = stems_of(sorted(self._vocabulary.union(words(" ".join(as_typed)))))
        # A stem cannot be asked for, as SQLite would stem it again: any word that has it stands in.
        stand_ins = {stem: word for word, stem in stems.items()}
        scores = []
        for stem, word in sorted(stand_ins.items()):
            if rows := sorted(self._scores(word).items()):
                scores.append([stem, [n for at, score in rows for n in (at, float(f"{score:.4g}"))]])
        return {
            "symbolNames": _SYMBOL_NAMES,
            "symbolName": _SYMBOL_NAME.pattern,
            "cyrillicWord": _CYRILLIC_WORD.pattern,
            "unspacedRun": _UNSPACED_RUN.pattern,
            "ideograph": _IDEOGRAPH.pattern,
            "filler": sorted(_FILLER),
            "shortestPrefix": _SHORTEST_PREFIX,
            "shortestMistyped": _SHORTEST_MISTYPED,
            "mostGuesses": _MOST_GUESSES,
            "named": list(self._named.items()),
            "triggered": list(self._triggered.items()),
            "vocabulary": [word for stems in self._stems_by_initial.values() for word in stems],
            "scores": scores,
        }

    def _add(self, position: int, skill: Searchable, body: str) -> None:
        name, triggers = _phrase(skill.name), list(map(_phrase, skill.triggers))
        self._named[name].append(position)
        for trigger in triggers:
            self._triggered[trigger].append(position)
        description = f"{_phrase(without_exclusions(skill.description))} {_acronym(name)}"
        columns = name, " ".join(triggers), description
        self._vocabulary.update(*map(str.split, columns))
        self._database.execute(_INSERT, (position, *columns))
        self._database.execute(_INSERT_BODY, (position, searchable(body[:BODY_CHARS])))

    def _best_scores(self, word: str, stem: str) -> dict[int, float]:
        """A word that describes no skill may be unfinished, or, if no body has it either, mistyped."""
        best, known = self._scores(word), self._stems_by_initial.get(stem[0], {})
        if len(word) < _SHORTEST_PREFIX or stem in known.values():
            return best
        guesses = [other for other in known if other.startswith((word, stem))]
        if not guesses and not best and len(word) >= _SHORTEST_MISTYPED:
            guesses = [it for it in known if _is_one_slip(word, it) or _is_one_slip(stem, known[it])]
        for guess in guesses[:_MOST_GUESSES]:
            for position, score in self._scores(guess).items():
                best[position] = max(score, best.get(position, 0))
        return best

    def _scores(self, word: str) -> dict[int, float]:
        # Quoted, so that it is never an operator.
        quoted = [f'"{word}"']
        with self._lock:
            scores = dict(self._database.execute(_SCORES, quoted))
            if self._database.execute(_BODY_COUNT, quoted).fetchone()[0] <= _MOST_BODIES:
                for position, score in self._database.execute(_BODY_SCORES, quoted):
                    scores[position] = scores.get(position, 0) + score
        return scores

    @cached_property
    def _stems_by_initial(self) -> dict[str, dict[str, str]]:
        """The stem of each word of a name, trigger or description, shortest word first."""
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for word, stem in stems_of(sorted(self._vocabulary, key=lambda word: (len(word), word))).items():
            groups[stem[0]][word] = stem
        return groups


def _is_one_slip(typed: str, word: str) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped."""
    if abs(len(typed) - len(word)) > 1:
        return False
    while typed and typed[:1] == word[:1]:
        typed, word = typed[1:], word[1:]
    return typed[1:] in (word, word[1:]) or typed in (word[1:], word[:2][::-1] + word[2:])


def stems_of(vocabulary: Iterable[str]) -> dict[str, str]:
    """The form under which SQLite holds each word."""
    listed = list(vocabulary)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f'CREATE VIRTUAL TABLE words USING fts5(word, tokenize="{_TOKENIZER}")')
        database.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        database.executemany("INSERT INTO words(rowid, word) VALUES (?, ?)", enumerate(listed))
        return {listed[row]: stem for row, stem in database.execute("SELECT doc, term FROM stems") if stem}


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


def body_of(page: bytes) -> str:
    """The text to search in a finished SKILL.md."""
    return split(decode(page, SKILL_FILE), SKILL_FILE).body.strip()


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
    return _PUNCTUATION.sub(_separator, searchable(text)).replace("_", " ").split()


def query_words(query: str) -> list[str]:
    """The distinct words of a query, without filler unless there is nothing else."""
    distinct = list(dict.fromkeys(words(query)))
    return [word for word in distinct if word not in _FILLER] or distinct


def _separator(match: re.Match[str]) -> str:
    """Combining marks, such as the vowels of Hindi, and private-use characters belong to their word."""
    return match[0] if unicodedata.category(match[0]).startswith(("M", "Co")) else " "


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    # One ideograph can be a whole word; one letter of a syllabary cannot.
    singles = _IDEOGRAPH.findall(run) if pairs else [run]
    return f" {' '.join(pairs + singles)} "
