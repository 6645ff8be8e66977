"""Problems as data, and the errors that carry them."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, Self


def slashed(path: str) -> str:
    """A path as messages show it: with forward slashes on every system, as in git."""
    return path.replace(os.sep, "/")


class Problem(NamedTuple):
    """One fault or warning: where it is, what is wrong, and how to put it right."""

    path: str | None
    line: int | None
    cause: str
    fix: str = ""

    def __str__(self) -> str:
        path = self.path and slashed(self.path)
        place = f"{path}:{self.line}: " if self.line else f"{path}: "
        return (place if self.path else "") + self.cause + (f"\n  {self.fix}" if self.fix else "")


class Remark(Problem):
    """A warning that stays true for as long as its skills stay as they are.

    One that is found while a skill is built is about that skill. Any other is about all, until `about` says.
    """

    skills: Sequence[str] = ()
    wording: Callable[[Sequence[str]], str] | None = None

    def about(self, skills: Iterable[str], wording: Callable[[Sequence[str]], str] | None = None) -> Self:
        """For a cause that names the skills, `wording` gives it for just those that a run changes."""
        remark = type(self)(*self)
        remark.skills, remark.wording = tuple(skills), wording
        return remark


def due(warnings: Iterable[Problem], changed: Collection[str] | None) -> Iterator[Problem]:
    """What to say in a run that writes the skills `changed`. With None, every remark is due."""
    for it in warnings:
        if not isinstance(it, Remark):
            yield it
            continue
        skills = [name for name in it.skills if changed is None or name in changed]
        if skills or (not it.skills and (changed is None or changed)):
            yield it._replace(cause=it.wording(skills)) if it.wording else it


# The kinds of problem that other code acts on, so that it does not depend on a message's words.
class LeftOut(Problem):
    """A file or folder of a pack is not taken."""


class NotRead(Problem):
    """A file would be read if it had another name or place."""


class Repaired(Remark):
    """A skill's frontmatter is not written as it was typed."""


class OverLimit(Remark):
    """A field is longer than the spec allows."""


class NotOffered(Remark):
    """A repository has more than it offers."""


class NoSuchSkill(Problem):
    """An entry picks a skill that its source does not have. The cause starts with that source."""


class IdClash(Problem):
    """Two different skills have one id."""


class RequiredSkill(Problem):
    """A skill that a pack requires is not selected."""


class RepeatedKey(Problem):
    """A mapping has one key twice."""


class SkillgenError(Exception):
    """Bad usage or input. Holds every problem that the run found."""

    exit_code = 2

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class ConflictError(SkillgenError):
    """The input is fine, but writing would destroy something in the output folder."""

    exit_code = 1


class EntryError(SkillgenError):
    """One entry of an archive or a commit cannot be unpacked."""


def fault(path: str | None, line: int | None, cause: str, fix: str = "") -> SkillgenError:
    """An error with one problem, ready to raise."""
    return SkillgenError(Problem(path, line, cause, fix))


def os_fault(error: OSError, path: str, doing: str) -> SkillgenError:
    """An operating system error in our own form; `doing` is a verb such as "read"."""
    fix = "check the path, its permissions and the free space, then run again"
    return fault(path, None, f"cannot {doing} it: {error.strerror or error}", fix)


def nearest(word: str, options: Iterable[str]) -> str | None:
    """The option that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    folded = {option.casefold(): option for option in options}
    return next((folded[match] for match in get_close_matches(word.casefold()[:200], folded, 1)), None)


def first_few(names: Sequence[str], most: int = 5) -> str:
    """Such as `a, b and 7 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def suggest(word: str, options: Iterable[str], label: str = "Choose from") -> str:
    """A fix for an unknown name: the nearest option, then the list."""
    names = list(dict.fromkeys(options))
    guess = nearest(word, names)
    listing = f"{label}: {first_few(names, 30) or 'none'}"
    return f'did you mean "{guess}"? {listing}' if guess else listing


class Report:
    """Gathers the faults and warnings of a run, so that the user sees all of them at once."""

    def __init__(self) -> None:
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self.changed: set[str] | None = None
        """The skills that the run writes, once that is known. No remark on any other is due."""

    def error(self, path: str | None, line: int | None, cause: str, fix: str = "") -> None:
        self.errors.append(Problem(path, line, cause, fix))

    def warn(self, path: str | None, line: int | None, cause: str, fix: str = "") -> None:
        self.warnings.append(Problem(path, line, cause, fix))

    def leave_out(self, path: str, why: str, fix: str) -> None:
        self.warnings.append(LeftOut(path, None, f"left out: {why}", fix))

    def collecting(self) -> "Report":
        """Notes an error raised in the `with` block, and carries on after it."""
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool | None:
        if not isinstance(error, SkillgenError):
            return False
        self.errors += error.problems
        return True

    def raise_errors(self) -> None:
        if self.errors:
            raise SkillgenError(*dict.fromkeys(self.errors))
