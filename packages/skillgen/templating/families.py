"""The families that a pack declares, and the items that each has."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skillgen.errors import Problem, fault
from skillgen.limits import FAMILY_MEMBERS
from skillgen.model.pack import Pack
from skillgen.model.values import Record, label_of


class Family(NamedTuple):
    """An entry of `families`, and where its parts stand in `pack.yaml`."""

    name: str
    for_each: str
    id: str
    path: str
    line: int
    for_each_line: int
    id_line: int

    def items(self, value: Any) -> Sequence[Any]:
        """From the value of `for-each`. Each entry of a mapping is an item with `key` and `value`."""
        if isinstance(value, Mapping):
            value = [Record(key=key, value=item) for key, item in value.items()]
        if not isinstance(value, list | tuple | range):
            fix = "write an expression such as data.recipes, with no quotes of its own"
            raise fault(self.path, self.for_each_line, '"for-each" must give a list or a mapping', fix)
        if len(value) > FAMILY_MEMBERS:
            cause = f'the family "{self.name}" has more items than the limit of {FAMILY_MEMBERS:,}'
            raise fault(self.path, self.for_each_line, cause, "split it")
        return value

    def describe(self, index: int, item: Any) -> str:
        """Such as `item 3 of data.recipes (name: backup)`."""
        label = label_of(item) if isinstance(item, Mapping) else str(item)[:60]
        return f"item {index + 1} of {self.for_each}" + (f" ({label})" if label else "")

    def with_item_named(self, problem: Problem, index: int, item: Any) -> Problem:
        """All the items pass through the same line of a template, so its number is not enough."""
        return problem._replace(cause=f"{problem.cause}, for {self.describe(index, item)}")


def families_of(pack: Pack) -> dict[str, Family]:
    if not (pack.file and pack.raw and pack.file.families):
        return {}
    path, raw = pack.file_path, pack.raw["families"]
    return {
        name: Family(
            name,
            family.for_each,
            family.id,
            path,
            raw.line(name) or 1,
            raw[name].line("for-each") or 1,
            raw[name].line("id") or 1,
        )
        for name, family in pack.file.families.items()
    }
