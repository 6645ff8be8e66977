"""The parts that the user names as their own, and the refusals that ask for them."""

import shlex
from collections.abc import Collection, Sequence
from typing import NamedTuple

from skillgen.adoption.blocks import blocks_of, name_of, named_parts
from skillgen.errors import ConflictError, Problem, fault, suggest
from skillgen.resolver.edits import Part


class Names(NamedTuple):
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

    def parts(self, path: str, *bodies: str) -> set[Part]:
        found: set[Part] = set()
        for selector in self.sections:
            if not (parts := named_parts(selector, *bodies)):
                known = [name_of(part, blocks) for blocks in map(blocks_of, bodies) for part in blocks]
                fix = suggest(selector, filter(None, known), "Its sections")
                raise fault(path, None, f'no section "{selector}"', fix)
            found |= parts
        return found

    def check_fields(self, path: str, known: Collection[str]) -> None:
        for key in self.fields:
            if key not in known:
                raise fault(path, None, f'no field "{key}"', suggest(key, known, "Its fields"))


def cannot_tell(path: str, differing: Names) -> ConflictError:
    cause = "the pack has changed since this was generated, and git does not have the generated text"
    fix = f"run again with the skill's id and those of these that you edited: {differing.flags}"
    return ConflictError(Problem(path, None, cause, fix))


def clash(path: str, parts: Names) -> ConflictError:
    fix = f"compare with `skillgen check`; to keep your version, give the skill's id and {parts.flags}"
    return ConflictError(Problem(path, None, f"you and upstream both changed {parts.words}", fix))
