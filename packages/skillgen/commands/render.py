"""`resolve`, `render`, `list` and `explain`: the jobs that only look at packs."""

from typing import NamedTuple, Unpack

from skillgen.emitter.describe import body_tokens, describe, listing_cost
from skillgen.emitter.emit import emit_skill
from skillgen.errors import Problem, Report, fault
from skillgen.files.tree import Tree
from skillgen.model.credit import Credit
from skillgen.model.fields import ATTRIBUTES
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import choose_targets
from skillgen.request import Options, make_request
from skillgen.run import build, load


class Listed(NamedTuple):
    id: str
    title: str
    pack: str
    source: str
    description: str
    required: bool
    listing_chars: int
    """What the skill costs in every conversation."""
    body_tokens: int
    """An estimate of what it costs once loaded."""
    changed_by: tuple[str, ...]


class Listing(NamedTuple):
    skills: tuple[Listed, ...]
    warnings: tuple[Problem, ...]

    @property
    def listing_chars(self) -> int:
        return sum(skill.listing_chars for skill in self.skills)


class Explanation(NamedTuple):
    id: str
    pack: str
    path: str
    parts: tuple[Credit, ...]
    warnings: tuple[Problem, ...]


def resolve(**options: Unpack[Options]) -> list[SkillTemplate]:
    """The selected skills as records, in id order, with variables and overlays applied."""
    report = Report()
    skills = [resolved.skill for resolved in load(make_request(options, report), report).resolve(report)]
    report.raise_errors()
    return skills


def render(skill: SkillTemplate, target: str = "claude") -> Tree:
    """One record's files, by their paths inside the skill's folder."""
    return emit_skill(skill, describe(skill), choose_targets([target])[0], Report())


def render_tree(**options: Unpack[Options]) -> Tree:
    """What `emit` would write for one target, as values, by their paths inside the output folder."""
    report = Report()
    request = make_request(options, report)
    if len(request.folders) > 1:
        raise fault(None, None, "a tree is rendered for one target", "choose one with `targets`")
    return build(request, load(request, report), report)[0].tree()


def list_skills(**options: Unpack[Options]) -> Listing:
    report = Report()
    skills = []
    for skill, pack, credits in load(make_request(options, report), report).resolve(report):
        description = describe(skill)
        costs = listing_cost(skill, description), body_tokens(skill)
        changed_by = tuple(dict.fromkeys(credit.pack for credit in credits))
        skills.append(
            Listed(
                skill.id, skill.name, pack.name, skill.source, description, skill.required, *costs, changed_by
            )
        )
    report.raise_errors()
    return Listing(tuple(skills), tuple(dict.fromkeys(report.warnings)))


def explain(skill_id: str, **options: Unpack[Options]) -> Explanation:
    """Which pack and file each field, section and resource of a skill came from."""
    from skillgen.markdown.outline import outline
    from skillgen.markdown.sections import label

    report = Report()
    options["skills"] = [skill_id]
    loaded = load(make_request(options, report), report)
    found, shown = list(loaded.resolve(report)), loaded.sources.shown
    report.raise_errors()
    if not found:
        raise fault(None, None, f'"{skill_id}" is excluded, or its "when" is false', "see `skillgen list`")
    skill, pack, credits = found[0]
    path, body = str(skill.path), outline(skill.content, skill.path)
    fields = [key for key, name in ATTRIBUTES.items() if getattr(skill, name) or key == "description"]
    sections = [""] * bool(body.text.strip()) + [label(trail) for trail in body.walk()]
    defined = [
        *(Credit("field", key, "defined", pack.name, path) for key in (*fields, *skill.fields)),
        *(Credit("section", name, "defined", pack.name, path) for name in sections),
        *(
            Credit("file", name, "defined", pack.name, file.stored_at or path)
            for name, file in skill.resources.items()
        ),
    ]
    history = {credit[:2]: [credit] for credit in defined}
    for credit in credits:
        kept = history.get(credit[:2], []) if credit.action in ("appended", "changed") else []
        history[credit[:2]] = [*kept, credit]
    parts = sorted(
        (credit._replace(path=shown(credit.path)) for part in history.values() for credit in part),
        key=lambda c: ("field", "section", "file").index(c.kind),
    )
    return Explanation(skill_id, pack.name, shown(path), tuple(parts), tuple(dict.fromkeys(report.warnings)))
