"""A visitor uses the site in Chromium: served below a path or opened from disk, on a desktop and a phone."""

import base64
import html
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from skillgen.commands.bundle import bundle
from tests.clients import install
from tests.clients.offline import run
from tests.clients.probes import served
from tests.trees import read_tree, skill, write_tree

pytestmark = pytest.mark.clients

MARKUP = '</pre><script>console.log("ran")</script><img src="missing.png">'
BODY = f"""\
# Deploy

Follow [the steps](references/steps.md#second-step). {MARKUP} {"unbroken" * 30}

![Remote](http://127.0.0.1:9/remote.png) ![Own](assets/dot.png)

| Stage | Command | Who approves it | What to do when it fails |
|---|---|--:|---|
| Staging | `make deploy-to-the-staging-environment` | Anyone | Read the log, and try again |

```python
def ship(): return "{"wide " * 40}"
```
"""
DESCRIPTION = (
    f"Ships an app, or rolls a release back. {'It takes care. ' * 50}Do NOT auto-load for spreadsheets."
)
SCRIPT = f"#!/bin/sh\necho '<b>{'x' * 300}</b>'\n"
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
FILES = {
    "pack.yaml": "name: team\nversion: 1.0.0\ndescription: What our team knows.\n",
    "skills/deploy/SKILL.md": skill("deploy", BODY, DESCRIPTION, "allowed-tools: Bash(make:*)\n"),
    "skills/deploy/references/steps.md": "# Steps\n\n## Second step\n\nRun [the script](../scripts/run.sh).\n",
    "skills/deploy/scripts/run.sh": SCRIPT,
    "skills/deploy/assets/dot.png": base64.b64decode(DOT),
    **{f"skills/deploy/data/{'long-' * 20}{n}.txt": "Data.\n" for n in range(20)},
    "skills/budget/SKILL.md": skill("budget", description="Keeps a spreadsheet of costs."),
    **{f"skills/chore-{n}/SKILL.md": skill(f"chore-{n}", description="A chore.") for n in range(10, 80)},
    "skills/chore-25/notes.txt": "Notes.\n",
}


def browse(tools, is_served, screen):
    """Runs through `offline`. It leaves a screenshot in the current folder."""
    os.environ.update(tools)
    with served("www") as url:
        start = f"{url}/our/skills/" if is_served else Path("www/our/skills/index.html").absolute().as_uri()
        return json.loads(run("node", Path(__file__).with_name("browse.cjs"), start, screen)[0])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    bundle(write_tree(folder / "team", FILES), format="site", out=folder / "www/our/skills")
    return folder


@pytest.fixture(scope="module", params=["served desktop", "served phone", "file desktop"])
def seen(request, folder, with_node):
    tools = {
        "CHROMIUM": shutil.which("chromium"),
        "PLAYWRIGHT": install.FOLDER / "node_modules/playwright-core",
    }
    assert tools["CHROMIUM"], f"Chromium {install.MISSING}"
    place, screen = request.param.split()
    return with_node(browse, folder, tools, place == "served", screen)


def test_search_ranks_by_stems_and_ignores_what_a_skill_is_not_for(seen):
    searches = seen["searches"]
    assert searches["rolling back releases"]["cards"] == ["deploy"]
    assert searches["spreadsheets"]["cards"] == ["budget"]
    assert len(searches[""]["cards"]) == 72
    assert searches["cleared"] == searches[""]


def test_a_search_that_nothing_fits_shows_near_matches_or_else_every_skill(seen):
    near, none = seen["searches"]["deplyo"], seen["searches"]["zzzzqq"]
    assert (near["cards"], len(none["cards"])) == (["deploy"], 72)
    assert "nearest" in near["status"]
    assert "No skill matches" in none["status"]


def test_the_search_survives_sharing_reloading_and_both_ways_back(seen):
    ways = seen["ways"]
    assert len(ways["first"]["cards"]) == 60
    assert ways["first"]["status"] == "70 skills match. These are the best 60."
    for way in ("shared", "reloaded", "back", "linked"):
        assert (ways[way]["typed"], ways[way]["cards"]) == ("chores & café", ways["first"]["cards"]), way


def test_the_place_in_the_list_survives_reloading_and_both_ways_back(seen):
    ways = seen["ways"]
    assert ways["reloaded"]["top"] == ways["back"]["top"] == pytest.approx(ways["scrolled"]["top"], abs=2)
    assert 0 < ways["linked"]["top"] < ways["height"] / 2


def test_markdown_is_rendered_with_colours_and_its_html_stays_text(seen):
    assert MARKUP in seen["skill"]["prose"]
    assert "|" not in seen["skill"]["prose"]
    assert len(set(seen["skill"]["colours"])) >= 4


def test_the_source_view_is_the_file_and_survives_a_reload(seen):
    assert seen["skill"]["views"] == [[True, False], [False, True]]
    assert seen["skill"]["source"] == FILES["skills/deploy/SKILL.md"]
    assert seen["sourceWithoutScripts"]


def test_changing_the_view_neither_scrolls_nor_adds_to_the_history(seen):
    before, *after = seen["place"]["taps"]
    assert after == [before] * 3


def test_an_unfolded_list_of_files_is_still_open_after_back(seen):
    assert seen["place"]["filesAfterBack"] == 24


def test_relative_links_lead_to_a_references_heading_and_on_to_a_scripts_text(seen):
    assert (seen["skill"]["reference"], seen["skill"]["script"]) == ("Second step", SCRIPT)


def test_only_the_sites_own_files_are_loaded_and_no_script_of_a_skill_runs(seen):
    assert all(url.startswith(seen["start"].removesuffix("index.html")) for url in seen["requests"])
    assert (seen["skill"]["pictures"], seen["errors"]) == ([1], [])


def test_nothing_is_wider_than_the_screen(seen):
    assert (seen["overflowing"], seen["skill"]["tableFits"]) == ([], True)


def test_long_descriptions_and_file_lists_start_short(seen):
    assert (seen["skill"]["cardIsCut"], seen["skill"]["isCut"]) == (True, [True, False])
    assert seen["skill"]["files"] == [5, 24]


def test_costs_and_powers_are_beside_the_skill(seen):
    facts = ("tokens in every conversation", "Bash(make:*)", "scripts/run.sh")
    assert [fact for fact in facts if fact not in seen["skill"]["facts"]] == []


def test_install_commands_name_the_site_and_copy_says_when_it_fails(seen):
    is_served = seen["start"].startswith("http")
    address = seen["start"].rstrip("/") if is_served else "ADDRESS-OF-THIS-SITE"
    commands = [
        f"skillgen add {address} --skill deploy && skillgen emit",
        f"npx skills add {address} --skill deploy",
    ]
    assert seen["install"]["commands"] == commands
    assert seen["install"]["copied"] == (commands if is_served else [])
    assert len(seen["install"]["failures"]) == (2 if is_served else 0)
    for message, selected in seen["install"]["failures"]:
        assert "would not copy" in message
        assert selected == commands[0]


def test_the_skillgen_command_of_a_skills_page_installs_that_skill_alone(cli, here, folder):
    page = (folder / "www/our/skills/catalogue/budget.html").read_text(encoding="utf-8")
    line = html.unescape(re.sub("<.*?>", "", re.search("<code>(skillgen .*?)</code>", page)[1]))
    with served(folder / "www") as url:
        for command in line.replace("ADDRESS-OF-THIS-SITE", f"{url}/our/skills").split("&&"):
            cli(*shlex.split(command)[1:])
    assert list(read_tree(".claude/skills")) == ["budget/SKILL.md"]
