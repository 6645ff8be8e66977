"""The format of `detect` in `pack.yaml`, and what its rules find in one folder."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

from attrs import Factory, frozen

from skillgen.detection.folder import LOCK_FILES, Folder
from skillgen.errors import Report, suggest
from skillgen.files.secret_scan import secrets_in
from skillgen.model.pack import Pack
from skillgen.model.values import Version
from skillgen.templating.variables import Setting, settle_variables
from skillgen.yaml.schema import InvalidValueError

_PLACEHOLDER = re.compile(r"\{(\w+)\}")

_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//).*")
_SPACE_AFTER_OPERATOR = re.compile(r"(?<=[<>=~^!])\s+")
_BETWEEN_WORDS = re.compile(r"""[\s,|"'()\[\]]+""")
# `<4` and `!=3.9` set no floor. A commit, a date or an environment's name is no version.
_FLOOR = re.compile(
    r"""
    (?:npm:.+@)? [>=~^]* (?:(?:c?python|pypy|node|go)[-@]?)? v?
    ([0-9]{1,9} (?:\.[0-9]{1,9}){0,2})
    (?: \.[x*] | \.?(?:[-+/<;]|$) | (?:a|b|beta|rc|\.dev)[0-9]*t?$ | t$ )
    """,
    re.VERBOSE | re.IGNORECASE,
)


@frozen
class Rule:
    """Holds when all of its conditions do. A variable then gets `value`, or else the text that was read."""

    file: str | None = None
    key: str | None = None
    line: str | None = None
    contains: str | None = None
    dependency: str | None = None
    script: str | None = None
    given: dict[str, list[str]] = Factory(dict)
    above: bool = False
    value: Any = None

    def __attrs_post_init__(self) -> None:
        for name in ("key", "line"):
            if getattr(self, name) and not self.file:
                raise InvalidValueError("needs a file to look in", 'add "file: NAME" to the rule', name)
        if self.file and re.search(r"^(?:[/\\~]|[A-Za-z]:)|(?:^|[/\\])\.\.(?:[/\\]|$)", self.file):
            raise InvalidValueError(
                "leads out of the project", 'to look in the folders above, add "above: true"', "file"
            )


@frozen
class Detect:
    when: list[Rule] = Factory(list)
    vars: dict[str, list[Rule]] = Factory(dict)
    aliases: dict[str, str] = Factory(dict)

    def __attrs_post_init__(self) -> None:
        if any(rule.given for rule in self.when):
            raise InvalidValueError('cannot use "given"', "test the project's files instead", "when")
        earlier: list[str] = []
        for name, rules in self.vars.items():
            for unknown in (it for rule in rules for it in rule.given if it not in earlier):
                cause = f'has a rule for {name} that is given "{unknown}", which no earlier rules find'
                raise InvalidValueError(cause, suggest(unknown, earlier, "Found earlier"), "vars")
            earlier.append(name)


@frozen
class Evidence:
    value: Any
    facts: tuple[str, ...]

    @property
    def why(self) -> str:
        return ", and ".join(dict.fromkeys(self.facts)) or "always"


class Detector:
    """One pack's rules, and the variables that they fill."""

    def __init__(self, pack: Pack, detect: Detect) -> None:
        self.packs, self.detect = [*pack.ancestors, pack], detect
        declared = settle_variables(self.packs, (), Report()).items()
        self.variables = {it.name: it for it, _ in declared if it.pack is pack}
        self.defaults = {it.name: value for it, value in declared if it.pack is pack}
        self.aliases = {alias.lower(): meaning for alias, meaning in detect.aliases.items()}

    def suited(self, name: str, value: Any, was_read: bool) -> Any:
        """The value as the variable takes it, or None for text from the project that it cannot hold."""
        if not isinstance(value, str):
            return value
        if was_read and any(secrets_in(value.encode())):
            return None
        if was_read:
            value = self.aliases.get(value.lower(), value)
        if not (variable := self.variables.get(name)):
            return value
        if variable.type == "version":
            return lowest_version(value)
        report = Report()
        if was_read:
            settle_variables(self.packs, [Setting(variable.full_name, value)], report)
        return None if report.errors else value


class Survey:
    """What one pack's rules find in one folder."""

    def __init__(self, detector: Detector, folder: Folder) -> None:
        self.detector, self.folder = detector, folder
        self.known: dict[str, Evidence | None] = {}
        # In the order written, so a rule can build on earlier variables and no cycle can form.
        for name, rules in detector.detect.vars.items():
            self.known[name] = self.first(name, rules)

    def first(self, name: str, rules: Sequence[Rule]) -> Evidence | None:
        """The first value that suits the variable `name`."""
        for rule, place in _trials(rules, self.folder):
            if not (read := _evidence(rule, place, self.known, is_wanted=rule.value is None)):
                continue
            found = Evidence(read.value, ()) if rule.value is None else _filled(rule.value, self.known)
            if (value := self.detector.suited(name, found.value, rule.value is None)) is not None:
                return Evidence(value, (*found.facts, *read.facts))
        return None


def _trials(rules: Sequence[Rule], folder: Folder) -> Iterator[tuple[Rule, Folder]]:
    """Neighbouring rules that look `above` are all tried in each folder in turn, so the nearest wins."""
    for above, group in groupby(rules, lambda rule: rule.above):
        neighbours = list(group)
        for place in folder.upwards() if above else [folder]:
            yield from ((rule, place) for rule in neighbours)


def why_needed(detect: Detect, folder: Folder) -> str | None:
    """The first reason that `when` finds in the folder."""
    for rule, place in _trials(detect.when, folder):
        if found := _evidence(rule, place, {}, is_wanted=False):
            return found.why
    return None


def _evidence(
    rule: Rule, folder: Folder, known: Mapping[str, Evidence | None], is_wanted: bool
) -> Evidence | None:
    """The facts and the text that was read; None if the rule does not hold."""
    text = None
    facts: list[str] = []
    for check in _checks(rule, folder, known, is_wanted):
        if not check:
            return None
        text = check.value if text is None else text
        facts += check.facts
    return Evidence(text, tuple(facts))


def _checks(
    rule: Rule, folder: Folder, known: Mapping[str, Evidence | None], is_wanted: bool
) -> Iterator[Evidence | None]:
    for name, allowed in rule.given.items():
        yield _given(known.get(name), allowed)
    if rule.file:
        yield _in_file(rule, rule.file, folder, is_wanted)
    if rule.dependency:
        yield _dependency(rule.dependency, folder)
    if rule.script:
        yield _script(rule.script, folder)


def _given(found: Evidence | None, allowed: list[str]) -> Evidence | None:
    return Evidence(None, found.facts) if found and str(found.value) in allowed else None


def _dependency(name: str, folder: Folder) -> Evidence | None:
    found = folder.dependency(name)
    return Evidence(found.range, (f"{found.path} depends on {name}",)) if found else None


def _script(name: str, folder: Folder) -> Evidence | None:
    path = folder.scripts.get(name)
    return Evidence(None, (f'{path} has a "{name}" script',)) if path else None


def _in_file(rule: Rule, pattern: str, folder: Folder, is_wanted: bool) -> Evidence | None:
    # A workspace keeps its lock file at the top, and its scripts in each member.
    is_lock = any(fnmatchcase(pattern, lock) for lock in LOCK_FILES)
    places = folder.upwards() if is_lock and not (rule.above or folder.has_lock) else [folder]
    for place in places:
        for path in place.files(pattern):
            if found := _read(rule, place, path, is_wanted):
                return found
    return None


def _read(rule: Rule, folder: Folder, path: str, is_wanted: bool) -> Evidence | None:
    """A whole file is opened only if its text `is_wanted` or searched: a lock file may be huge or binary."""
    text, subject, fact = None, path, f"found {path}"
    if rule.key:
        if (entry := folder.entry(path, rule.key)) is None:
            return None
        text, subject, fact = _as_text(entry), f"{rule.key} in {path}", f"{path} has {rule.key}"
    elif rule.line:
        if (text := _after(rule.line, folder.text(path))) is None:
            return None
        subject, fact = f'the "{rule.line}" line of {path}', f'{path} has a "{rule.line}" line'
    elif rule.contains or is_wanted:
        text = folder.text(path) or None
    if rule.contains:
        if rule.contains not in (text or ""):
            return None
        fact = f"{subject} contains {rule.contains}"
    return Evidence(text and text.strip(), (fact,))


def _as_text(entry: Any) -> str | None:
    """A table has no text: `edition.workspace = true` gives no edition."""
    if isinstance(entry, list):
        return ", ".join(filter(None, map(_as_text, entry)))
    if isinstance(entry, bool):
        return str(entry).lower()
    return None if isinstance(entry, dict) else str(entry)


def _after(start: str, text: str) -> str | None:
    """The rest of the first line that starts with these whole words: `go` does not find `godebug`."""
    boundary = r"(?![\w-])" if start[-1].isalnum() else ""
    match = re.search(rf"(?m)^[ \t]*{re.escape(start)}{boundary}(.*)", text)
    return match[1].strip() if match else None


def _filled(value: Any, known: Mapping[str, Evidence | None]) -> Evidence:
    """`{name}` becomes the value of that earlier variable, or nothing. Other braces stay."""
    if not isinstance(value, str):
        return Evidence(value, ())
    used = {name: known[name] for name in _PLACEHOLDER.findall(value) if name in known}
    if not used:
        return Evidence(value, ())
    texts = {name: str(found.value) if found else "" for name, found in used.items()}
    text = _PLACEHOLDER.sub(lambda match: texts.get(match[1], match[0]), value).strip()
    return Evidence(text, tuple(fact for found in used.values() if found for fact in found.facts))


def lowest_version(text: str) -> str | None:
    """The lowest version that the text allows; None for `lts/*`, `latest` or `*`, which name none."""
    words = _BETWEEN_WORDS.split(_SPACE_AFTER_OPERATOR.sub("", _COMMENT.sub("", text)))
    floors = [Version(match[1]) for word in words if (match := _FLOOR.match(word))]
    # Experimental builds are numbered 0.0.0, and are newer than any release.
    lowest = min((floor for floor in floors if floor != "0"), default=None)
    return None if lowest is None else str(lowest)
