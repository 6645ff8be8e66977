"""The real `claude plugin eval` runs what `bundle --format evals` makes, against a scripted model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import skillgen
from tests.agents.scripted.loopback import serve
from tests.agents.scripted.script import Call
from tests.clients.offline import offline
from tests.clients.probes import CLAUDE
from tests.trees import skill, write_tree

ANSWER = "The total is forty-two."
TRIGGERS = [
    {"query": 'LOAD alpha: "quoted"\n- and: [yaml] 🙂', "should_trigger": True},
    {"query": "LOAD nothing", "should_trigger": True},
    {"query": "LOAD alpha-two", "should_trigger": True},
    {"prompt": "LOAD alpha-two, a near miss", "should_trigger": False},
    {"query": "LOAD alpha by mistake", "should_trigger": False},
]
TASK = {"id": "sum", "prompt": "PEEK", "files": ["evals/files/in.txt"], "assertions": [{"text": ANSWER}]}


class Model:
    """Loads the skill that the prompt names. In the task, it looks for its input and for the answers."""

    def __init__(self):
        self.seen, self.judged = [], []

    def answer(self, request):
        if "Skill" not in request.tools:
            self.judged += [request.text] if ANSWER in request.text else []
            return "PASS"
        if "PEEK" in request.messages:
            names = ["evals/alpha-task-1/fixture/evals/files/in.txt", "evals/alpha-task-1/case.yaml"]
            names.append("skills/alpha/evals/evals.json")
            self.seen = request.results
            left = names[len(request.results) :]
            return Call("Read", {"file_path": os.path.abspath(left[0])}) if left else "Done."
        name = request.messages.partition("LOAD ")[2].split()[0].strip(":,")
        return "Done." if request.results or name == "nothing" else Call("Skill", {"skill": f"team:{name}"})


def evaluate():
    with serve(model := Model()) as url:
        options = "--trust-plugin --no-publish --ablation none --runs 1 --max-cost-usd 5 --json result.json"
        command = [CLAUDE, "plugin", "eval", ".", *options.split()]
        env = {**os.environ, "ANTHROPIC_BASE_URL": url}
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert Path("result.json").exists(), done.stdout + done.stderr
    return json.loads(Path("result.json").read_text()), model.seen, model.judged


@pytest.mark.clients
def test_claude_scores_loads_and_misses_and_cannot_read_the_answers(here):
    files = {
        "pack.yaml": "name: team\n",
        "skills/alpha/SKILL.md": skill("alpha"),
        "skills/alpha-two/SKILL.md": skill("alpha-two"),
        "skills/alpha/evals/evals.json": json.dumps({"skill_name": "alpha", "evals": [TASK]}),
        "skills/alpha/evals/files/in.txt": "Six times seven.\n",
        "evals/alpha/any-name.json": json.dumps(TRIGGERS),
    }
    skillgen.bundle(write_tree(here / "team", files), format="evals", out="dist")
    result, seen, judged = offline(evaluate, here / "dist")
    assert {it["name"]: it["aggregates"]["score"] for it in result["cases"]} == {
        "alpha-loads-1": 1,
        "alpha-loads-2": 0,
        "alpha-loads-3": 0,
        "alpha-skips-1": 1,
        "alpha-skips-2": 0,
        "alpha-task-1": 1,
    }
    assert len(seen) == 3
    assert "Six times seven." in seen[0]
    assert ANSWER not in "".join(seen)
    assert judged
