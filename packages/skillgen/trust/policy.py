"""A policy: which sources and powers a project may use. Several may bind a project, and all must hold."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from attrs import field, frozen

from skillgen.errors import Problem, SkillgenError, fault, first_few, slashed
from skillgen.files.read import read_text
from skillgen.markdown.conflict_markers import refuse_conflict
from skillgen.model.output import Output, Power
from skillgen.sources.shapes import masked
from skillgen.sources.spec import GITHUB, SourceSpec
from skillgen.trust.powers import powers_in_files
from skillgen.yaml.reader import Items, Map, is_null
from skillgen.yaml.schema import read_settings, structure_file

Place = tuple[str, ...]
"""A host and the parts of a path, in lower case: what all spellings of an address have in common."""

_USUAL_PORT = re.compile(r":(?:22|80|443)?\Z")
_FORMS = "write github:OWNER/REPO or https://HOST/PATH; * stands for any part of one name"


class Breach(Problem):
    """Something that a policy forbids."""


@frozen
class PolicyFile:
    sources: list[str] | None = None
    """The only repositories, addresses and installed packs that may be used, such as "github:acme/*"."""
    deny_powers: list[
        Literal["hook", "server", "plugin", "grant", "tool", "command", "attachment", "file", "script"]
    ] = field(factory=list, metadata={"key": "deny-powers"})
    """The kinds of power that no skill may have."""
    unmanaged: Literal["allow", "deny"] = "allow"
    """Whether the agents' folders may hold a skill that no pack gives."""


class Policy(NamedTuple):
    rules: PolicyFile
    where: str
    """Its file and line, for messages."""
    allowed: Sequence[Place] | None
    """None if it does not limit sources."""

    def admit(self, source: SourceSpec | str) -> None:
        """Raises unless a pattern names it, or a place above it. Text is the name of an installed pack."""
        if self.allowed is None:
            return
        place = place_of(source) or ()
        if any(len(place) >= len(it) and all(map(fnmatchcase, place, it)) for it in self.allowed):
            return
        name = source if isinstance(source, str) else source.key
        allowed = first_few([masked(it) for it in self.rules.sources or ()], 10) or "none"
        cause = f"the policy in {self.where} does not allow the source {name}"
        raise SkillgenError(Breach(None, None, cause, f"the sources that it allows: {allowed}"))


def read_policy(path: str) -> Policy:
    """A file that holds the keys of a policy, at its top or under `policy`."""
    refuse_conflict(text := read_text(path), path)
    raw = read_settings(text, path)
    if isinstance(raw, Map) and "policy" in raw:
        if beside := sorted(raw.keys() & {"sources", "deny-powers", "unmanaged"}):
            raise fault(path, raw.line(beside[0]), f'"{beside[0]}" stands beside "policy"', "indent it")
        return parse_policy(raw["policy"], path, raw.line("policy"), text)
    return parse_policy(raw, path, None, text)


def parse_policy(raw: Any, path: str, line: int | None, text: str = "") -> Policy:
    """Elsewhere a key with no value is a key not given. Here that would silently allow everything."""
    if not raw or is_null(raw):
        raise fault(path, line, "the policy is empty", "give it sources, deny-powers or unmanaged")
    if not isinstance(raw, Map):
        fix = "write sources, deny-powers or unmanaged, each with a colon and a space"
        raise fault(path, line or 1, "the policy must be a mapping", fix)
    rules = structure_file(raw, PolicyFile, text, path)
    for key in (key for key, value in raw.items() if is_null(value)):
        raise fault(path, raw.line(key), f'"{key}" has no value', "give it one; an empty list is []")
    listed = raw.get("sources")
    lines = listed.lines if isinstance(listed, Items) else [raw.line("sources")]
    allowed = [_pattern(it, path, at) for it, at in zip(rules.sources or (), lines, strict=False)]
    where = slashed(path) + (f":{line}" if line else "")
    return Policy(rules, where, None if rules.sources is None else allowed)


def _pattern(typed: str, path: str, line: int | None) -> Place:
    text = re.sub(r"\A[\w.-]+@([^/:]+):", r"ssh://\1/", typed.strip().lower())
    text = re.sub(r"\A(github|gitlab):/*", r"\1.com/", text)
    has_scheme = "://" in text
    host, _, rest = text.rpartition("://")[2].partition("/")
    if re.search(r"[@#?]", rest):
        cause = f'a policy allows whole sources, and "{masked(typed)}" names a version or a part of one'
        raise fault(path, line, cause, 'take out the "@", "#" or "?", and what follows it')
    if re.search(r"[\s,\\\[\]]", text) or host.startswith((".", "~")) or not (host or has_scheme):
        raise fault(path, line, f'"{masked(typed)}" is not one address', _FORMS)
    if rest and not has_scheme and not re.search("[.:]", host):
        # As `add` reads OWNER/REPO.
        return _place(GITHUB, text)
    return _place(host, rest)


def place_of(source: SourceSpec | str) -> Place | None:
    """None for an address that git or a server may take to another place than it seems to name."""
    if isinstance(source, str):
        return (source.lower(),)
    # Git takes HOST:PATH for an ssh address.
    is_url = "://" in source.address
    url = urlsplit(source.address if is_url else "ssh://" + source.address.replace(":", "/", 1))
    path = unquote(url.path)
    # Git decodes an ssh address before it looks for the host.
    has_odd_login = url.scheme == "ssh" and re.search(r"[%\[]", url.netloc.rpartition("@")[0])
    if has_odd_login or "\\" in url.netloc + path or "/.." in unquote(path):
        return None
    return _place("" if url.scheme == "file" else url.netloc, path)


def _place(host: str, path: str) -> Place:
    host = _USUAL_PORT.sub("", host.rpartition("@")[2].lower()).removesuffix(".")
    parts = path.lower().rstrip("/").removesuffix(".git").split("/")
    return GITHUB if host == f"www.{GITHUB}" else host, *(it for it in parts if it not in ("", "."))


def denied_powers(policies: Iterable[Policy], skill: str, powers: Sequence[Power]) -> Iterator[Breach]:
    """`skill` is the path of its folder."""
    for policy in policies:
        kinds: set[str] = set(policy.rules.deny_powers)
        if kinds:
            kinds.add("unclear")
        # A plugin's manifest can hold both.
        if kinds & {"hook", "server"}:
            kinds.add("plugin")
        if denied := list(dict.fromkeys(str(power) for power in powers if power.kind in kinds)):
            cause = f"the policy in {policy.where} denies {first_few(denied, 3)}"
            yield Breach(skill, None, cause, "leave the skill out, or take that out of it")


def refuse_denied_powers(policies: Sequence[Policy], outputs: Iterable[Output]) -> None:
    """It does not matter who wrote a skill, or whether its powers were accepted."""
    if not any(it.rules.deny_powers for it in policies):
        return
    found: dict[tuple[str, str], Breach] = {}
    for output in outputs:
        for skill_id, skill in output.skills.items():
            powers = [*powers_in_files(skill.files), *(skill.powers.powers if skill.powers else ())]
            for breach in denied_powers(policies, os.path.join(output.folder, skill_id), powers):
                found.setdefault((skill_id, breach.cause), breach)
    if found:
        raise SkillgenError(*found.values())


def denied_unmanaged(policies: Iterable[Policy], skill: str) -> Iterator[Breach]:
    for policy in policies:
        if policy.rules.unmanaged == "deny":
            cause = f"no pack gives this skill, and the policy in {policy.where} denies such skills"
            yield Breach(skill, None, cause, "delete it, or take it from its source with `skillgen add`")
