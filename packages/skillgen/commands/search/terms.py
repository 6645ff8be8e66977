"""Spells skills and queries the same way, so that SQLite's tokenizer finds the same words in both."""

import re
import unicodedata

from skillgen.model.skill import SkillTemplate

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
