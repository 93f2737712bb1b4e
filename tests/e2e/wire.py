"""The server's side of each model protocol: reading a request strictly, and streaming a reply."""

import hashlib
import json
import re
from dataclasses import dataclass


@dataclass
class Request:
    protocol: str
    body: dict
    headers: dict
    size: int
    items: list  # the conversation, as the protocol has it
    tools: list  # names
    results: list  # the text of each tool result, oldest first

    @property
    def purpose(self):
        return self.headers["x-adze-purpose"]

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)


def only(item, keys):
    assert set(item) <= set(keys.split()), f"unknown fields {set(item) - set(keys.split())}"


def check_names(names):
    assert len(set(names)) == len(names), "a tool is declared twice"
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in names), f"illegal name in {names}"
    return names


class Pairing:
    """Each call must be answered once, before anything else is said."""

    def __init__(self):
        self.open, self.seen, self.results = [], set(), []

    def call(self, call_id, name):
        check_names([name])
        check_names([call_id])
        assert call_id not in self.seen, f"call id {call_id} is used twice"
        self.seen.add(call_id)
        self.open.append(call_id)

    def result(self, call_id, text):
        assert call_id in self.open, f"result {call_id} answers no open call"
        self.open.remove(call_id)
        self.results.append(text)

    def closed(self):
        assert not self.open, f"calls {self.open} have no result"
        return self.results


def pieces(text):
    size = max(5, len(text) // 20)
    return [text[at : at + size] for at in range(0, len(text), size)]


def argument_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def sse(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


class Chat:
    @staticmethod
    def read(body, headers, size):
        only(
            body,
            (
                "model messages tools stream stream_options max_tokens max_completion_tokens reasoning_effort "
                "reasoning thinking response_format"
            ),
        )
        assert body["stream"] is True and body.get("tools") != [] and body["messages"][-1]["role"] != "assistant"
        pairing = Pairing()
        for message in body["messages"]:
            if message["role"] == "tool":
                only(message, "role content tool_call_id")
                assert message["content"], "an empty result"
                pairing.result(message["tool_call_id"], message["content"])
                continue
            pairing.closed()
            only(message, "role content tool_calls reasoning reasoning_content reasoning_details")
            assert message.get("content") or message.get("tool_calls"), "an empty message"
            for call in message.get("tool_calls", []):
                only(call, "id type function extra_content")
                assert isinstance(json.loads(call["function"]["arguments"]), dict)
                pairing.call(call["id"], call["function"]["name"])
        tools = check_names([tool["function"]["name"] for tool in body.get("tools", [])])
        return Request("chat", body, headers, size, body["messages"], tools, pairing.closed())

    @staticmethod
    def stream(request, say, numbers):
        def delta(finish=None, **fields):
            return sse({"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]})

        yield from (delta(reasoning_content=piece) for piece in pieces(say.thinking))
        yield from (delta(content=piece) for piece in pieces(say.text))
        for index, (name, arguments) in enumerate(say.calls):
            yield delta(tool_calls=[{"index": index, "id": f"call_{next(numbers)}", "function": {"name": name}}])
            for piece in pieces(argument_text(arguments)):
                yield delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield delta("length" if say.cut_off else "tool_calls" if say.calls else "stop")
        yield sse({"choices": [], "usage": {"prompt_tokens": request.size // 4, "completion_tokens": 7}})
        yield b"data: [DONE]\n\n"


def seal(*parts):
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class Responses:
    @staticmethod
    def read(body, headers, size):
        only(body, "model input instructions tools stream store include reasoning prompt_cache_key max_output_tokens")
        assert body["stream"] is True and body["store"] is False
        pairing, tools, reasoned = Pairing(), list(body.get("tools", [])), set()
        for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
            match item.get("type", "message"):
                case "reasoning":
                    only(item, "type id summary encrypted_content")
                    assert item["encrypted_content"] == seal(body["model"], item["id"], item["summary"]), "bad seal"
                    assert "id" in following, "reasoning without the item that followed it"
                    reasoned.add(item["id"])
                case "function_call":
                    only(item, "type id call_id name arguments status")
                    needs = item.get("id", "").partition("_after_")[2]
                    assert not needs or needs in reasoned, "a call's id without its reasoning"
                    json.loads(item["arguments"])
                    pairing.call(item["call_id"], item["name"])
                case "function_call_output":
                    only(item, "type call_id output")
                    pairing.result(item["call_id"], text_of(item["output"]))
                case "additional_tools":
                    pairing.closed()
                    assert item["role"] == "developer"
                    tools += item["tools"]
                case kind:
                    only(item, "type id role content status phase")
                    assert kind == "message" and item["content"], "an empty or unknown item"
                    pairing.closed()
        assert all(tool["strict"] is False and tool["parameters"]["type"] == "object" for tool in tools)
        names = check_names([tool["name"] for tool in tools])
        return Request("responses", body, headers, size, body["input"], names, pairing.closed())

    @staticmethod
    def stream(request, say, numbers):
        items, after = [], ""
        if say.thinking:
            name, summary = f"rs{next(numbers)}", [{"type": "summary_text", "text": say.thinking}]
            sealed = seal(request.body["model"], name, summary)
            item = {"type": "reasoning", "id": name, "summary": summary, "encrypted_content": sealed}
            items.append((item, "reasoning_summary_text", say.thinking))
            after = f"_after_{name}"
        if say.text:
            item = {"type": "message", "id": f"msg_{next(numbers)}", "role": "assistant", "phase": "commentary"}
            items.append((item | {"content": [{"type": "output_text", "text": say.text}]}, "output_text", say.text))
        for name, arguments in say.calls:
            number, text = next(numbers), argument_text(arguments)
            item = {"type": "function_call", "id": f"fc{number}{after}", "call_id": f"call_{number}", "name": name}
            items.append((item | {"arguments": text}, "function_call_arguments", text))
        for index, (item, kind, text) in enumerate(items):
            start = {key: item[key] for key in ("type", "id", "call_id", "name") if key in item}
            yield sse({"type": "response.output_item.added", "output_index": index, "item": start})
            for piece in pieces(text):
                yield sse({"type": f"response.{kind}.delta", "output_index": index, "delta": piece})
            yield sse({"type": "response.output_item.done", "output_index": index, "item": item})
        usage = {"input_tokens": request.size // 4, "output_tokens": 7}
        yield sse({"type": f"response.{'incomplete' if say.cut_off else 'completed'}", "response": {"usage": usage}})


class Messages:
    @staticmethod
    def signature(body, earlier, thinking):
        """It covers the whole conversation before it, but for tools whose loading is deferred."""
        tools = [tool for tool in body.get("tools", []) if not tool.get("defer_loading")]
        return seal(body["model"], body.get("system"), tools, earlier, thinking)

    @staticmethod
    def read(body, headers, size):
        only(body, "model messages system tools stream max_tokens thinking output_config cache_control")
        assert body["stream"] is True and body["max_tokens"] > 0 and headers["anthropic-version"]
        messages, pairing = body["messages"], Pairing()
        assert messages[0]["role"] == messages[-1]["role"] == "user"
        declared = check_names([tool["name"] for tool in body.get("tools", [])])
        names = [tool["name"] for tool in body.get("tools", []) if not tool.get("defer_loading")]
        for index, message in enumerate(messages):
            only(message, "role content")
            assert message["content"], "an empty message"
            for block in message["content"]:
                if block["type"] == "tool_use":
                    assert isinstance(block["input"], dict)
                    pairing.call(block["id"], block["name"])
                elif block["type"] == "tool_result":
                    only(block, "type tool_use_id content is_error cache_control")
                    pairing.result(block["tool_use_id"], text_of(block["content"]))
                    names += [part["tool_name"] for part in block["content"] if part["type"] == "tool_reference"]
                elif block["type"] == "thinking":
                    assert block["signature"] == Messages.signature(body, messages[:index], block["thinking"]), (
                        "the signature is bound to a different conversation"
                    )
                else:
                    assert block["type"] == "image" or block["text"].strip(), "an empty block"
                    assert message["role"] == "assistant" or not pairing.open, "words before the results"
            assert message["role"] == "assistant" or not pairing.open, "results are missing"
        assert set(names) <= set(declared), "a reference to no tool"
        return Request("messages", body, headers, size, messages, names, pairing.closed())

    @staticmethod
    def stream(request, say, numbers):
        def deltas(kind, key, text):
            return [{"type": kind, key: piece} for piece in pieces(text)]

        blocks = []
        if say.thinking:
            signature = Messages.signature(request.body, request.items, say.thinking)
            parts = deltas("thinking_delta", "thinking", say.thinking) + deltas(
                "signature_delta", "signature", signature
            )
            blocks.append(({"type": "thinking", "thinking": ""}, parts))
        if say.text:
            blocks.append(({"type": "text", "text": ""}, deltas("text_delta", "text", say.text)))
        for name, arguments in say.calls:
            start = {"type": "tool_use", "id": f"toolu_{next(numbers)}", "name": name, "input": {}}
            blocks.append((start, deltas("input_json_delta", "partial_json", argument_text(arguments))))
        yield sse({"type": "message_start", "message": {"usage": {"input_tokens": request.size // 4}}})
        for index, (start, parts) in enumerate(blocks):
            yield sse({"type": "content_block_start", "index": index, "content_block": start})
            yield from (sse({"type": "content_block_delta", "index": index, "delta": part}) for part in parts)
            yield sse({"type": "content_block_stop", "index": index})
        reason = "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn"
        yield sse({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}})
        yield sse({"type": "message_stop"})


class Ollama:
    @staticmethod
    def read(body, headers, size):
        only(body, "model messages tools stream options think truncate shift format")
        assert body["truncate"] is False and body["options"]["num_ctx"] > 0
        pairing = Pairing()
        for message in body["messages"]:
            only(message, "role content images thinking tool_calls tool_name tool_call_id")
            assert isinstance(message["content"], str) and (message["content"] or message.get("tool_calls"))
            if message["role"] == "tool":
                pairing.result(message["tool_call_id"], message["content"])
                continue
            pairing.closed()
            for call in message.get("tool_calls", []):
                assert isinstance(call["function"]["arguments"], dict)
                pairing.call(call["id"], call["function"]["name"])
        tools = check_names([tool["function"]["name"] for tool in body.get("tools", [])])
        return Request("ollama", body, headers, size, body["messages"], tools, pairing.closed())

    @staticmethod
    def stream(request, say, _numbers):
        calls = [{"tool_calls": [{"function": {"name": name, "arguments": given}}]} for name, given in say.calls]
        parts = [{"thinking": piece} for piece in pieces(say.thinking)] + [{"content": p} for p in pieces(say.text)]
        yield from (json.dumps({"message": part, "done": False}).encode() + b"\n" for part in parts + calls)
        end = {"done": True, "done_reason": "length" if say.cut_off else "stop"}
        yield json.dumps(end | {"prompt_eval_count": request.size // 4, "eval_count": 7}).encode() + b"\n"


def protocol_for(path):
    paths = {"/chat/completions": Chat, "/responses": Responses, "/messages": Messages, "/api/chat": Ollama}
    return next((protocol for end, protocol in paths.items() if path.endswith(end)), None)
