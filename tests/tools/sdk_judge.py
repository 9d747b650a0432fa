"""Sends recorded requests through a provider's official SDK, and prints the replies it read.

Usage: sdk_judge.py SDK URL KEY REQUESTS

URL is the fake model on loopback, and REQUESTS is a JSON file with a list of request bodies. The
output is a JSON list with one entry for each reply:

    [text, [[tool name, arguments], ...], input tokens, output tokens]

tests/models/sdks.rs compares that with what Patchproof read. Each SDK is imported only when it is
needed, because importing one is slow.
"""

import json
import sys
from collections.abc import Iterator

from pydantic import TypeAdapter

# With these options a client fails on any reply that does not fit its types.
STRICT_OPTIONS = {"max_retries": 0, "_strict_response_validation": True}


def materialise(value):
    """Turns pydantic's lazy iterators into lists, which is when it validates their items."""
    if isinstance(value, dict):
        return {name: materialise(field) for name, field in value.items()}
    if isinstance(value, (list, Iterator)):
        return [materialise(item) for item in value]
    return value


def assert_fits_type(request_type, request):
    """Fails unless the SDK's type for a request accepts every field of this one."""
    # The lazy iterators depend on the adapter, so it has to outlive them.
    adapter = TypeAdapter(request_type)
    validated = materialise(adapter.validate_python(request))
    assert validated == request, "a field is unknown to the SDK"


def send_with_anthropic(url, key, request):
    import anthropic
    from anthropic.types.message_create_params import MessageCreateParamsStreaming

    assert_fits_type(MessageCreateParamsStreaming, request)
    # The SDK's `stream` method adds this field itself.
    del request["stream"]
    client = anthropic.Anthropic(base_url=url, api_key=key, **STRICT_OPTIONS)
    with client.messages.stream(**request) as stream:
        message = stream.get_final_message()

    text = ""
    calls = []
    for block in message.content:
        if block.type == "text":
            text += block.text
        elif block.type == "tool_use":
            arguments = json.dumps(block.input, separators=(",", ":"), ensure_ascii=False)
            calls.append([block.name, arguments])

    usage = message.usage
    cache_tokens = usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    return [text.strip(), calls, usage.input_tokens + cache_tokens, usage.output_tokens]


def send_with_openai_responses(url, key, request):
    import openai
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    assert_fits_type(ResponseCreateParamsStreaming, request)
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=key, **STRICT_OPTIONS)
    events = list(client.responses.create(**request))

    response = events[-1].response
    call_items = [item for item in response.output if item.type == "function_call"]
    calls = [[item.name, item.arguments] for item in call_items]
    return [response.output_text, calls, response.usage.input_tokens, response.usage.output_tokens]


def usage_in(chunk):
    """Returns the usage that a chunk reports, if any. Groq has a separate field for it."""
    groq_fields = getattr(chunk, "x_groq", None)
    return chunk.usage or getattr(groq_fields, "usage", None)


def read_chat_stream(chunks):
    """Joins the chunks of a Chat Completions stream into one reply."""
    text = ""
    calls_by_index = {}
    usage = None
    for chunk in chunks:
        usage = usage_in(chunk) or usage
        for choice in chunk.choices:
            text += choice.delta.content or ""
            for fragment in choice.delta.tool_calls or []:
                call = calls_by_index.setdefault(fragment.index, [fragment.function.name, ""])
                call[1] += fragment.function.arguments
    return [text, list(calls_by_index.values()), usage.prompt_tokens, usage.completion_tokens]


def send_with_openai_chat(url, key, request):
    import openai
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    # These fields are OpenRouter's own, and its users pass them to this SDK in the same way.
    extra_body = {name: request.pop(name) for name in ("session_id", "cache_control")}
    assert_fits_type(CompletionCreateParamsStreaming, request)
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=key, **STRICT_OPTIONS)
    return read_chat_stream(client.chat.completions.create(**request, extra_body=extra_body))


def send_with_groq(url, key, request):
    import groq
    from groq.types.chat.completion_create_params import CompletionCreateParams

    assert_fits_type(CompletionCreateParams, request)
    client = groq.Groq(base_url=url, api_key=key, **STRICT_OPTIONS)
    return read_chat_stream(client.chat.completions.create(**request))


def send_with_mistral(url, key, request):
    from mistralai.client import Mistral

    # This SDK always checks both requests and replies against its types.
    client = Mistral(api_key=key, server_url=url)
    return read_chat_stream(event.data for event in client.chat.stream(**request))


SENDERS = {
    "anthropic": send_with_anthropic,
    "openai-responses": send_with_openai_responses,
    "openai-chat": send_with_openai_chat,
    "groq": send_with_groq,
    "mistral": send_with_mistral,
}


def main():
    sdk, url, key, requests_path = sys.argv[1:]
    with open(requests_path, encoding="utf-8") as file:
        requests = json.load(file)
    send = SENDERS[sdk]
    print(json.dumps([send(url, key, request) for request in requests]))


if __name__ == "__main__":
    main()
