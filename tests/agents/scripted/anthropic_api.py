"""Anthropic's `POST /v1/messages`, streamed or not."""

import json
from uuid import uuid4

from tests.agents.scripted.script import Call, Request


def text_of(content):
    """All the text in a provider's message structure, whatever its nesting."""
    if isinstance(content, dict):
        return text_of([value for key, value in content.items() if key not in ("type", "cache_control")])
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    return content if isinstance(content, str) else ""


def event_stream(events):
    lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return "text/event-stream", "".join(lines).encode()


def messages(script, path, body):
    blocks = [block for m in body["messages"] if isinstance(m["content"], list) for block in m["content"]]
    step = script.answer(
        Request(
            model=body["model"],
            system=text_of(body.get("system")),
            tools={tool["name"]: tool.get("description") for tool in body.get("tools", [])},
            messages=text_of(body["messages"]),
            results=[text_of(block.get("content")) for block in blocks if block["type"] == "tool_result"],
        )
    )
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": step.tool, "input": step.arguments}
        empty, stop = {**block, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block = {"type": "text", "text": step}
        empty, stop = {**block, "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": body["model"]}
    if not body.get("stream"):
        whole = {**message, "content": [block], "stop_reason": stop, "usage": usage}
        return "application/json", json.dumps(whole).encode()
    return event_stream(
        [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
    )
