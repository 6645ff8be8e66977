"""Compares what is in one project's folders with what its packs give, and with its policies."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from skillgen.auditing.files import Digests, Examined, digests_of, invisible_in
from skillgen.auditing.find import distinct, is_project, read_contents
from skillgen.auditing.origins import Origin, of_built, of_installed, of_recorded, packs_at_hand
from skillgen.auditing.results import AuditedProject, AuditedSkill, State
from skillgen.auditing.shared import Shared
from skillgen.deliver import conflicts_in
from skillgen.errors import Problem, Report, SkillgenError, first_few, os_fault, slashed
from skillgen.files.read import JUNK
from skillgen.files.tree import Tree
from skillgen.loader.licences import licence_in
from skillgen.model.output import Output
from skillgen.model.pack import Pack
from skillgen.project.policies import Policies
from skillgen.request import Request
from skillgen.run import Run
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote
from skillgen.trust.consent import listed, review
from skillgen.trust.policy import Breach, Policy, denied_powers, denied_unmanaged


class ProjectAudit:
    """Whatever fails, each skill on disk still gets its row."""

    def __init__(self, root: str, policies: Sequence[Policy], shared: Shared) -> None:
        self.root, self.policies, self.shared = root, policies, shared
        self.report = Report()
        self.run: Run | None = None
        self.outputs: dict[str, Output] = {}
        """By the real path of each folder."""
        self.origins: dict[str, dict[str, Origin]] = {}
        self.at_hand: dict[Pack, Origin] | None = None
        """Set if the project does not build."""
        self.pins: dict[str, str] = {}
        self.drift: list[Problem] = []
        self.invisible: list[Problem] = []

    def audit(self, agents_folders: Sequence[str]) -> AuditedProject:
        if is_project(self.root):
            self.at_hand = {}
            with self._collecting():
                self.run = self.shared.run(Request(self.root))
                self._build(self.run)
        run, skills = self.run, list[AuditedSkill]()
        if run:
            self.report.errors += run.report.errors
            if self.at_hand is not None:
                with self._collecting():
                    self.at_hand = packs_at_hand(run)
        for folder in distinct(
            [*(run.folders if run else ()), *(run.abandoned if run else ()), *agents_folders]
        ):
            with self._collecting():
                skills.extend(self._folder(folder))
        errors = run.sources.reworded(self.report.errors) if run else tuple(self.report.errors)
        return AuditedProject(
            slashed(self.root),
            tuple(skills),
            self.pins,
            tuple(it for it in errors if isinstance(it, Breach)),
            tuple(self.drift),
            tuple(self.invisible),
            tuple(it for it in errors if not isinstance(it, Breach)),
            (*(run.warnings if run else ()), *self.report.warnings),
        )

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        with self.report.collecting():
            try:
                yield
            except OSError as error:
                raise os_fault(error, str(error.filename or self.root), "read") from None

    def _build(self, run: Run) -> None:
        run.sources.policies = policies = Policies(run.project, run.sources, self.policies)
        self.policies = policies.known
        with self._collecting():
            policies()
        self.pins = {key: it.pin.revision for key, it in sorted(run.lock.items())}
        outputs = run.build(loaded := run.load())
        for output in outputs:
            self.outputs[real := os.path.realpath(output.folder)] = output
            self.origins[real] = of_built(run, loaded, output)
        self.at_hand = None
        found = review(run.lock, run.sources.remote, outputs, of_project=True, is_whole=True)
        fix = "run `skillgen emit`, and commit the lock"
        self.drift += (
            Problem(run.project.lock_path, None, f"{it.source} is not pinned as it is used", fix)
            for it in found.moved
            if it.new
        )
        self.drift += listed(found.new)
        self.drift += run.sources.reworded(it.problem for it in conflicts_in(outputs))

    def _folder(self, folder: str) -> Iterator[AuditedSkill]:
        on_disk, others = read_contents(folder, self.root, self.report)
        self.invisible += _placed(invisible_in(others), folder)
        output = self.outputs.get(real := os.path.realpath(folder))
        wanted = {skill_id: skill.files for skill_id, skill in output.skills.items()} if output else {}
        built, recorded, installed = self.origins.get(real, {}), dict[str, Origin](), dict[str, Origin]()
        if on_disk.keys() - wanted.keys():
            with self._collecting():
                recorded = of_recorded(folder, self.at_hand or {})
            with suppress(SkillgenError):
                installed = of_installed(self.root, self.report)
        for name in sorted(on_disk.keys() | wanted.keys()):
            path = slashed(os.path.join(folder, name))
            origin = built.get(name) or recorded.get(name) or installed.get(name) or Origin()
            with self._collecting():
                digests = digests_of(files := on_disk.get(name) or wanted[name])
                state: State
                if name not in on_disk:
                    state = "missing"
                    # A project that has git ignore its skills is judged by what `emit` would write.
                    if os.path.lexists(folder):
                        self.drift.append(Problem(path, None, "this skill is missing", "run `skillgen emit`"))
                elif name in wanted:
                    state = self._compared(path, digests, wanted[name]) or (
                        "edited" if origin.edited_by else "ok"
                    )
                elif name in recorded and self.at_hand is not None:
                    state = "unknown"
                elif name in recorded and self.run:
                    state = "drifted"
                    self.drift.append(
                        Problem(path, None, "no pack gives this skill any more", "run `skillgen emit`")
                    )
                else:
                    state = "unmanaged"
                yield self._row(path, state, origin, self.shared.examined(digests, files))

    def _compared(self, path: str, digests: Digests, wanted: Tree) -> State | None:
        differing = {name for name, _, _ in digests ^ digests_of(wanted)}
        if not (names := sorted(it for it in differing if JUNK.isdisjoint(it.split("/")))):
            return None
        cause = f"it differs from what the packs give, in {first_few(names)}"
        # `check` and a bare `adopt` pass over a file that was only added.
        fix = f"keep the change with `skillgen adopt {posixpath.basename(path)}`"
        if wanted.keys().isdisjoint(names):
            fix += ", or delete what was added"
        else:
            fix += "; `skillgen check` shows it"
        self.drift.append(Problem(path, None, cause, fix))
        return "drifted"

    def _row(self, path: str, state: State, origin: Origin, examined: Examined) -> AuditedSkill:
        self.invisible += _placed(examined.invisible, path)
        self.report.errors += denied_powers(self.policies, path, examined.powers)
        if state == "unmanaged":
            self.report.errors += denied_unmanaged(self.policies, path)
            self._check_installed(path, origin.source)
        licence = origin.license
        if not licence and state != "missing":
            licence = licence_in(path, examined.license).name
        return AuditedSkill(
            posixpath.basename(path),
            path,
            state,
            origin.pack,
            origin.source,
            origin.commit,
            licence or None,
            tuple(map(str, examined.powers)),
            origin.edited_by,
        )

    def _check_installed(self, path: str, source: str | None) -> None:
        """Another installer is no way past a policy."""
        try:
            if source and is_remote(source):
                for policy in self.policies:
                    policy.admit(parse_remote(source))
        except SkillgenError as error:
            self.report.errors += (it._replace(path=path) for it in error.problems)


def _placed(problems: Iterable[Problem], folder: str) -> Iterator[Problem]:
    return (it._replace(path=f"{slashed(folder)}/{it.path}") for it in problems)
