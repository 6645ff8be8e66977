"""The rules that look at a pack or tree as a whole."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import chain

from skillgen.discovery.offer import Plugins
from skillgen.emitter.emit import describe, listing_cost
from skillgen.errors import Problem, Report, slashed, suggest
from skillgen.limits import LISTING_CHARS
from skillgen.linting.load import own_drafts, template_sources
from skillgen.linting.rules import TRIGGER_PLACEHOLDERS, FileHit, Hit
from skillgen.loader.evals import Eval, evals_folder, read_evals
from skillgen.markdown.text import on_one_line
from skillgen.model.pack import Pack
from skillgen.model.skill import SkillTemplate
from skillgen.search import query_words
from skillgen.sources.locate import INSTALLED
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import GIVE_LOGIN, has_credentials, parse_remote
from skillgen.trust.pack_lock import lock_of
from skillgen.trust.policy import denied_powers, parse_policy
from skillgen.trust.powers import find_powers

_FIXED_REF = re.compile(r"\A[0-9a-f]{7,64}\Z|(?:\A|[@_-]|/v)v?[0-9]+(?:\.[0-9]+)*(?:[-+.]?[a-z]{2}[\w.]*)?\Z")

_SHARED = 0.8
_CANDIDATES = 4


def listing(pack: Pack, skills: list[SkillTemplate]) -> Iterator[FileHit]:
    own = {draft.path for draft in pack.skills}
    # Of two alike the later one is reported, which must be the one that this author can change.
    unique = {skill.id: skill for skill in skills if skill.model_invocable}
    listed = sorted(unique.values(), key=lambda skill: skill.path in own)
    texts = [describe(skill) for skill in listed]
    for other, skill in ((listed[first], listed[second]) for first, second in alike(texts)):
        if skill.path and skill.path in own:
            message = f'the description is too like that of "{other.id}" for an agent to choose between them'
            fix = "say in each what only that skill does, and when not to load it"
            yield skill.path, skill.id, Hit("similar-descriptions", skill.line("description"), message, fix)
    for plugin, own_skills in _installed_together(pack, listed).items():
        if (used := sum(listing_cost(it, describe(it)) for it in own_skills)) > LISTING_CHARS:
            which = f"{len(own_skills):,} skills" + (plugin and f" in {plugin}")
            message = (
                f"the listing of {which} has {used:,} characters, "
                f"and agents cut it at about {LISTING_CHARS:,}"
            )
            path = pack.file_path if pack.file else pack.location.folder
            yield path, None, Hit("listing-budget", None, message, "shorten descriptions, or split the pack")


def _installed_together(pack: Pack, skills: list[SkillTemplate]) -> dict[str, list[SkillTemplate]]:
    """By plugin, since users install those one by one. A pack, and what is in no plugin, has no name."""
    if pack.file:
        return {"": skills}
    plugins = Plugins(pack.location.folder, pack.location.source)
    names = {it: name for name, (root, listed) in plugins.in_marketplace.items() for it in listed or [root]}
    groups: dict[str, list[SkillTemplate]] = {}
    for skill in skills:
        folder = os.path.abspath(os.path.dirname(str(skill.path)))
        root = plugins.root_of(folder) or plugins.top
        unnamed = "" if root == plugins.top else os.path.basename(root)
        groups.setdefault(names.get(folder) or names.get(root, unnamed), []).append(skill)
    return groups


def duplicates(skills: list[SkillTemplate]) -> Iterator[FileHit]:
    first: dict[str, SkillTemplate] = {}
    for skill in skills:
        other = first.setdefault(skill.id, skill)
        if skill.path and skill is not other and _words(skill) != _words(other):
            message = f'{slashed(str(other.path))} is a different skill with the name "{skill.id}"'
            hit = Hit(
                "duplicate-id", skill.line("name"), message, "rename one, so that both can be installed"
            )
            yield skill.path, skill.id, hit


def _words(skill: SkillTemplate) -> tuple[str, str]:
    """What stays the same when one skill is written for two targets."""
    return on_one_line(skill.description or ""), skill.content


def logins(pack: Pack) -> Iterator[FileHit]:
    """Unlike a URL in prose, one under `extends` is in use, so even a weak password there is a real one."""
    if pack.file and pack.raw and any(map(has_credentials, pack.file.extends)):
        message = 'a URL under "extends" holds a login or a token'
        yield pack.file_path, None, Hit("secret", pack.raw.line("extends"), message, GIVE_LOGIN)


def floating_refs(pack: Pack) -> Iterator[FileHit]:
    """With no pin in the pack's lock, each of its users would pin another commit of what it extends."""
    if not (pack.file and pack.raw):
        return
    for source in map(parse_remote, filter(is_remote, pack.file.extends)):
        is_fixed = source.kind != "git" or _FIXED_REF.search(source.ref)
        if not (is_fixed or source.key in lock_of(pack.location)):
            message = f'"{source.key}" follows a branch, so users of this pack get different skills'
            fix = 'run `skillgen emit` and commit the lock; or name a release tag or a commit after an "@"'
            yield pack.file_path, None, Hit("floating-ref", pack.raw.line("extends"), message, fix)


def unused_variables(pack: Pack) -> Iterator[FileHit]:
    if not (pack.file and pack.raw):
        return
    unused = {name for name, value in pack.file.vars.items() if isinstance(value, dict)}
    for code in _jinja_code(pack):
        if not unused:
            return
        unused.difference_update(re.findall(r"\w+", code))
    for name in sorted(unused):
        message = f'no template of this pack uses the variable "{name}"'
        hit = Hit(
            "unused-variable", pack.raw["vars"].line(name), message, f"use {{{{ {name} }}}}, or remove it"
        )
        yield pack.file_path, None, hit


def _jinja_code(pack: Pack) -> Iterator[str]:
    """What stands in tags and in `when`, whether or not the defaults lead there."""
    for family in pack.file.families.values() if pack.file else ():
        yield from (family.for_each, family.id)
    yield from (str(draft.head.values.get("when", "")) for draft in own_drafts(pack))
    for source in template_sources(pack):
        for rest in re.split(r"\{[{%]", source.decode(errors="replace"))[1:]:
            yield re.split(r"[}%]\}", rest, maxsplit=1)[0]


def alike(descriptions: Sequence[str]) -> Iterator[tuple[int, int]]:
    """For each description that shares 80% of its words with an earlier one: both their indexes.

    Two such texts must share one of the rarest fifth of each one's words, so only those are looked up. Each
    word leads to its last few texts alone, which keeps the work linear.
    """
    bags = [frozenset(query_words(text)) for text in descriptions]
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


def evals(pack: Pack, skills: list[SkillTemplate]) -> Iterator[FileHit]:
    """What would make a test of the pack's skills fail, or pass, whatever the model does."""
    report, by_id = Report(), {skill.id: skill for skill in skills}
    by_file: dict[tuple[str, str], list[Eval]] = {}
    for it in read_evals(pack, evals_folder(pack, report), report):
        by_file.setdefault((it.path, it.skill_id), []).append(it)
    for problem in report.errors:
        yield str(problem.path), None, Hit("bad-eval", problem.line, problem.cause, problem.fix)
    known = {draft.id for it in (pack, *pack.ancestors) for draft in it.skills}
    for (path, skill_id), tests in by_file.items():
        hits = list(_in_trigger_list(tests, by_id.get(skill_id)))
        if skill_id not in known:
            fix = suggest(skill_id, sorted(known), "Skills")
            hits = [Hit("bad-eval", None, f'it tests "{skill_id}", which is no skill here', fix)]
        yield from ((path, skill_id, hit) for hit in hits)


def _in_trigger_list(tests: Sequence[Eval], skill: SkillTemplate | None) -> Iterator[Hit]:
    labels: dict[str, Eval] = {}
    for it in (it for it in tests if it.should_trigger is not None):
        first = labels.setdefault(" ".join(it.prompt.casefold().split()), it)
        if first is not it:
            how = "repeats" if first.should_trigger == it.should_trigger else "contradicts"
            yield Hit("bad-eval", None, f"entry {it.number} {how} entry {first.number}", "keep one of them")
    if any(it.prompt in TRIGGER_PLACEHOLDERS for it in tests):
        yield Hit("placeholder", None, "the scaffold's prompts are still here", "write your own")
    expected = {it.should_trigger for it in labels.values()}
    if True in expected and skill and not skill.model_invocable:
        message = f'no prompt can load "{skill.id}", which has disable-model-invocation'
        yield Hit("bad-eval", None, message, "delete those prompts, or that field")
    elif expected == {True}:
        message = "every prompt should load the skill, so one that always loads would pass"
        yield Hit("bad-eval", None, message, 'add near misses, with "should_trigger": false')


def policy_faults(pack: Pack, skills: Sequence[SkillTemplate]) -> list[Problem]:
    """A pack that breaks its own policy would stop every project that trusts it."""
    if not (pack.raw and "policy" in pack.raw):
        return []
    report = Report()
    with report.collecting():
        policy = parse_policy(pack.raw["policy"], pack.file_path, pack.raw.line("policy"))
        for place in (it.location for it in pack.ancestors if it.location.identity):
            with report.collecting():
                if is_remote(place.spec):
                    policy.admit(parse_remote(place.spec))
                elif place.identity.startswith(INSTALLED):
                    policy.admit(place.spec)
        for skill in skills:
            for breach in denied_powers([policy], pack.file_path, find_powers(skill)):
                report.errors.append(breach._replace(cause=f"in {skill.id}, {breach.cause}"))
    return report.errors
