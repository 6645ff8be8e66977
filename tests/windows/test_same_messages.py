"""Each command prints the same, exits alike and leaves the same files on Linux and on Windows."""

import pickle
import re
import shlex
import shutil
import subprocess
import sys
from difflib import unified_diff
from pathlib import Path
from textwrap import dedent

import pytest

from tests.sources.publishing import PACK, tar_of, zip_of
from tests.trees import read_tree, skill

RELEASE = skill("release", "# Release\n\n## Steps\n\n- Run the tests.\n- Tag it.\n")
EMITTED = ".claude/skills/release/SKILL.md"
APP = {
    "skillgen.yaml": "packs: [./vendor/team]\ntargets: [claude, codex]\nindex: [docs/AGENTS.md]\n",
    "docs/AGENTS.md": "# Zoë's app\n",
    "vendor/team/pack.yaml": "name: team\nversion: 1.0.0\nvars:\n  owner: {default: Zoë}\n",
    "vendor/team/skills/release/SKILL.md": RELEASE,
    "vendor/team/skills/release/notes/old.md": "Old.\n",
    "vendor/team/skills/review/SKILL.md.jinja": "---\ndescription: Reviews.\n---\nAsk {{ owner }}.\n",
}
LOOSE = {
    "vendor/loose/skills/plan/SKILL.md": skill(
        "plan", "Read [it](../../docs/a.md), [b](../ship/SKILL.md).\n"
    ),
    "vendor/loose/skills/plan/.env": "A=1\n",
    "vendor/loose/skills/ship/SKILL.md": skill("ship", "See [this](gone.md).\n", "Use when: shipping"),
    "vendor/loose/skills/release/SKILL.md": skill("release"),
    "vendor/loose/tests/sample/SKILL.md": skill("sample"),
    "vendor/loose/docs/a.md": "A.\n",
}
AGENT = """
    name: support
    backend: strands
    model: any
    instructions: Help.
    tools:
      - {type: skill, name: release, path: ../vendor/team/skills/%s}
"""

# A step is a command line, perhaps after "FOLDER$ ", or files to save. None deletes a file.
# A line that ends in "+json" is run with --json, and then without.
STORIES = {
    "looking": [
        APP | {"bots/good.yaml": AGENT % "release", "bots/bad.yaml": AGENT % "nope"},
        "docs$ list +json",
        "docs$ explain release +json",
        "explain secure-coding --pack python",
        "show release --file notes/old.md",
        "show release --file notes",
        "targets +json",
        "search release vendor/team/skills +json",
        "search release --pack vendor/team --json",
        "search release vendor/nope",
        "agent check bots/good.yaml +json",
        "agent check bots/bad.yaml +json",
        "schema skillgen.yaml",
    ],
    "writing": [
        APP,
        "docs$ check +json",
        "docs$ emit --dry-run +json",
        "docs$ emit",
        {
            EMITTED: RELEASE + "More.\n",
            "docs/AGENTS.md": "Gone.\n",
            "vendor/team/skills/release/notes/old.md": None,
        },
        "docs$ check +json",
        "emit +json",
        "docs$ emit --force",
        {EMITTED: RELEASE + "Again.\n"},
        "emit --force --json",
        "emit --target claude --out build/skills",
        "check --exact --target codex --out build/skills",
        "emit --target claude --out vendor/team/skills",
        {"skillgen.yaml": "packs: [./vendor/team]\ntargets: [{name: cursor, out: tools/cursor}]\n"},
        "docs$ emit",
        {"tools/cursor/release/SKILL.md": "Mine.\n"},
        "docs$ clean --dry-run +json",
        "clean",
    ],
    "editing": [
        APP,
        "emit",
        {EMITTED: RELEASE.replace("the tests", "tox"), ".claude/skills/release/notes/new.md": "New.\n"},
        "docs$ adopt --dry-run +json",
        "docs$ adopt",
        "docs$ explain release +json",
        {"vendor/team/skills/release/SKILL.md": RELEASE.replace("the tests", "all")},
        "docs$ emit +json",
        "docs$ settle --edit",
        "adopt",
        {EMITTED: RELEASE.replace("the tests", "both")},
        "adopt --json",
        {"vendor/team/skills/release/SKILL.md": RELEASE.replace("the tests", "more")},
        "settle --upstream --dry-run --json",
        "docs$ settle --upstream",
        {".claude/skills/review/SKILL.md": skill("review", "Quite another text.\n")},
        {"vendor/team/skills/review/SKILL.md.jinja": None},
        "docs$ adopt",
    ],
    "adding": [
        APP | LOOSE | {"dist/kit.zip": zip_of(PACK)},
        "docs$ add ../vendor/loose --list +json",
        "docs$ add ../vendor/loose --skill release +json",
        "docs$ add ../vendor/loose --skill plan",
        "docs$ add ../vendor/loose --json",
        "docs$ add ../dist/kit.zip",
        "docs$ explain greet +json",
        "docs$ emit +json",
        "docs$ remove --skill ship --json",
        "docs$ remove ../vendor/loose",
        "remove vendor/nope",
        "add ./vendor/nope",
    ],
    "remote": [
        {"docs/a.md": ""},
        "add SERVER/kit.tar.gz +json",
        "add SERVER/kit.tar.gz --diff",
        "add SERVER/kit.tar.gz --yes --json",
        "docs$ emit +json",
        "docs$ explain greet +json",
        "docs$ outdated +json",
        "lint SERVER/kit.tar.gz +json",
        {"skillgen.yaml": "packs: [SERVER/next.tar.gz]\n"},
        "docs$ check --locked",
        "docs$ update --diff +json",
        "docs$ update --yes",
    ],
    "starting": [
        LOOSE
        | {"apps/api/pyproject.toml": "[project]\n", "apps/web/package.json": "{", "apps/.prettierrc": ""},
        {"apps/.claude/skills/api-design/SKILL.md": skill("api-design")},
        {
            "apps/.claude/skills/release/SKILL.md": skill(
                "release", more="metadata:\n  local-path: gone/release\n"
            )
        },
        "init apps --dry-run +json",
        "init apps --index",
        "init apps",
        "init apps --import +json",
        "init --pack vendor/loose --dry-run",
    ],
    "personal": [
        APP,
        "list --global",
        "init --global",
        "add --global vendor/team +json",
        "remove --global base",
        "new skill mine --global",
        "emit --global +json",
        {"~/.claude/skills/release/SKILL.md": RELEASE + "More.\n"},
        "check --global",
        "adopt --global",
        "lint --global +json",
        "clean --global",
    ],
    "publishing": [
        APP | LOOSE,
        "new pack packs/ours --repo",
        "new pack packs/ours",
        "new skill triage --pack packs/ours/.pack",
        "lint packs/ours/.pack +json",
        "lint vendor/loose +json",
        "lint vendor/loose --format github",
        "import vendor/loose --out packs/one",
        "import vendor/loose --out packs/one",
        "import vendor/loose --out packs/two --templates --json",
        "bundle vendor/team --format plugin --out dist/plugin --check +json",
        "bundle vendor/team --format plugin --out dist/plugin",
        {"dist/plugin/skills/release/SKILL.md": "Mine.\n"},
        "bundle vendor/team --format plugin --out dist/plugin",
        "bundle vendor/team --format plugin --out dist/plugin --force",
        "bundle vendor/team --format zip --out dist/zip --json",
        "bundle vendor/team --format site --out dist/site",
        "bundle vendor/team --format pack --out dist/pack",
        "bundle vendor/team --format plugin --out vendor/team",
    ],
    "faults": [
        APP | LOOSE,
        "emit --pack vendor/team --pack vendor/loose +json",
        {"vendor/loose/more/plan/SKILL.md": skill("plan", "Another.\n")},
        "emit --pack vendor/loose",
        "lint vendor/loose",
        {"vendor/team/skills/review/SKILL.md.jinja": '{% include "bits/a.md" %}\n'},
        "docs$ emit",
        {"vendor/team/partials/bits/a.md": "{{ nope }}\n"},
        "docs$ emit",
        {"vendor/team/partials/bits/a.md": "{{ data.a.b }}\n", "vendor/team/data/a.json": "{"},
        "docs$ emit",
        {
            ".skillgen/overlays/release.md": "---\nreplace: [Nope]\n---\n",
            ".skillgen/overlays/nope.md": "A.\n",
        },
        "docs$ emit",
        {"vendor/team/pack.yaml": "name: team\nextends: [../other]\n"},
        "docs$ emit",
        {"vendor/other/pack.yaml": "name: other\nextends: [../team]\n"},
        "docs$ emit",
        {"skillgen.yaml": "packs: [base]\ntargets: [{name: codex, out: ../up}]\nindex: [../a/A.md]\n"},
        "docs$ emit",
        {"skillgen.yaml": None, "skillgen.yml": "packs: []\n"},
        "docs$ emit",
    ],
}


def steps(story, url):
    """As `play.py` takes them."""

    def as_bytes(content):
        if isinstance(content, str):
            return dedent(content).lstrip("\n").replace("SERVER", url).encode()
        return content

    for step in story:
        if isinstance(step, dict):
            yield {name: as_bytes(content) for name, content in step.items()}
            continue
        folder, _, command = step.rpartition("$ ")
        args = shlex.split(command.replace("SERVER", url))
        if args[-1] == "+json":
            args.pop()
            yield folder, [*args, "--json"]
        yield folder, args


def without_own_places(text):
    """What is meant to differ: the drive, skillgen's own folders, and the time in a backup's name."""
    text = re.sub(r"\.config/skillgen|\.local/state/skillgen|AppData/Local/skillgen", "USER", text)
    text = re.sub(r"(?<=BUILT-IN is ).*", "PACKS", text.replace("Z:/", "/"))
    return re.sub(r"(?<=backups/)[\w.-]+", "TIME", text).split("\n")


@pytest.mark.parametrize("name", STORIES)
def test_a_story_goes_the_same_way(name, python, server):
    server.pages["/kit.tar.gz"] = tar_of(
        PACK | {"skills/greet/go.py": "print(1)\n", "skills/greet/.env": "A=1\n"}
    )
    server.pages["/next.tar.gz"] = tar_of(PACK | {"skills/greet/bin/go.py": "print(2)\n"})
    Path("story").write_bytes(pickle.dumps(list(steps(STORIES[name], server.url))))
    player = Path(__file__).with_name("play.py")
    said = subprocess.check_output([sys.executable, player, "story"], encoding="utf-8", timeout=300)
    files = read_tree("app", manifest=True)
    # Both run in the same place, so that whole paths can be compared.
    for folder in ("app", Path.home()):
        shutil.rmtree(folder)
    (Path.home() / "Temp").mkdir(parents=True)
    said_on_windows = python(player.read_text(encoding="utf-8"), "story").stdout
    lines = map(without_own_places, (said, said_on_windows))
    differences = "\n".join(unified_diff(*lines, "Linux", "Windows", n=0, lineterm=""))
    assert not differences, differences
    assert read_tree("app", manifest=True) == files
