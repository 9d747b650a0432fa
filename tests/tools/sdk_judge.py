"""Sends recorded requests through a provider's SDK to a server on loopback, and prints what it reads.

Usage: sdk_judge.py SDK URL KEY REQUESTS. Each reply is [text, [[name, arguments]], tokens in, tokens out].
"""

import json
import sys
from collections.abc import Iterator

from pydantic import TypeAdapter

sdk, url, key, path = sys.argv[1:]
STRICT = {"api_key": key, "max_retries": 0, "_strict_response_validation": True}


def check(params, request):
    """Fails unless the SDK's type takes every field. Its lists are checked only when they are read."""

    def unfolded(value):
        if isinstance(value, dict):
            return {name: unfolded(inner) for name, inner in value.items()}
        return [unfolded(item) for item in value] if isinstance(value, (list, Iterator)) else value

    adapter = TypeAdapter(params)
    assert unfolded(adapter.validate_python(request)) == request, "a field is unknown to the SDK"


def from_anthropic(request):
    import anthropic
    from anthropic.types.message_create_params import MessageCreateParamsStreaming

    check(MessageCreateParamsStreaming, request)
    del request["stream"]
    with anthropic.Anthropic(base_url=url, **STRICT).messages.stream(**request) as stream:
        message = stream.get_final_message()
    text = "".join(block.text for block in message.content if block.type == "text")
    compact = {"separators": (",", ":"), "ensure_ascii": False}
    calls = [[block.name, json.dumps(block.input, **compact)] for block in message.content if block.type == "tool_use"]
    usage = message.usage
    prompt = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    return [text.strip(), calls, prompt, usage.output_tokens]


def from_responses(request):
    import openai
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    check(ResponseCreateParamsStreaming, request)
    *_, last = openai.OpenAI(base_url=f"{url}/v1", **STRICT).responses.create(**request)
    response = last.response
    calls = [[item.name, item.arguments] for item in response.output if item.type == "function_call"]
    return [response.output_text, calls, response.usage.input_tokens, response.usage.output_tokens]


def from_chunks(chunks):
    text, calls, usage = "", {}, None
    for chunk in chunks:
        usage = chunk.usage or getattr(getattr(chunk, "x_groq", None), "usage", None) or usage
        for choice in chunk.choices:
            text += choice.delta.content or ""
            for call in choice.delta.tool_calls or []:
                calls.setdefault(call.index, [call.function.name, ""])[1] += call.function.arguments
    return [text, list(calls.values()), usage.prompt_tokens, usage.completion_tokens]


def from_chat(request):
    import openai
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    check(CompletionCreateParamsStreaming, request)
    return from_chunks(openai.OpenAI(base_url=f"{url}/v1", **STRICT).chat.completions.create(**request))


def from_groq(request):
    import groq
    from groq.types.chat.completion_create_params import CompletionCreateParams

    check(CompletionCreateParams, request)
    return from_chunks(groq.Groq(base_url=url, **STRICT).chat.completions.create(**request))


def from_mistral(request):
    from mistralai.client import Mistral

    # This SDK always checks both directions against its models.
    return from_chunks(event.data for event in Mistral(api_key=key, server_url=url).chat.stream(**request))


READERS = {
    "anthropic": from_anthropic,
    "openai-responses": from_responses,
    "openai-chat": from_chat,
    "groq": from_groq,
    "mistral": from_mistral,
}
with open(path, encoding="utf-8") as file:
    print(json.dumps([READERS[sdk](request) for request in json.load(file)]))
