"""The policies that bind a project: its own, and those of the packs that it trusts."""

from collections.abc import Iterator, Sequence

from skillgen.errors import Report, SkillgenError
from skillgen.loader.graph import PackReference, references_in
from skillgen.loader.pack import open_pack
from skillgen.model.pack import Pack
from skillgen.project.config import Project
from skillgen.sources.locate import INSTALLED, Session
from skillgen.trust.policy import Policy, parse_policy, place_of


class Policies:
    """They are read when they are first asked for, since that fetches the trusted packs."""

    def __init__(self, project: Project, sources: Session, given: Sequence[Policy] = ()) -> None:
        self.project, self.sources = project, sources
        self.known = list(given)
        """Those that have been read."""
        self._report: Report | None = None

    def __call__(self) -> Sequence[Policy]:
        """Raises if one cannot be read. A trusted pack is itself fetched under those that come before it."""
        if self._report is None:
            self._report = Report()
            # A pack that is fetched only for its policy gets no pin.
            pinned = dict(self.sources.remote)
            with self._report.collecting():
                self.known.extend(self._read())
            self.sources.remote = pinned
        self._report.raise_errors()
        return self.known

    def _read(self) -> Iterator[Policy]:
        project = self.project
        if project.raw and "policy" in project.raw:
            yield parse_policy(project.raw["policy"], project.config_path, project.raw.line("policy"))
        # A curator meets the pack's policy before the teams do.
        trusted = [] if project.published is None else [PackReference(".", project.published)]
        if project.config and project.raw:
            listed = references_in(
                project.config.entries, project.raw, "packs", project.root, project.config_path
            )
            trusted += [it for it in listed if it.entry and it.entry.trusted]
        for reference in trusted:
            try:
                location = self.sources.locate(reference.spec, reference.base, None)
                pack = open_pack(location, (), (), Report()).shelf.pack
            except SkillgenError as error:
                path, line = reference.path, reference.line
                raise SkillgenError(
                    *(it if it.path else it._replace(path=path, line=line) for it in error.problems)
                ) from None
            yield from self._of_pack(pack)

    def _of_pack(self, pack: Pack) -> Iterator[Policy]:
        if not (pack.raw and "policy" in pack.raw):
            return
        sources, location = self.sources, pack.location
        policy = parse_policy(pack.raw["policy"], sources.shown(pack.file_path), pack.raw.line("policy"))
        if policy.allowed is not None:
            # A pack need not name itself.
            own = [place_of(sources.remote[key].source) for key in sources.keys_of(location)]
            own += [place_of(location.spec)] if location.identity.startswith(INSTALLED) else []
            policy = policy._replace(allowed=[*policy.allowed, *filter(None, own)])
        yield policy
