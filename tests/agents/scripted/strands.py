"""A Strands model that follows a script."""

import json
from uuid import uuid4

from strands.models import Model

from tests.agents.scripted.anthropic_api import text_of
from tests.agents.scripted.script import Call, Request


class ScriptedModel(Model):
    """A step may also be a list of calls, which the model makes at once."""

    def __init__(self, script, model="scripted"):
        self.script = script
        self.config = {"model_id": model, "context_window_limit": 200_000}

    def get_config(self):
        return self.config

    def update_config(self, **config):
        self.config.update(config)

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        parts = [part for message in messages for part in message["content"]]
        step = self.script.answer(
            Request(
                model=self.config["model_id"],
                system=system_prompt or "",
                tools={tool["name"]: tool["description"] for tool in tool_specs or []},
                messages=text_of(messages),
                results=[text_of(part["toolResult"]["content"]) for part in parts if "toolResult" in part],
            )
        )
        yield {"messageStart": {"role": "assistant"}}
        for block in step if isinstance(step, list) else [step]:
            if isinstance(block, Call):
                yield {
                    "contentBlockStart": {
                        "start": {"toolUse": {"name": block.tool, "toolUseId": uuid4().hex}}
                    }
                }
                yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(block.arguments)}}}}
            else:
                yield {"contentBlockDelta": {"delta": {"text": block}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if isinstance(step, str) else "tool_use"}}
