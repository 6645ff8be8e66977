"""Just enough of the OpenAI, Gemini and Bedrock APIs for a turn that is answered in text, or by Codex's call."""

import json
import struct
from zlib import crc32

from tests.agents.scripted.anthropic_api import event_stream, text_of
from tests.agents.scripted.script import Call, Request


def _answer(script, model, system, tools, messages):
    offered = {tool["name"]: tool.get("description") for tool in tools if "name" in tool}
    return script.answer(Request(model, text_of(system), offered, text_of(messages), []))


def _json(value):
    return "application/json", json.dumps(value).encode()


def _chunk(value):
    return "text/event-stream", f"data: {json.dumps(value)}\n\n".encode()


def openai_responses(script, path, body):
    system = [body.get("instructions"), [item for item in body["input"] if item.get("role") == "system"]]
    text = _answer(script, body["model"], system, body.get("tools", []), body["input"])
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    calls = []
    if isinstance(text, Call):
        call = {"call_id": "c", "name": text.tool, "arguments": json.dumps(text.arguments)}
        output = calls = [{"type": "function_call", **call}]
    response = {"id": "r", "created_at": 0, "model": body["model"], "status": "completed", "output": output}
    if not body.get("stream"):
        return _json(response)
    events = [{"type": "response.output_item.done", "item": it} for it in calls]
    events = events or [{"type": "response.output_text.delta", "delta": text}]
    return event_stream([*events, {"type": "response.completed", "response": response}])


def openai_chat(script, path, body):
    tools = [tool["function"] for tool in body.get("tools") or []]
    text = _answer(script, body["model"], body["messages"][0], tools, body["messages"][1:])
    part = "delta" if body.get("stream") else "message"
    choice = {"index": 0, part: {"role": "assistant", "content": text}, "finish_reason": "stop"}
    reply = {"id": "c", "created": 0, "model": body["model"], "choices": [choice]}
    return _chunk(reply) if body.get("stream") else _json(reply)


def gemini(script, path, body):
    model = path.rpartition("/")[2].partition(":")[0]
    tools = [tool for group in body.get("tools", []) for tool in group["functionDeclarations"]]
    text = _answer(script, model, body["systemInstruction"], tools, body["contents"])
    reply = {
        "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }
    return _chunk(reply) if "stream" in path else _json(reply)


def bedrock(script, path, body):
    tools = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", [])]
    text = _answer(script, path.split("/")[2], body["system"], tools, body["messages"])
    frames = [
        _aws_frame("messageStart", {"role": "assistant"}),
        _aws_frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": text}}),
        _aws_frame("contentBlockStop", {"contentBlockIndex": 0}),
        _aws_frame("messageStop", {"stopReason": "end_turn"}),
    ]
    return "application/vnd.amazon.eventstream", b"".join(frames)


def _aws_frame(event, payload):
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in [(b":event-type", event.encode()), (b":message-type", b"event")]
    )
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(data), len(headers))
    frame = prelude + struct.pack(">I", crc32(prelude)) + headers + data
    return frame + struct.pack(">I", crc32(frame))
