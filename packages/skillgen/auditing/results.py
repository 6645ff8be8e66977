"""What `audit` returns."""

from typing import Literal

from attrs import frozen

from skillgen.errors import Problem

State = Literal["ok", "edited", "drifted", "missing", "unmanaged", "unknown"]


@frozen
class AuditedSkill:
    id: str
    path: str
    """Its folder."""
    state: State
    """It is "edited" if an overlay or a stored edit changes it, and "unknown" if nothing could be built."""
    pack: str | None
    source: str | None
    """For an unmanaged skill, what its installer recorded."""
    commit: str | None
    """Or the SHA-256 of a download."""
    license: str | None
    powers: tuple[str, ...]
    edited_by: tuple[str, ...] = ()
    """The packs that have an overlay or an edit for it. The project's own is called "project"."""


@frozen
class AuditedProject:
    path: str
    skills: tuple[AuditedSkill, ...]
    pins: dict[str, str]
    """The commit or digest of each source in the lock."""
    breaches: tuple[Problem, ...]
    drift: tuple[Problem, ...]
    invisible: tuple[Problem, ...]
    errors: tuple[Problem, ...]
    """What could not be read or built, and so was not judged."""
    warnings: tuple[Problem, ...]


@frozen
class Audit:
    projects: tuple[AuditedProject, ...]
    errors: tuple[Problem, ...]
    """The folders that could not be searched."""

    @property
    def is_complete(self) -> bool:
        return not (self.errors or any(it.errors for it in self.projects))

    @property
    def passed(self) -> bool:
        return self.is_complete and not any(it.breaches or it.drift or it.invisible for it in self.projects)
