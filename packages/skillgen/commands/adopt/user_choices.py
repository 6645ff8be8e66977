"""The parts that the user names as their own, and the refusals that ask for them."""

import shlex
from collections.abc import Collection, Sequence
from typing import NamedTuple

from skillgen.commands.adopt.blocks import blocks_of, name_of, named_parts
from skillgen.commands.adopt.parsed_skill import ParsedSkill
from skillgen.errors import ConflictError, Problem, fault, suggest
from skillgen.overlays.address import Address


class UserChoices(NamedTuple):
    sections: Sequence[str] = ()
    fields: Sequence[str] = ()
    files: Sequence[str] = ()

    def _each(self) -> list[tuple[str, str]]:
        kinds = zip(("section", "field", "file"), self, strict=True)
        return [(kind, name) for kind, names in kinds for name in dict.fromkeys(names)]

    @property
    def flags(self) -> str:
        return " ".join(f"--{kind} {shlex.quote(name)}" for kind, name in self._each())

    @property
    def words(self) -> str:
        return ", ".join(f'the {kind} "{name}"' for kind, name in self._each())

    def parts(self, *bodies: str) -> set[Address]:
        return {part for selector in self.sections for part in named_parts(selector, *bodies)}

    def check(self, path: str, pages: Sequence[ParsedSkill], files: Collection[str]) -> None:
        bodies = [page.body for page in pages]
        for selector in self.sections:
            if not named_parts(selector, *bodies):
                known = (name_of(part) for body in bodies for part in blocks_of(body))
                raise fault(path, None, f'no section "{selector}"', suggest(selector, known, "Its sections"))
        fields = [key for page in pages for key in page.fields]
        for kind, names, present in (("field", self.fields, fields), ("file", self.files, files)):
            if name := next((name for name in names if name not in present), None):
                raise fault(path, None, f'no {kind} "{name}"', suggest(name, present, f"Its {kind}s"))


def cannot_tell(path: str, differing: UserChoices, is_recorded: bool) -> ConflictError:
    cause = "the pack has changed since this was generated, and git does not have the generated text"
    fix = f"run again with the skill's id and those of these that you edited: {differing.flags}"
    if not is_recorded:
        cause = "this is a version of the pack's skill, but no manifest says which"
        fix += "; if you edited none, run `skillgen emit --force`, which saves a copy"
    return ConflictError(Problem(path, None, cause, fix))


def clash(path: str, parts: UserChoices) -> ConflictError:
    fix = f"compare with `skillgen check`; to keep your version, give the skill's id and {parts.flags}"
    return ConflictError(Problem(path, None, f"you and upstream both changed {parts.words}", fix))
