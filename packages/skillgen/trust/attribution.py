"""Works out which of a skill's powers come from remote sources.

Powers are read off the finished skill. A remote pack can also reach a local skill, through an overlay, a
partial, a variable or a data file, so a power is the user's own only if it is there without the remote packs.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.read import decode
from skillgen.files.tree import File, same_file
from skillgen.model.output import Power, SkillPowers
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target
from skillgen.resolver.resolve import Loaded, Resolver
from skillgen.sources.spec import parse_remote
from skillgen.templating.render import Renderer
from skillgen.templating.variables import Setting, settle_variables
from skillgen.trust.active_files import text_of
from skillgen.trust.lockfile import Locked
from skillgen.trust.pack_lock import lock_of
from skillgen.trust.powers import find_powers, powers_in_text


class Attribution:
    """`holders` has every pack of the run, with the remote sources that hold it: none for a local pack.

    `root` is the folder in which agents work, if that is known.
    """

    def __init__(
        self,
        loaded: Loaded,
        holders: Mapping[Pack, list[str]],
        settings: Sequence[Setting],
        root: str | None = None,
    ) -> None:
        self.holders, self.root = holders, root
        self.overlays: dict[str, list[tuple[Pack, Draft]]] = {}
        for pack in loaded.packs:
            for draft in pack.overlays:
                if draft.key not in loaded.selection.excluded:
                    self.overlays.setdefault(draft.id, []).append((pack, draft))
        remote = [pack for pack in loaded.packs if holders[pack]]
        self.indirect = [pack for pack in remote if _lends_text(pack)] or remote
        self.local: dict[Pack, Pack] = {}
        for pack in loaded.packs:
            if not holders[pack]:
                ancestors = tuple(self.local[it] for it in pack.ancestors if it in self.local)
                self.local[pack] = evolve(pack, ancestors=ancestors)
        packs = tuple(self.local.values())
        self.alone = Resolver(Loaded(packs, settle_variables(packs, settings, Report()), loaded.selection))

    def powers(self, skill: SkillTemplate, definer: Pack, target: Target) -> SkillPowers | None:
        """Raises for a power that cannot be put into words, since nobody can consent to that."""
        if not (powers := find_powers(skill, self._in_project)):
            return None
        own = list(self._own_parts(skill.id, definer, target))
        own_powers = {power for part in own for power in find_powers(part, self._in_project)}
        if self.holders[definer]:
            own_powers.difference_update(self._upstreams_in_overlays(skill.id))
        for draft in (
            it for pack, it in self.overlays.get(skill.id, []) if it.edits and not self.holders[pack]
        ):
            # An edit holds whole files. What its base has too is not the user's doing.
            base = _with_only(skill, {name: it.base for name, it in draft.edits.items()}, draft.path)
            mine = _with_only(skill, {name: it.mine for name, it in draft.edits.items()}, draft.path)
            own_powers |= {*find_powers(mine, self._in_project)} - {*find_powers(base, self._in_project)}
            own.append(mine)
        powers = tuple(it for it in powers if it not in own_powers and not _is_own_file(it, own))
        if not powers:
            return None
        if unclear := next((power for power in powers if power.kind == "unclear"), None):
            raise _refusal(skill, unclear)
        overlaying = [pack for pack, _ in self.overlays.get(skill.id, [])]
        direct = [pack for pack in (definer, *overlaying) if self.holders[pack]]
        sources = dict.fromkeys(key for pack in direct or self.indirect for key in self.holders[pack])
        return SkillPowers(tuple(sources), powers)

    def _in_project(self, path: str) -> bool:
        if self.root is None:
            # Personal skills serve every project, and any of those may have a file at such a path.
            return re.fullmatch(r"[\w.-]+(?:/[\w.-]+)+", path) is not None
        return os.path.isfile(os.path.join(self.root, os.path.normpath(path)))

    def _own_parts(self, skill_id: str, definer: Pack, target: Target) -> Iterator[SkillTemplate]:
        for pack, draft in self.overlays.get(skill_id, []):
            if not self.holders[pack]:
                yield self._overlay_alone(self.local[pack], draft, target)
        if not self.holders[definer] and (alone := self._without_remote_packs(skill_id, target)):
            yield alone

    def _upstreams_in_overlays(self, skill_id: str) -> Iterator[Power]:
        """An overlay that an earlier `adopt` added to repeats upstream's lines. Its base tells which."""
        for draft in (it for _, it in self.overlays.get(skill_id, []) if it.in_steps):
            from skillgen.migrate.overlay import PAGE, bases_of

            if page := bases_of(draft).get(PAGE):
                yield from powers_in_text(text_of(page), None, in_project=self._in_project)

    def _without_remote_packs(self, skill_id: str, target: Target) -> SkillTemplate | None:
        """If a local overlay cannot be applied without a remote pack, this is the skill with no overlays."""
        drafts = self.alone.drafts_of(skill_id)
        found = self.alone.merge(drafts, target, Report()) or self.alone.merge(
            drafts._replace(overlays=()), target, Report()
        )
        return found.skill if found else None

    def _overlay_alone(self, pack: Pack, overlay: Draft, target: Target) -> SkillTemplate:
        """What the overlay adds. A part that cannot be rendered without a remote pack is taken as typed."""
        renderer = Renderer(pack, self.alone.engines, target)
        values = overlay.head.values
        tools = values.get("allowed-tools")
        extra = values.get("extra")
        return SkillTemplate(
            id=overlay.id,
            content=renderer.body(overlay, Report()) or overlay.body,
            allowed_tools=tools.get("add") if isinstance(tools, dict) else tools,
            fields={"hooks": values.get("hooks"), **(extra if isinstance(extra, dict) else {})},
            resources=renderer.resources(overlay, Report()),
        )


class Trust:
    """Finds the powers that need no answer from a project which trusts some of its packs.

    A trusted pack's author saw that pack as a local one. So its powers are told from those of the packs that
    it extends in the same way, and the latter count only as far as the author's lock accepts them.
    """

    def __init__(self, whole: Attribution, loaded: Loaded, settings: Sequence[Setting]) -> None:
        trusted, holders = [pack for pack in loaded.packs if pack.is_trusted], dict(whole.holders)
        self.accepted: dict[str, list[Locked]] = {}
        self.old_ids: dict[str, str] = {}
        """An author's lock knows a skill by the id that it had before the project renamed it."""
        for pack in trusted:
            for choice in (it for it in pack.offer.choices if it.by is None):
                self.old_ids |= {new_id: name for name, new_id in choice.entry.rename.items()}
            holders |= {it: [] for it in (pack, *pack.ancestors) if whole.holders[it] == whole.holders[pack]}
            extended = {key for it in pack.ancestors for key in whole.holders[it]}
            for key, locked in lock_of(pack.location).items() if extended else ():
                if key in extended:
                    self.accepted.setdefault(parse_remote(key).identity, []).append(locked)
        self.whole, self.others = whole, Attribution(loaded, holders, settings, whole.root)

    def powers(self, skill: SkillTemplate, definer: Pack, target: Target) -> SkillPowers | None:
        if not (found := self.whole.powers(skill, definer, target)):
            return None
        theirs = self.others.powers(skill, definer, target) or SkillPowers((), ())
        unanswered = {
            it for it in theirs.powers for key in theirs.sources if not self._accepts(key, skill, it)
        }
        return found._replace(trusted=frozenset(found.powers) - unanswered)

    def _accepts(self, key: str, skill: SkillTemplate, power: Power) -> bool:
        skill_id = self.old_ids.get(skill.id, skill.id)
        name = f"{skill_id}/{power.printable_path}"
        return any(
            str(power) in locked.powers.get(skill_id, ())
            and (not power.file or power.file.digest() in locked.digests.get(name, ()))
            for locked in self.accepted.get(parse_remote(key).identity, ())
        )


def _with_only(skill: SkillTemplate, edited: Mapping[str, File | None], path: str) -> SkillTemplate:
    """A skill that has these files, and nothing else."""
    from skillgen.overlays.page import with_page

    files = {name: file for name, file in edited.items() if file}
    page = files.pop(SKILL_FILE, None)
    bare = SkillTemplate(id=skill.id, resources=files)
    return with_page(bare, [decode(page.read(), path)], path) if page else bare


def _is_own_file(power: Power, own: Sequence[SkillTemplate]) -> bool:
    """Line endings aside, since a merge gives an edited file upstream's. An exec bit can be a power."""
    return bool(power.file) and any(same_file(part.resources.get(power.path), power.file) for part in own)


def _lends_text(pack: Pack) -> bool:
    return bool(pack.partials or pack.data.files or (pack.file and pack.file.vars))


def _refusal(skill: SkillTemplate, unclear: Power) -> SkillgenError:
    file = skill.resources.get(unclear.path)
    cause = "agents read this frontmatter in different ways, and some may find a grant or a hook in it"
    copy = f", or put a plainer copy in .skillgen/overlays/{skill.id}/{unclear.path}" if file else ""
    fix = f"exclude {skill.id}{copy}"
    return fault((file and file.stored_at) or skill.path, unclear.line, cause, fix)
