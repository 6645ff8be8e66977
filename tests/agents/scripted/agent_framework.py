"""A Microsoft Agent Framework chat client that follows a script."""

from uuid import uuid4

from agent_framework import (
    BaseChatClient,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    Message,
)

from tests.agents.scripted.script import Call, Request


class ScriptedClient(FunctionInvocationLayer, BaseChatClient):
    def __init__(self, script, model="scripted"):
        super().__init__()
        self.script, self.model = script, model

    def _inner_get_response(self, *, messages, stream, options, **kwargs):
        parts = [part for message in messages for part in message.contents]
        results = [str(part.result) for part in parts if part.type == "function_result"]
        step = self.script.answer(
            Request(
                model=options.get("model") or self.model,
                system=options.get("instructions", ""),
                tools={tool.name: tool.description for tool in options.get("tools") or []},
                messages="\n".join([*(message.text for message in messages), *results]),
                results=results,
            )
        )
        if isinstance(step, Call):
            part = Content.from_function_call(uuid4().hex, step.tool, arguments=step.arguments)
        else:
            part = Content.from_text(step)

        async def updates():
            yield ChatResponseUpdate(role="assistant", contents=[part])

        async def response():
            return ChatResponse(messages=[Message("assistant", [part])])

        return self._build_response_stream(updates()) if stream else response()
