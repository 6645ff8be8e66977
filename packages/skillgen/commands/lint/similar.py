"""Finds descriptions that are too alike, without comparing each with all the others."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import chain

_SHARED = 0.8
_CANDIDATES = 4
# Chinese and Japanese have no spaces, so there a word is a pair of characters.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\u3040-\u30ff\u3400-\u9fff]+[+#]*")
_FILLER = frozenset(
    _WORD.findall("a an and are as at be by for from in is it of on or that the this to with")
)


def alike(descriptions: Sequence[str]) -> Iterator[tuple[int, int]]:
    """For each description that shares 80% of its words with an earlier one: both their indexes.

    Two such texts must share one of the rarest fifth of each one's words, so only those are looked up. Each
    word leads to its last few texts alone, which keeps the work linear.
    """
    bags = [frozenset(_WORD.findall(text.casefold())) - _FILLER for text in descriptions]
    uses = Counter(chain.from_iterable(bags))
    rank = {word: place for place, word in enumerate(sorted(sorted(uses), key=uses.__getitem__))}
    first: dict[frozenset[str], int] = {}
    recent: dict[str, deque[int]] = {}
    for index, bag in enumerate(bags):
        if first.setdefault(bag, index) != index:
            yield first[bag], index
            continue
        rare = sorted(bag, key=rank.__getitem__)[: len(bag) // 5 + 1]
        for other in sorted({other for word in rare for other in recent.get(word, ())}):
            shared = len(bag & bags[other])
            if shared >= _SHARED * (len(bag) + len(bags[other]) - shared):
                yield other, index
                break
        for word in rare:
            if uses[word] > 1:
                recent.setdefault(word, deque(maxlen=_CANDIDATES)).append(index)
