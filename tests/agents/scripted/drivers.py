"""Runs one turn on each real SDK, and spells a scripted call the way that SDK expects it."""

import asyncio
import re
from importlib import import_module

from skillgen_agents import build_agent
from skillgen_agents.agent.spec import BACKENDS
from tests.agents.scripted.script import Call

MODEL = "claude-sonnet-4-5"


class Driver:
    def __init__(self, backend, scripted_class, task_argument, reader, file_argument, loader_tools):
        self.backend, self.scripted_class, self.task_argument = backend, scripted_class, task_argument
        self.reader, self.file_argument, self.loader_tools = reader, file_argument, loader_tools

    def function_name(self, name):
        return name

    def skill_name(self, name):
        return name.replace("-", "_") if self.backend == "google_adk" else name

    def function(self, name, **arguments):
        return Call(self.function_name(name), arguments)

    def skill(self, name, task):
        return Call(self.skill_name(name), {self.task_argument: task})

    def read(self, skill, file):
        which = {} if self.backend == "strands" else {"skill_name": skill}
        return Call(self.reader, {**which, self.file_argument: file})

    def model(self, script):
        module = import_module(f"tests.agents.scripted.{BACKENDS[self.backend].module}")
        return getattr(module, self.scripted_class)(script=script, model=MODEL)

    def run(self, spec, script, prompt="Hello"):
        return self.ask(build_agent(spec, self.model(script)), prompt)

    def ask(self, agent, prompt="Hello"):
        adapter = import_module(f"skillgen_agents.agent.backends.{BACKENDS[self.backend].module}")
        return asyncio.run(adapter.ask(agent, prompt))


class Claude(Driver):
    """The bundled CLI, which needs the `offline` fixture to serve the script."""

    def __init__(self):
        self.backend, self.loader_tools = "claude", {"Read"}

    def function_name(self, name):
        return f"mcp__agent__{name}"

    def skill_name(self, name):
        return "Agent"

    def skill(self, name, task, **more):
        return Call("Agent", {"subagent_type": name, "description": name, "prompt": task, **more})

    def read(self, skill, file):
        def step(request):
            folder = re.search(rf"Base directory for this skill: (.*{skill})\n", request.messages)[1]
            return Call("Read", {"file_path": f"{folder}/{file}"})

        return step

    def model(self, script):
        return MODEL


DRIVERS = {
    driver.backend: driver
    for driver in [
        Driver(
            "google_adk",
            "ScriptedLlm",
            "request",
            "load_skill_resource",
            "file_path",
            {"load_skill", "load_skill_resource"},
        ),
        Driver(
            "agent_framework",
            "ScriptedClient",
            "task",
            "read_skill_resource",
            "resource_name",
            {"load_skill", "read_skill_resource"},
        ),
        Driver(
            "strands",
            "ScriptedModel",
            "task",
            "read_skill_resource",
            "resource_name",
            {"skills", "read_skill_resource"},
        ),
        Claude(),
    ]
}
