"""A Google ADK model that follows a script."""

import json
from typing import Any

from google.adk.models import BaseLlm, LlmResponse
from google.genai import types

from tests.agents.scripted.script import Call, Request


class ScriptedLlm(BaseLlm):
    script: Any
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        parts = [part for content in llm_request.contents for part in content.parts]
        results = [json.dumps(part.function_response.response) for part in parts if part.function_response]
        tools = [tool for group in llm_request.config.tools or [] for tool in group.function_declarations]
        step = self.script.answer(
            Request(
                model=llm_request.model,
                system=llm_request.config.system_instruction,
                tools={tool.name: tool.description for tool in tools},
                messages="\n".join([*(part.text for part in parts if part.text), *results]),
                results=results,
            )
        )
        if isinstance(step, str):
            said = [types.Part(text=step)]
        else:
            calls = [step] if isinstance(step, Call) else step
            said = [types.Part.from_function_call(name=call.tool, args=call.arguments) for call in calls]
        yield LlmResponse(content=types.Content(role="model", parts=said))
