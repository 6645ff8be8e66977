"""Runs the site's own search script in Node, on the index that `bundle` would publish."""

import json
import subprocess

from skillgen.publish.site.pages import search_script
from tests.clients.install import MISSING
from tests.clients.node import find_node
from tests.trees import ROOT

SCRIPT = ROOT / "packages/skillgen/publish/site/search.js"


def site_search(skills, queries, bodies=None):
    """For each query, the `positions` of the skills found, and whether the match `isNear`."""
    script = search_script(skills, bodies or [skill.body for skill in skills])
    return _mapped(queries, "makeSearch(SEARCH_INDEX)", script)


def site_stems(words):
    return _mapped(words, "stemOf")


def _mapped(values, function, data=""):
    node = find_node()
    assert node, f"Node 22 {MISSING}"
    result = f"console.log(JSON.stringify({json.dumps(values)}.map({function})))"
    program = SCRIPT.read_text(encoding="utf-8") + data + result
    done = subprocess.run([node, "-"], input=program, capture_output=True, encoding="utf-8", env={})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
