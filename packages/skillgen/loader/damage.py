"""Refuses input that a crash or an unfinished merge has damaged, so that it does not pass for a wish."""

from collections.abc import Mapping

from skillgen.errors import Problem, fault
from skillgen.files.tree import File, looks_like_text
from skillgen.markdown.conflict_markers import conflict_problem, refuse_conflict
from skillgen.model.names import TEST_FOLDERS

_PATCHES = (".diff", ".patch")


def is_blank(data: bytes) -> bool:
    """After a power cut, a file can have no bytes, or the right number of NUL bytes."""
    return not data.removeprefix(b"\xef\xbb\xbf").lstrip(b" \t\r\n\0")


def refuse_damaged(data: bytes, path: str, if_meant: str = "delete it") -> None:
    """For a file that must say something. `if_meant` is the advice for one who emptied it on purpose."""
    if is_blank(data):
        fix = f"restore it from git or your editor; if that is what you meant, {if_meant}"
        raise fault(path, 1, "the file is empty", fix)
    refuse_conflict(data, path)


def refuse_damaged_partial(data: bytes, path: str) -> None:
    refuse_damaged(data, path, "write a comment in it: {# empty #}")


def resource_conflicts(resources: Mapping[str, File]) -> list[Problem]:
    """A problem for each stored text file with conflict markers. Test data and patches may have them."""
    problems: list[Problem] = []
    for name, file in resources.items():
        is_exempt = name.endswith(_PATCHES) or not TEST_FOLDERS.isdisjoint(name.split("/")[:-1])
        if file.stored_at and not is_exempt and _may_have_markers(file):
            problems += filter(None, [conflict_problem(file.read(), file.stored_at)])
    return problems


def _may_have_markers(file: File) -> bool:
    """Reads a chunk at a time, so that a large file is held whole only if it looks conflicted."""
    tail = None
    for chunk in file.chunks():
        if tail is None and not looks_like_text(chunk):
            return False
        if b"<<<<<<<" in (tail or b"") + chunk:
            return True
        tail = chunk[-6:]
    return False
