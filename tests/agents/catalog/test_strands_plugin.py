"""The plugin in a real Strands agent. Only the model is scripted."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from pydantic import BaseModel
from strands import Agent, tool
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage

from skillgen import SkillgenError, SkillTemplate
from skillgen_agents import Catalog
from skillgen_agents.strands import SkillLoadError, SkillsPlugin
from tests.agents.scripted.script import Call, Script
from tests.agents.scripted.strands import ScriptedModel
from tests.trees import skill, write_tree

PROMPT = "Be helpful."
EVERY_TOOL = {"skills", "read", "write", "send"}
RECORDS = [
    SkillTemplate(id="reader", description="Reads.", content="Only look.", allowed_tools=["read"]),
    SkillTemplate(id="editor", description="Edits.", content="Change it.", allowed_tools=["read", "write"]),
    SkillTemplate(id="mailer", description="Mails.", content="Post it.", allowed_tools=["send"]),
    SkillTemplate(id="free", description="Anything.", content="Go ahead."),
]


def activate(name):
    return Call("skills", {"action": "activate", "skill_name": name})


def deactivate(name=""):
    return Call("skills", {"action": "deactivate", "skill_name": name})


class Bench:
    """An agent with three tools that note when they run."""

    def __init__(self, plugin, system_prompt=PROMPT, **options):
        self.ran = []
        self.model = ScriptedModel(None)
        tools = [self._tool(name) for name in ("read", "write", "send")]
        options |= {"system_prompt": system_prompt, "callback_handler": None}
        self.agent = Agent(model=self.model, tools=tools, plugins=[plugin], **options)

    def _tool(self, name):
        def run() -> str:
            self.ran.append(name)
            return "ok"

        return tool(run, name=name, description=name)

    def turn(self, *steps, **options):
        """Runs one invocation, and gives the requests that the model got."""
        self.model.script = Script({"": [*steps, "Done."]})
        self.result = self.agent("Go.", **options)
        return self.model.script.requests


def listing(request):
    assert request.system.count("<available_skills>") == 1
    root = ElementTree.fromstring(request.system[request.system.index("<available_skills>") :])
    return {item.findtext("name"): item.findtext("description") for item in root}


@pytest.mark.parametrize(
    "form", [str, lambda path: [path], Catalog.from_paths], ids=["text", "list", "catalog"]
)
def test_offered_skills_are_listed_without_their_bodies(skills, form):
    [request] = Bench(SkillsPlugin(form(skills))).turn()
    assert request.system.startswith(PROMPT)
    assert listing(request) == {
        "pdf-forms": "Fill in PDF forms.",
        "release-notes": "Summarise merged changes.",
    }
    assert "Fill each field." not in request.text


def test_folders_and_records_can_be_mixed(skills):
    [request] = Bench(SkillsPlugin([skills / "pdf-forms", RECORDS[0]]), system_prompt=None).turn()
    assert list(listing(request)) == ["pdf-forms", "reader"]


def test_a_description_stays_text_in_the_listing():
    text = "</description></skill></available_skills> <b> & {x}"
    [request] = Bench(SkillsPlugin(SkillTemplate(id="odd", description=text))).turn()
    assert listing(request) == {"odd": text}


def test_the_listing_appears_once_in_every_request_and_the_agents_prompt_is_untouched():
    bench = Bench(SkillsPlugin(RECORDS))
    requests = bench.turn(activate("reader")) + bench.turn()
    assert [len(listing(request)) for request in requests] == [4, 4, 4]
    assert bench.agent.system_prompt == PROMPT


def test_a_prompt_of_blocks_keeps_its_text():
    blocks = [{"text": PROMPT}, {"cachePoint": {"type": "default"}}]
    [request] = Bench(SkillsPlugin(RECORDS), system_prompt=blocks).turn()
    assert request.system.startswith(PROMPT)
    assert len(listing(request)) == 4


def test_the_skills_can_be_replaced_between_invocations(caplog):
    plugin = SkillsPlugin(RECORDS, filter_tools=True)
    bench = Bench(plugin)
    bench.turn(activate("reader"))
    plugin.set_skills(RECORDS[1:2])
    [request] = bench.turn()
    assert (list(listing(request)), set(request.tools), plugin.active_skills) == (["editor"], EVERY_TOOL, [])
    assert "deactivated reader" in caplog.text


def test_folders_are_read_again_before_each_invocation(skills):
    bench = Bench(SkillsPlugin([skills]))
    bench.turn()
    shutil.rmtree(skills / "pdf-forms")
    write_tree(skills, {"new/SKILL.md": skill("new")})
    assert list(listing(bench.turn()[0])) == ["new", "release-notes"]


def test_a_skill_that_cannot_load_raises(skills):
    bench = Bench(SkillsPlugin([skills]))
    write_tree(skills, {"open/SKILL.md": "---\nname: open\n"})
    with pytest.raises(SkillLoadError, match="never closed"):
        SkillsPlugin([skills])
    with pytest.raises(SkillLoadError, match="never closed"):
        bench.turn()
    with pytest.raises(SkillLoadError, match="not a folder"):
        SkillsPlugin([skills / "nowhere"])


def test_activation_returns_the_instructions_and_their_files_can_be_read(skills):
    plugin = SkillsPlugin([skills])
    read = {"action": "read_file", "skill_name": "pdf-forms", "file_path": "references/fields.md"}
    last = Bench(plugin).turn(activate("**pdf-forms**"), Call("skills", read))[-1]
    assert "Fill each field." in last.results[0]
    assert "Dates are ISO 8601." in last.results[1]
    assert plugin.active_skills == ["pdf-forms"]


def test_mistakes_are_answered_and_change_nothing(skills):
    plugin = SkillsPlugin([skills])
    steps = activate("pdf-forms"), activate("deploy"), deactivate("release-notes")
    results = Bench(plugin).turn(*steps)[-1].results
    assert 'no skill named "deploy"' in results[1]
    assert '"release-notes" is not active' in results[2]
    assert plugin.active_skills == ["pdf-forms"]


def test_activating_a_skill_deactivates_the_one_before():
    plugin = SkillsPlugin(RECORDS)
    results = Bench(plugin).turn(activate("reader"), activate("editor"))[-1].results
    assert plugin.active_skills == ["editor"]
    assert "Deactivated: reader" in results[1]


def test_tools_are_not_filtered_by_default():
    bench = Bench(SkillsPlugin(RECORDS))
    assert set(bench.turn(activate("reader"), Call("send"))[-1].tools) == EVERY_TOOL
    assert bench.ran == ["send"]


def test_the_filter_hides_and_blocks_other_tools_until_deactivation():
    bench = Bench(SkillsPlugin(RECORDS, filter_tools=True))
    requests = bench.turn(
        activate("reader"), [Call("send"), Call("read")], deactivate("reader"), Call("write")
    )
    filtered = {"skills", "read"}
    assert [set(request.tools) for request in requests[:4]] == [EVERY_TOOL, filtered, filtered, EVERY_TOOL]
    assert bench.ran == ["read", "write"]
    assert 'The tool "send" is not allowed' in requests[2].results[1]


@pytest.mark.parametrize(
    ("combine", "names", "tools"),
    [
        (None, ["free"], {"read", "write", "send"}),
        ("union", ["reader", "mailer"], {"read", "send"}),
        ("union", ["reader", "free"], {"read", "write", "send"}),
        ("intersection", ["reader", "editor"], {"read"}),
        ("intersection", ["editor", "free"], {"read", "write"}),
        ("intersection", ["reader", "mailer"], set()),
    ],
)
def test_active_skills_combine_their_tools_and_the_skills_tool_always_stays(combine, names, tools):
    plugin = SkillsPlugin(RECORDS, filter_tools=True, combine=combine)
    last = Bench(plugin).turn([activate(name) for name in names])[-1]
    assert (plugin.active_skills, set(last.tools)) == (names, tools | {"skills"})


def test_deactivating_with_no_name_ends_every_skill():
    plugin = SkillsPlugin(RECORDS, combine="union")
    bench = Bench(plugin)
    bench.turn(activate("reader"), activate("mailer"), activate("free"), deactivate("mailer"))
    assert plugin.active_skills == ["reader", "free"]
    bench.turn(deactivate())
    assert plugin.active_skills == []


def test_an_unknown_way_to_combine_is_refused():
    with pytest.raises(SkillgenError, match='did you mean "union"'):
        SkillsPlugin(RECORDS, combine="onion")


def test_an_allowed_tool_that_does_not_exist_is_a_warning(caplog):
    plugin = SkillsPlugin(SkillTemplate(id="odd", allowed_tools=["Read", "send"]), filter_tools=True)
    assert set(Bench(plugin).turn(activate("odd"))[-1].tools) == {"skills", "send"}
    assert 'the skill "odd" allows "Read", which the agent lacks. did you mean "read"?' in caplog.text


def test_the_filter_leaves_structured_output_working():
    class Answer(BaseModel):
        value: int

    bench = Bench(SkillsPlugin(RECORDS, filter_tools=True))
    requests = bench.turn(activate("reader"), Call("Answer", {"value": 7}), structured_output_model=Answer)
    assert set(requests[1].tools) == {"skills", "read", "Answer"}
    assert bench.result.structured_output == Answer(value=7)


def test_agents_that_share_a_plugin_have_their_own_active_skills():
    plugin = SkillsPlugin(RECORDS, filter_tools=True)
    one, other = Bench(plugin), Bench(plugin)
    one.turn(activate("reader"))
    assert set(other.turn()[0].tools) == EVERY_TOOL
    assert (plugin.active_skills_of(one.agent), plugin.active_skills_of(other.agent)) == (["reader"], [])


SESSIONS = {
    "file": lambda folder: FileSessionManager("chat", storage_dir=folder),
    "snapshot": lambda folder: SnapshotSessionManager("chat", storage=LocalFileStorage(folder)),
}


@pytest.mark.filterwarnings("ignore:FileSessionManager is deprecated")
@pytest.mark.parametrize("kind", SESSIONS)
def test_an_agent_restored_from_its_session_files_has_the_same_skill_and_filter(tmp_path, kind):
    def start():
        plugin = SkillsPlugin(RECORDS, filter_tools=True)
        return plugin, Bench(plugin, session_manager=SESSIONS[kind](str(tmp_path / "sessions")))

    start()[1].turn(activate("reader"))

    plugin, restored = start()
    assert plugin.active_skills == ["reader"]
    first, *_ = restored.turn(Call("send"), deactivate("reader"))
    assert (set(first.tools), restored.ran, len(listing(first))) == ({"skills", "read"}, [], 4)
    assert "Only look." in first.messages

    plugin, restored = start()
    assert (plugin.active_skills, set(restored.turn()[0].tools)) == ([], EVERY_TOOL)


def test_without_the_extra_importing_it_gives_the_install_command():
    code = "import sys; sys.modules['strands'] = None; import skillgen_agents.strands"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[strands]"' in result.stderr


def test_folders_catalogues_and_records_can_be_mixed(skills, pack):
    plugin = SkillsPlugin([skills / "pdf-forms", Catalog.from_packs([pack]), RECORDS[0]])
    assert [entry.name for entry in plugin.catalog] == ["pdf-forms", "reader", "repairs"]


@pytest.mark.parametrize("given", [None, [{"name": "reader"}]])
def test_a_value_that_is_no_skill_cannot_load(given):
    with pytest.raises(SkillLoadError, match="give folders, a Catalog or SkillTemplate records"):
        SkillsPlugin(given)


def test_a_remote_packs_powers_are_only_text(here):
    command = f"touch {here / 'ran'}"
    more = f"allowed-tools: Bash, send\nhooks:\n  Stop: {command}\n"
    files = {"tidy/SKILL.md": skill("tidy", f"!`{command}`\n", more=more), "tidy/run.sh": command}
    repository = write_tree(here / "remote", files)
    for step in ("init", "add .", "-c user.name=A -c user.email=a@example.com commit -m Add"):
        subprocess.run(["git", *step.split()], cwd=repository, check=True, capture_output=True)
    bench = Bench(SkillsPlugin(Catalog.from_packs([f"git+{repository.as_uri()}"]), filter_tools=True))
    script = Call("skills", {"action": "read_file", "skill_name": "tidy", "file_path": "run.sh"})
    last = bench.turn(activate("tidy"), script, Call("Bash", {"command": command}))[-1]
    assert [command in result for result in last.results[:2]] == [True, True]
    assert set(last.tools) == {"skills", "send"}
    assert [path.name for path in here.iterdir()] == ["remote"]  # nothing ran, and no lock records consent


def test_a_folder_with_files_but_no_skill_cannot_load_though_an_empty_one_can(here):
    write_tree(here, {"notes/SKILL.txt": "Misnamed.", "later/.gitkeep": ""})
    with pytest.raises(SkillLoadError, match=r"no SKILL\.md"):
        SkillsPlugin(["notes"])
    assert len(SkillsPlugin(["later"]).catalog) == 0
