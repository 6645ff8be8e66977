"""Skills that start another skill of their source, which the project does not get."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from functools import cache

from skillgen.discovery.offer import Plugins
from skillgen.errors import Remark, first_few
from skillgen.model.pack import Draft, Pack

# `/name`, `/plugin:name` or `plugin:name`, as a word of its own, and so in no path or address.
# The end is looked for first, which is several times quicker.
_END = re.compile(r"[/:](?P<id>[a-z][a-z0-9-]{0,63})(?![\w/=?#-]|[.:]\w)")
_START = re.compile(r"""(?<![^\s`"'(*])(?:/?(?P<plugin>[a-z][a-z0-9-]{0,63}):|/)\Z""")
_ROUTE = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE) \Z|\]\(\Z|=[\"']\Z")


def missing_siblings(pack: Pack, missing: Collection[str]) -> Iterator[Remark]:
    """`missing` are the ids that the pack has, and that no pack gives the project."""
    for draft in pack.skills:
        if draft.id not in missing and (names := _started_by(draft, pack, missing)):
            picks = (word for name in names for word in ("--skill", name))
            command = shlex.join(["skillgen", "add", pack.location.spec, *picks])
            some = "a skill" if len(names) == 1 else "skills"
            cause = f"it calls for {some} that the project does not get: {first_few(list(names))}"
            yield Remark(draft.path, min(names.values()), cause, f"run `{command}`").about([draft.id])


def _started_by(draft: Draft, pack: Pack, missing: Collection[str]) -> dict[str, int]:
    """Each with the line that first names it."""
    body, found = "" if draft.errors else draft.body, dict[str, int]()
    plugins = cache(lambda: _plugin_names(draft, pack))
    for end in _END.finditer(body):
        if end["id"] not in missing or end["id"] in found:
            continue
        start = _START.search(body, max(end.start() - 65, 0), end.start("id"))
        if not start or _ROUTE.search(body[max(start.start() - 8, 0) : start.start()]):
            continue
        if not start["plugin"] or start["plugin"] in plugins():
            found[end["id"]] = draft.body_line + body.count("\n", 0, end.start())
    return found


def _plugin_names(draft: Draft, pack: Pack) -> set[str]:
    location = pack.location
    plugins = Plugins(location.root or location.folder, location.source)
    return {pack.name, plugins.name_at(os.path.dirname(draft.path)), *plugins.in_marketplace}
