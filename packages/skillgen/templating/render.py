"""Fills in the variables of a draft. Jinja is loaded only once some text has a tag in it."""

import copy
import os
import re
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NoReturn

from attrs import evolve

from skillgen.errors import Problem, Report, SkillgenError, fault
from skillgen.files.read import check_size, decode, with_lf
from skillgen.files.tree import Stored, Tree
from skillgen.limits import RUN_RENDER_SECONDS, RUN_RENDERED_BYTES, TEXT_BYTES, spell_size
from skillgen.loader.drafts import ready_made_record, unportable_files
from skillgen.markdown.text import split_title, trimmed
from skillgen.model.pack import TAG, TEMPLATE_SUFFIX, Draft, Pack
from skillgen.model.skill import ATTRIBUTES, SkillTemplate, Spelling, typed_value
from skillgen.model.targets import DEFAULT_TARGET, Target
from skillgen.templating.variables import DEPEND_ON_TARGET, Destination, Values, VariableFinder
from skillgen.yaml.reader import Map, is_null

if TYPE_CHECKING:
    from skillgen.templating.families import Families
    from skillgen.templating.jinja import Jinja

_END_OF_RAW = r"\{%(?=[-+]?\s*endraw)"
_MOST_WRAPPERS = 1000


class Allowance:
    """The text and the time that a run's templates have left. Each has limits too, but a family repeats it.

    Once either is spent, every later text fails at once with the same problem, which is printed once.
    """

    def __init__(self) -> None:
        self.size, self.seconds = 0, 0.0
        self.refusal: Problem | None = None

    def spend_text(self, text: str, path: str) -> None:
        self.size += len(text.encode())
        if self.refusal or self.size > RUN_RENDERED_BYTES:
            self._refuse(path, f"give more text than the limit of {spell_size(RUN_RENDERED_BYTES)}")

    def spend_time(self, seconds: float, path: str) -> None:
        self.seconds += seconds
        if self.refusal or self.seconds > RUN_RENDER_SECONDS:
            self._refuse(path, f"take longer than the limit of {RUN_RENDER_SECONDS} s")

    def _refuse(self, path: str, cause: str) -> NoReturn:
        fix = "select fewer skills, or make this template do less"
        self.refusal = self.refusal or Problem(path, None, f"together, the run's templates {cause}", fix)
        raise SkillgenError(self.refusal)


class Engines:
    """The Jinja of each pack, set up when it is first needed. Renderers share it, and what it compiled."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.by_pack: dict[Pack, Jinja] = {}
        self.members: dict[str, tuple[Pack, Draft]] = {}
        """The members of families, by id. An overlay on one sees its item."""
        self.allowance = Allowance()

    @cached_property
    def variables(self) -> VariableFinder:
        return VariableFinder(self.values)

    def of(self, pack: Pack) -> "Jinja":
        if pack not in self.by_pack:
            from skillgen.templating.jinja import Jinja

            self.by_pack[pack] = Jinja(pack, self.variables, self.allowance.spend_time)
        return self.by_pack[pack]

    @cached_property
    def families(self) -> "Families":
        from skillgen.templating.families import Families

        return Families(self.of)


class Renderer:
    """Renders the drafts of one pack for one target."""

    def __init__(self, pack: Pack, engines: Engines, target: Target = DEFAULT_TARGET) -> None:
        self.pack, self.target, self.engines = pack, target, engines
        self.read: set[str] = set()
        self.warnings: list[Problem] = []
        """Those of the skills that it has rendered."""

    @property
    def read_target(self) -> bool:
        """Whether anything rendered so far could come out differently for another target."""
        return not self.read.isdisjoint(DEPEND_ON_TARGET)

    def applies(self, draft: Draft) -> bool:
        """Whether the draft's `when` holds. Call it first: it raises the faults that loading found."""
        if draft.errors:
            raise SkillgenError(*draft.errors)
        return self.when_holds(draft)

    def when_holds(self, draft: Draft) -> bool:
        """It also starts the draft's time limit."""
        self._restart()
        when, line = draft.head.values.get("when"), draft.head.values.line("when") or 1
        if is_null(when):
            return True
        if not isinstance(when, str):
            raise fault(
                draft.path, line, '"when" must be an expression', "write one such as: when: use_docker"
            )
        return self.engines.of(self.pack).holds(when, draft.path, line, self._destination(draft))

    def is_required(self, draft: Draft) -> bool:
        """Renders `required`, and nothing else of the draft."""
        self._restart()
        line = draft.head.values.line("required") or 1
        value = self._value(draft.head.values["required"], draft, line)
        return bool(typed_value("required", value, draft.path, line))

    def skill(self, draft: Draft) -> SkillTemplate | None:
        """The record, or None when the template's `when` is false or it renders to nothing."""
        if not draft.templated:
            self.warnings += draft.warnings
            if self.pack.is_verbatim:
                draft = draft._replace(head=draft.head._replace(is_verbatim=True))
            return ready_made_record(draft, self.pack.location.kind, self.pack.name)
        if draft.errors:
            raise SkillgenError(*draft.errors)
        try:
            if not self.when_holds(draft):
                return None
            return self._verbatim(draft) if draft.verbatim else self._typed(draft)
        except SkillgenError as error:
            if not draft.member or self.engines.allowance.refusal:
                raise
            raise self.engines.families.with_item_named(error, self.pack, draft, draft.member) from None

    def _verbatim(self, template: Draft) -> SkillTemplate | None:
        from skillgen.templating.verbatim import rendered_draft

        text, report = template.body, Report()
        values: Sequence[tuple[int, int]] = ()
        if TAG.search(text):
            text = rendered = self.engines.of(self.pack).render(
                text, template.path, 1, self._destination(template)
            )
            values = rendered.ranges
        self.engines.allowance.spend_text(text, template.path)
        if not text.strip():
            return None
        with report.collecting():
            draft = rendered_draft(template, text, values)
        resources = self.resources(template, report)
        report.raise_errors()
        self.warnings += draft.warnings
        if resources is not draft.resources:
            draft = draft._replace(resources=resources)
        return ready_made_record(draft, self.pack.location.kind, self.pack.name)

    def _typed(self, draft: Draft) -> SkillTemplate:
        self.warnings += draft.warnings
        report = Report()
        attributes, fields = {}, {}
        for key, value, line, is_extra in self.entries(draft, report):
            with report.collecting():
                if key in ATTRIBUTES and not is_extra:
                    attributes[ATTRIBUTES[key]] = typed_value(key, value, draft.path, line)
                elif is_extra:
                    fields[key] = value
                elif key != "name" and not is_null(value):
                    fields[key] = typed_value(key, value, draft.path, line)
        body, resources = self.body(draft, report), self.resources(draft, report)
        report.raise_errors()
        # A body that opens with its own H1 would otherwise get two.
        if not attributes.get("name") and (titled := split_title(body)):
            attributes["name"], body = titled
        return SkillTemplate(
            id=draft.id,
            source=self.pack.location.kind,
            source_pack_id=self.pack.name,
            content=trimmed(body),
            fields=fields,
            resources=resources,
            path=draft.path,
            spelling=Spelling(draft.head),
            **{name: value for name, value in attributes.items() if value is not None and value != ""},
        )

    def entries(self, draft: Draft, report: Report) -> list[tuple[str, Any, int, bool]]:
        """Each rendered frontmatter entry in order: key, value, line, and whether it stood under `extra`."""
        entries, values = [], draft.head.values
        for top_key, top_value in values.items():
            if top_key == "when" or (top_key == "extra" and is_null(top_value)):
                continue
            owner: Map = top_value if top_key == "extra" else values
            for key in owner if top_key == "extra" else [top_key]:
                line = owner.line(key) or 1
                with report.collecting():
                    entries.append((key, self._value(owner[key], draft, line), line, top_key == "extra"))
        return entries

    def body(self, draft: Draft, report: Report) -> str:
        with report.collecting():
            return self.text(draft.body, draft, draft.path, draft.body_line)
        return ""

    def resources(self, draft: Draft, report: Report) -> Tree:
        if not (draft.templated and any(name.endswith(TEMPLATE_SUFFIX) for name in draft.resources)):
            return draft.resources
        rendered: Tree = {}
        for name, file in draft.resources.items():
            with report.collecting():
                if name.endswith(TEMPLATE_SUFFIX) and isinstance(file.data, Stored):
                    path, name = file.data.path, name.removesuffix(TEMPLATE_SUFFIX)
                    if name in rendered:
                        raise fault(
                            path, None, f"it renders to {name}, which exists too", "keep one of the two"
                        )
                    check_size(file.size, TEXT_BYTES, path)
                    source = decode(file.read(), path)
                    text = self.text(source, draft, path, 1)
                    if draft.verbatim and text != source and not text.strip():
                        continue
                    file = evolve(file, data=text.encode())
                rendered[name] = file
        report.errors += unportable_files(rendered, os.path.dirname(draft.path))
        return rendered

    def text(self, source: str, draft: Draft, path: str, line: int) -> str:
        if not draft.templated:
            return source
        text = source
        if TAG.search(source):
            rendered = self.engines.of(self.pack).render(source, path, line, self._destination(draft))
            text = with_lf(rendered[:])  # The slice is plain text.
        self.engines.allowance.spend_text(text, path)
        return text

    def _destination(self, draft: Draft) -> Destination:
        pack, definition = self.pack, draft
        if draft.is_overlay:
            pack, definition = self.engines.members.get(draft.id, (pack, draft))
        item = None
        if definition.member:
            item = partial(self.engines.families.item, pack, definition, definition.member)
        return Destination(draft, self.target, self.read, item)

    def _restart(self) -> None:
        if jinja := self.engines.by_pack.get(self.pack):
            jinja.restart()

    def _value(self, value: Any, draft: Draft, line: int) -> Any:
        if isinstance(value, str):
            return self.text(value, draft, draft.path, line)
        rendered = copy.copy(value)
        for key in value if isinstance(value, dict) else range(len(value)):
            rendered[key] = self._value(value[key], draft, line)
        return rendered


def literal(text: str) -> str:
    """Jinja that renders to `text`. Only the tags are wrapped, so that an author can add variables around."""

    def wrap(match: re.Match[str]) -> str:
        end = match[0].rfind("}") + 1
        end = len(match[0]) if TAG.search(match[0], end) else end
        tags = re.sub(_END_OF_RAW, "{% endraw %}{{ '{%' }}{% raw %}", match[0][:end])
        return f"{{% raw %}}{tags}{{% endraw %}}{match[0][end:]}"

    # With this many tags, one wrapper runs to the end: one for each could pass the limit on tokens.
    to_the_end = len(TAG.findall(text)) > _MOST_WRAPPERS
    return re.sub(TAG.pattern + ".*", wrap, text, flags=re.DOTALL if to_the_end else 0)
