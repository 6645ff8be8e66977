"""Both sides change a generated page, whose sections end in code and repeat lines and headings.

A line with a number in it stands once, so the tests know which section it was written in.
"""

import copy
import random
import re
from collections import Counter
from itertools import count

import pytest
from attrs import define

from skillgen.merge.placed import joined
from skillgen.merge.three_way import merge

REPEATED = ("Run the tests again.", "Then:")
PAGES = 60


@define(eq=False)
class Section:
    id: int
    title: str
    prose: list[str]
    code: list[str]
    after: list[str]
    children: list["Section"]


class Author:
    def __init__(self, seed):
        self.chance, self.numbers = random.Random(seed), count(1)
        self.ids = {}
        """The section that each top title was given to."""
        self.reworded = {}
        """The line that each rewording replaces."""

    def word(self):
        return "".join(self.chance.choices("abcdefghijklmnopqrstuvwxyz", k=7))

    def line(self):
        return f"{self.word()} {self.word()} {self.word()} {next(self.numbers)}."

    def lines(self, least):
        return [self.line() for _ in range(least)] + self.chance.choices(REPEATED, k=self.chance.randrange(2))

    def section(self, title=None):
        """An "Example" may have a sibling of that title, so it has a line that nobody changes."""
        number = next(self.numbers)
        prose = self.lines(self.chance.randrange(3))
        if title is None:
            self.ids[title := self.word()] = number
            titles = self.chance.sample(["Steps", "Example", "Example"], self.chance.randrange(4))
            return Section(number, title, prose, self.lines(1), [], list(map(self.section, titles)))
        return Section(number, title, prose, self.lines(1), [], [])

    def page(self):
        return [self.section() for _ in range(self.chance.randrange(1, 5))]

    def changed(self, page, steps, among=None):
        page, chance = copy.deepcopy(page), self.chance
        for step in chance.choices(steps, k=chance.randrange(1, 5)):
            if not (tops := [it for it in page if among is None or it.id in among]):
                break
            top = chance.choice(tops)
            section = chance.choice([top, *top.children])
            lines = chance.choice([section.prose, section.code, section.after])
            at = chance.randrange(len(lines) + 1)
            if step == "append":
                section.after.append(self.line())
            elif step == "insert":
                lines.insert(at, self.line())
            elif step == "delete":
                del lines[at : at + 1]
            elif step == "reword" and at < len(lines):
                old, lines[at] = lines[at], f"{lines[at]} {self.word()} {next(self.numbers)}."
                self.reworded[lines[at]] = self.reworded.get(old, old)
            elif step == "rewrite":
                section.code = self.lines(chance.randrange(1, 3))
            elif step == "add":
                page.insert(page.index(top) + 1, self.section())
            elif step == "add below":
                top.children.insert(chance.randrange(len(top.children) + 1), self.section("Example"))
            elif step == "rename":
                top.title = self.word()
                self.ids[top.title] = top.id
            elif step == "remove":
                (page if section is top else top.children).remove(section)
            elif step == "move":
                page.remove(top)
                page.insert(chance.randrange(len(page) + 1), top)
        return page

    def places(self, lines):
        """For each line that stands once: the section at the top, and the subsection, that it is in."""
        found = {}
        for top in re.split(r"(?m)^## ", "".join(lines))[1:]:
            for index, text in enumerate(re.split(r"(?m)^### ", top)):
                title = text.partition("\n")[0]
                place = self.ids[top.partition("\n")[0]], index and title
                found |= dict.fromkeys(
                    re.findall(r"(?m)^[a-zRT].*\d\.$", text), (*place, *re.findall(r"Case \d+", text))
                )
        return found


def written(page):
    def blocks(section, marks):
        yield f"{marks} {section.title}"
        yield "\n".join([f"Case {section.id}"] * (section.title == "Example") + section.prose)
        yield "\n".join(["```sh", *section.code, "```"])
        yield from section.after
        for child in section.children:
            yield from blocks(child, "###")

    body = "\n\n".join(filter(None, (block for it in page for block in blocks(it, "##"))))
    return f"---\nname: page\n---\n# Page\n\n{body}\n".splitlines(keepends=True)


LINES = ("append", "append", "insert", "delete", "reword", "reword")
ALL = (*LINES, "rewrite", "add", "add", "add below", "rename", "remove", "move")


@pytest.mark.parametrize("kind", ["page", "markdown"])
@pytest.mark.parametrize("seed", range(2))
def test_a_merge_loses_no_line_and_moves_none_to_another_section(kind, seed):
    author, merged = Author(f"{kind} {seed}"), 0
    for _ in range(PAGES):
        page = author.page()
        base, mine, today = map(written, (page, author.changed(page, ALL), author.changed(page, ALL)))
        changes = merge(base, mine, today, kind)
        if any(it.clash for it in changes):
            continue
        merged += 1
        was, ours, theirs, now = map(author.places, (base, mine, today, result := joined(today, changes)))
        new = {line: place for line, place in (ours | theirs).items() if line not in was}
        kept = {line: place for line, place in was.items() if line in ours and line in theirs}
        assert {line: now.get(line) for line in new | kept} == new | kept
        assert now.keys() <= ours.keys() | theirs.keys()
        assert all(times == 1 for line, times in Counter(result).items() if line[:-1] in now)
    assert merged > PAGES / 2


@pytest.mark.parametrize("kind", ["markdown", "text"])
@pytest.mark.parametrize("seed", range(2))
def test_keeping_mine_deletes_no_line_that_the_user_did_not_touch(kind, seed):
    author, stopped = Author(f"{kind} {seed}"), 0
    # A line in wholly new words, just where the user's stood, counts as upstream's version of that line.
    steps = [it for it in ALL if it not in ("rewrite", "delete")]
    for _ in range(PAGES):
        page = author.page()[:2]
        edited = author.changed(page, LINES if kind == "text" else ALL)
        base, mine, today = map(written, (page, edited, author.changed(page, steps)))
        changes = merge(base, mine, today, kind)
        stopped += any(it.clash for it in changes)
        result = joined(today, changes, "mine")
        touched = {line[:-1] for line in Counter(base) - Counter(mine)}
        ours, theirs = author.places(mine), author.places(today)
        wanted = {line for line in theirs if author.reworded.get(line, line) not in touched}
        wanted |= ours.keys() - author.places(base).keys()
        assert wanted <= {line[:-1] for line in result}
    assert stopped


@pytest.mark.parametrize("seed", range(2))
def test_two_branches_that_change_different_sections_merge_either_way_round(seed):
    author = Author(seed)
    for _ in range(PAGES):
        page = [author.section() for _ in range(4)]
        ids = author.chance.sample([it.id for it in page], 4)
        left = author.changed(page, (*LINES, "rewrite", "add", "add below", "rename", "move"), ids[:2])
        right = author.changed(
            page, (*LINES, "rewrite", "add", "add below", "rename", "remove", "move"), ids[2:]
        )
        base, *sides = map(written, (page, left, right))
        for ours, theirs in (sides, sides[::-1]):
            changes = merge(base, ours, theirs, "page")
            assert not any(it.clash for it in changes)
            new = author.places(ours) | author.places(theirs)
            new = {line: place for line, place in new.items() if f"{line}\n" not in base}
            assert new.items() <= author.places(joined(theirs, changes)).items()
