"""The families that a pack declares, and the items that each has."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from skillgen.errors import Problem, SkillgenError, fault
from skillgen.limits import FAMILY_FILES, FAMILY_MEMBERS
from skillgen.model.pack import Draft, Member, Pack
from skillgen.model.targets import DEFAULT_TARGET
from skillgen.model.values import Record, label_of
from skillgen.templating.jinja import Jinja
from skillgen.templating.variables import Destination

_ITEMS_NAMED = 3


class Family(NamedTuple):
    """An entry of `families`, and where its parts stand in `pack.yaml`."""

    name: str
    for_each: str
    id: str
    path: str
    line: int
    for_each_line: int
    id_line: int

    def items(self, value: Any, template: Draft) -> Sequence[Any]:
        """From the value of `for-each`. Each entry of a mapping is an item with `key` and `value`."""
        if isinstance(value, Mapping):
            value = [Record(key=key, value=item) for key, item in value.items()]
        if not isinstance(value, list | tuple | range):
            fix = "write an expression such as data.recipes, with no quotes of its own"
            raise fault(self.path, self.for_each_line, '"for-each" must give a list or a mapping', fix)
        if len(value) > FAMILY_MEMBERS:
            cause = f'the family "{self.name}" has more items than the limit of {FAMILY_MEMBERS:,}'
            raise fault(self.path, self.for_each_line, cause, "split it")
        if len(value) * (len(template.resources) + 1) > FAMILY_FILES:
            cause = f'the members of "{self.name}" have more files in all than the limit of {FAMILY_FILES:,}'
            raise fault(self.path, self.for_each_line, cause, "move the files that they share to one skill")
        return value

    def describe(self, index: int, item: Any) -> str:
        """Such as `item 3 of data.recipes (name: backup)`."""
        label = label_of(item) if isinstance(item, Mapping) else str(item)[:60]
        return f"item {index + 1} of {self.for_each}" + (f" ({label})" if label else "")

    def with_item_named(self, problem: Problem, index: int, item: Any) -> Problem:
        """All the items pass through the same line of a template, so its number is not enough."""
        return problem._replace(cause=f"{problem.cause}, for {self.describe(index, item)}")


class Families:
    """Works out each family's items once, with the Jinja that `jinja_of` gives for its pack."""

    def __init__(self, jinja_of: Callable[[Pack], Jinja]) -> None:
        self.jinja_of = jinja_of
        self.declared_by = cache(_declared_by)
        self._items: dict[tuple[Pack, str], Sequence[Any]] = {}
        self._named_faults: dict[tuple[str | None, int | None], dict[str, Problem]] = {}

    def items(self, pack: Pack, family: Family, template: Draft) -> Sequence[Any]:
        if (pack, family.name) not in self._items:
            jinja, destination = self.jinja_of(pack), Destination(template, DEFAULT_TARGET, set())
            jinja.restart()
            value = jinja.evaluate(family.for_each, family.path, family.for_each_line, destination)
            _refuse_if_it_varies(destination, family.path, family.for_each_line)
            self._items[pack, family.name] = family.items(value, template)
        return self._items[pack, family.name]

    def member_id(self, pack: Pack, family: Family, template: Draft, index: int) -> str:
        jinja, item = self.jinja_of(pack), self.items(pack, family, template)[index]
        destination = Destination(template, DEFAULT_TARGET, set(), item=lambda: item)
        jinja.restart()
        try:
            text = jinja.render(family.id, family.path, family.id_line, destination)
        except SkillgenError as error:
            raise SkillgenError(*(family.with_item_named(it, index, item) for it in error.problems)) from None
        _refuse_if_it_varies(destination, family.path, family.id_line)
        return text.strip()

    def item(self, pack: Pack, draft: Draft, member: Member) -> Any:
        """Looked up, not stored in the draft: consent renders a skill again without the remote packs."""
        items = self.items(pack, self.declared_by(pack)[member.family], draft)
        if member.place >= len(items):
            raise fault(draft.path, None, f'the family "{member.family}" has no item for {draft.id}')
        return items[member.place]

    def with_item_named(
        self, error: SkillgenError, pack: Pack, draft: Draft, member: Member
    ) -> SkillgenError:
        """Adds the item to each problem, for the first few items that fail on one line of the template.

        Later items get the first one's problem again. Equal problems are printed once, so the list is short.
        """
        family, item = self.declared_by(pack)[member.family], self.item(pack, draft, member)
        problems = []
        for problem in error.problems:
            named = self._named_faults.setdefault((problem.path, problem.line), {})
            if draft.id in named or len(named) < _ITEMS_NAMED:
                named[draft.id] = family.with_item_named(problem, member.place, item)
            problems.append(named.get(draft.id) or next(iter(named.values())))
        return SkillgenError(*problems)


def _refuse_if_it_varies(destination: Destination, path: str, line: int) -> None:
    if names := sorted(destination.read - {"files", "item"}):
        fix = 'to leave a member out for one target, use "when", or let a verbatim template render to nothing'
        raise fault(path, line, f'"{names[0]}" is not known until the family has its members', fix)


def _declared_by(pack: Pack) -> dict[str, Family]:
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
