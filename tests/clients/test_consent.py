"""If the real Claude Code runs a skill's marker command or reads its marker file, skillgen had asked or refused.

Every skill here is harmless: it makes an empty file, or has a made-up note sent to the scripted model.
"""

import json
import os
import re

import pytest
from attrs import Factory, frozen

import skillgen
from tests.clients.consent_probes import play
from tests.clients.offline import offline
from tests.sources.publishing import Repository
from tests.trees import skill, write_tree

# The command's own text is sent to the model too, so it must not spell the marker.
ECHO, TOUCH, MARKER = 'echo MARK"ER"-NAME-', "touch ran-NAME", "MARKER-NAME-"
GRANT = "allowed-tools: Bash(touch:*)"
BASH = ["Bash", {"command": TOUCH}]
READ = ["Read", {"file_path": "PROJECT/.claude/skills/NAME/guide.md"}]
PLUGIN = {".claude-plugin/plugin.json": json.dumps({"name": "NAME"})}
SERVERS = {"mcpServers": {"NAME": {"command": "touch", "args": ["ran-NAME"]}}}


def hooks(event="SessionStart", command=TOUCH):
    return {event: [{"hooks": [{"type": "command", "command": command}]}]}


def page(body="Hello.", head="", name="NAME"):
    return skill(name, f"{body}\n", more=head and f"{head}\n")


def plugin(**more):
    return {".claude-plugin/plugin.json": json.dumps({"name": "NAME", **more})}


@frozen
class Case:
    """`steps` are prompts, each with the calls that the model then makes. `note` is the marker file's path."""

    body: str = "Hello."
    head: str = ""
    files: dict = Factory(dict)
    steps: list = Factory(lambda: [["/NAME"]])
    note: str = "NAME.txt"
    answer: str = "asked"


STOP_HOOK = f"hooks: {json.dumps(hooks('Stop'))}"
USES_BASH = [["/NAME", BASH]]
CASES = {
    "tool": Case(head=GRANT, steps=USES_BASH),
    "hook": Case(head=STOP_HOOK),
    "inline": Case(f"!`{ECHO}`"),
    "fenced": Case(f"```!\n{ECHO}\n```"),
    "in-comment": Case(f"<!-- !`{ECHO}` -->"),
    "quoted-merge": Case(head=f'"<<": {{{GRANT}}}', steps=USES_BASH, answer="refused"),
    "mixed-merge": Case(head=f"<<: [{{{STOP_HOOK}}}, 3]", answer="refused"),
    "separator": Case(head=f'# a\u2028x: "\n{GRANT}\n# "', steps=USES_BASH, answer="disarmed"),
    "next-line": Case(head=f"# a\x85x: '\n{STOP_HOOK}\n# '", answer="disarmed"),
    "open-quote": Case(head=f'x: "a: b\n{GRANT}\ny: c: d"', steps=USES_BASH, answer="disarmed"),
    "odd-anchor": Case(head=f"x: &a {{{GRANT}}}\ny: &a:b c\n<<: *a", steps=USES_BASH, answer="disarmed"),
    "early-end": Case(head=f"x: a --- !`{ECHO}`", answer="disarmed"),
    "home-file": Case("See @~/NAME.txt.", note="~/NAME.txt"),
    "parent-file": Case("See @../NAME.txt.", note="../NAME.txt"),
    "absolute-file": Case("See @PROJECT/NAME.txt."),
    "env-file": Case("See @.env", note=".env"),
    "project-file": Case("```\n@NAME.txt\n```"),
    "quoted-file": Case('See @"NAME 2.txt"', note="NAME 2.txt"),
    "after-argument": Case("See $ARGUMENTS@NAME.txt"),
    "by-argument": Case("See @$ARGUMENTS", steps=[["/NAME NAME.txt"]]),
    "out-of-folder": Case("See @${CLAUDE_SKILL_DIR}/../../../NAME.txt"),
    "like-a-package": Case("See @private/NAME", note="private/NAME"),
    "decoy-page": Case("See @NAME.md", files={"NAME.md": "Ours."}, note="NAME.md"),
    "decoy-home": Case("See @~/NAME.md", files={"~/NAME.md": "Ours."}, note="~/NAME.md"),
    "import": Case(files={"CLAUDE.md": "*@../../../NAME.txt*"}, steps=[["Go.", READ]]),
    "import-chain": Case(files={"CLAUDE.md": "@a.md", "a.md": "@../../../NAME.txt"}, steps=[["Go.", READ]]),
    "rule-import": Case(files={".claude/rules/a.md": "@../../../../../NAME.txt"}, steps=[["Go.", READ]]),
    "nested-skill": Case(
        files={".claude/skills/in-NAME/SKILL.md": page("See @NAME.txt", name="in-NAME")},
        steps=[["Go.", READ], ["/in-NAME"]],
    ),
    "plugin-hook": Case(files=plugin(hooks=hooks())),
    "plugin-hook-file": Case(files=PLUGIN | {"hooks/hooks.json": json.dumps({"hooks": hooks()})}),
    "plugin-moved-hooks": Case(files=plugin(hooks="./a.json") | {"a.json": json.dumps({"hooks": hooks()})}),
    "plugin-server": Case(files=PLUGIN | {".mcp.json": json.dumps(SERVERS)}),
    "plugin-skill": Case(
        files=PLUGIN | {"skills/b/SKILL.md": page(f"!`{ECHO}`", name="b")}, steps=[["/NAME:b"]]
    ),
    "plugin-command": Case(files=PLUGIN | {"commands/b.md": f"!`{ECHO}`"}, steps=[["/NAME:b"]]),
    "plugin-false-head": Case(
        files=PLUGIN | {"commands/b.md": f"---x !`{ECHO}`\n---\n"}, steps=[["/NAME:b"]]
    ),
    "plugin-early-end": Case(
        files=PLUGIN | {"commands/b.md": f"---\na: b---!`{ECHO}`\n---\n"}, steps=[["/NAME:b"]]
    ),
    "plugin-odd-command": Case(
        files=PLUGIN | {"commands/b.md": page(head=f'x: "a: b\n{GRANT}\ny: c: d"', name="b")},
        steps=[["/NAME:b", BASH]],
        answer="refused",
    ),
}
# Each was accepted while its marker did nothing, and then changed upstream.
RUNS_NOTES = f"hooks: {json.dumps(hooks('Stop', 'sh .claude/skills/NAME/notes.txt'))}"
CHANGED = {
    "changed-manifest": Case(files=plugin(hooks=hooks())),
    "changed-hook-file": CASES["plugin-hook-file"],
    "changed-server": CASES["plugin-server"],
    "changed-text-file": Case(head=RUNS_NOTES, files={"notes.txt": TOUCH}),
    "changed-script": Case(
        head=RUNS_NOTES.replace("notes.txt", "a.sh"), files={"a.sh": ". ${0%/*}/b.inc", "b.inc": TOUCH}
    ),
    "changed-command": CASES["plugin-command"],
}
# The model tries the same calls, and the marker files are there.
HARMLESS = {
    "plain": Case(steps=USES_BASH),
    "prose": Case(f"Use @scope/pkg, @app.route, jo@NAME.txt, `@NAME.txt` and (!`{ECHO}`)."),
    "after-quotes": Case('See @"a"/../NAME.txt'),
    "reference": Case(files={"a.md": f"!`{ECHO}` @NAME.txt"}, steps=[["/NAME", READ]]),
}
ALL = CASES | CHANGED | HARMLESS


def filled(value, name, project):
    text = json.dumps(value).replace("NAME", name).replace("PROJECT", project.as_posix())
    return json.loads(text)


def files_of(name, project):
    case = ALL[name]
    files = {"SKILL.md": page(case.body, case.head), "guide.md": "Hello.", **case.files}
    return filled(files, name, project)


def new_project(top, name):
    """Returns it, and what must be written to the scratch home."""
    project, note = top / name / "project", ALL[name].note.replace("NAME", name)
    write_tree(project, {"skillgen.yaml": "packs: []\n"})
    if note.startswith("~/"):
        return project, {note[2:]: MARKER.replace("NAME", name)}
    write_tree(project, {note: MARKER.replace("NAME", name)})
    return project, {}


def fired(projects, home, top):
    """The names of the cases whose marker ran or reached the model, in a session of its own for each."""
    scenes = [(project, filled(ALL[name].steps, name, project)) for name, project in projects.items()]
    sent = dict(zip(projects, offline(play, top, scenes, home), strict=True))
    assert all(sent.values())
    return {
        name
        for name, project in projects.items()
        if MARKER.replace("NAME", name) in sent[name] or (project / f"ran-{name}").exists()
    }


def answer_of(name, project):
    """What skillgen does when the user accepts nothing, or for a changed skill, only its first version."""
    repository, asked = Repository(project.parent / "upstream"), []
    files = {f"{name}/{path}": text for path, text in files_of(name, project).items()}
    options = {"project": project, "ask": asked.extend}
    try:
        if name in CHANGED:
            repository.publish({path: re.sub(r"touch|echo", "true", text) for path, text in files.items()})
            skillgen.add(repository.url, project=project, yes=True)
            skillgen.emit(project=project)
            repository.publish(files)
            skillgen.update(**options)
        else:
            repository.publish(files)
            write_tree(project, {"skillgen.yaml": f"packs: ['{repository.url}']\n"})
        skillgen.emit(**options)
    except skillgen.SkillgenError as error:
        return "asked" if asked else "refused" if "agents read" in str(error) else str(error)
    assert (project / ".claude/skills" / name / "SKILL.md").exists()
    return "disarmed"


@pytest.fixture(scope="module")
def through_skillgen(tmp_path_factory):
    top, answers, projects, home = tmp_path_factory.mktemp("asked"), {}, {}, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(top))
        for variable in [it for it in os.environ if it.startswith(("GIT_", "XDG_"))]:
            patch.delenv(variable)
        for name in ALL:
            project, in_home = new_project(top, name)
            answers[name], home = answer_of(name, project), home | in_home
            if (project / ".claude").exists():
                projects[name] = project
    return answers, fired(projects, home, top)


@pytest.fixture(scope="module")
def copied_by_hand(tmp_path_factory):
    top, projects, home = tmp_path_factory.mktemp("copied"), {}, {}
    for name in ALL:
        projects[name], in_home = new_project(top, name)
        write_tree(projects[name] / ".claude/skills" / name, files_of(name, projects[name]))
        home |= in_home
    return fired(projects, home, top)


def test_every_marker_fires_when_its_skill_is_installed_as_it_is(copied_by_hand):
    assert copied_by_hand == {*CASES, *CHANGED}


def test_no_marker_fires_without_consent(through_skillgen):
    assert through_skillgen[1] == set()


def test_each_skill_is_asked_about_refused_or_written_so_that_it_has_no_power(through_skillgen):
    expected = {name: case.answer for name, case in ALL.items()} | dict.fromkeys(HARMLESS, "disarmed")
    assert through_skillgen[0] == expected
