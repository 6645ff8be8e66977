import os
import sys
from pathlib import Path

import pytest
import yaml

from skillgen import SkillgenError
from skillgen_agents import load_agent
from tests.agents.scripted.drivers import DRIVERS
from tests.agents.scripted.loopback import KEY, offline_environment, serve
from tests.agents.scripted.namespace import loopback_only
from tests.agents.scripted.script import Script

TOOLS = '''\
from pathlib import Path

def _note(line):
    with open(Path(__file__).with_name("calls.log"), "a") as log:
        print(line, file=log)

def search(query: str) -> str:
    """Search the knowledge base."""
    _note(f"search {query}")
    return f"article about {query}"

def refund(order: str) -> str:
    """Pay an order back."""
    _note(f"refund {order}")
    return "refunded"
'''


class Project:
    """A folder with an agent file, whose functions note each call."""

    functions = (
        {"type": "function", "name": "knowledge_base", "function": "tools.py:search"},
        {"type": "function", "name": "refund", "function": "tools.py:refund"},
    )

    def __init__(self, root):
        self.root = root
        self.write("tools.py", TOOLS)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def skill(self, folder, more="", body=None):
        name = Path(folder).name
        text = f"---\nname: {name}\ndescription: About {name}.\n{more}---\n{body or f'The body of {name}.'}\n"
        return self.write(Path(folder, "SKILL.md"), text).parent

    def agent(self, *skills, backend="claude", **keys):
        tools = [*self.functions, *({"type": "skill", **skill} for skill in skills)]
        keys = {
            "name": "support",
            "backend": backend,
            "instructions": "Help the customer.",
            "tools": tools,
            **keys,
        }
        return self.write("agent.yaml", yaml.safe_dump(keys, sort_keys=False))

    def load(self, *skills, **keys):
        return load_agent(self.agent(*skills, **keys))

    def refusal(self, *skills, **keys):
        with pytest.raises(SkillgenError) as caught:
            self.load(*skills, **keys)
        return str(caught.value)

    @property
    def calls(self):
        log = self.root / "calls.log"
        return log.read_text().splitlines() if log.exists() else []


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def script():
    return Script({})


@pytest.fixture
def isolated():
    with loopback_only() as allowed:
        yield allowed


@pytest.fixture(autouse=True)
def offline(monkeypatch, home, script, isolated):
    """Replaces the whole environment, which the Claude CLI inherits, and serves `script` on loopback."""
    for name in set(os.environ) - {"SYSTEMROOT", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setattr(sys, "path", [*sys.path])
    with serve(script) as url:
        for name, value in {**offline_environment(home, url), "ANTHROPIC_API_KEY": KEY}.items():
            monkeypatch.setenv(name, value)
        # With no other `claude` to be found, the SDK runs its own bundled one or none.
        monkeypatch.setenv("PATH", str(home))
        yield url


@pytest.fixture(params=DRIVERS)
def sdk(request):
    return DRIVERS[request.param]


@pytest.fixture
def claude():
    return DRIVERS["claude"]
