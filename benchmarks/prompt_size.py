"""Measures the prompts in the requests that an agent sent to its model."""

import json
import os

from scripted_model import Json

SYSTEM_ROLES = ("system", "developer")


def fixed_prompt_bytes(request: Json) -> int:
    """Returns the size of the system prompt and the tool schemas, which every request carries."""
    messages = messages_of(request)
    system_messages = [message for message in messages if message.get("role") in SYSTEM_ROLES]
    prompt = prompt_of({**request, "messages": system_messages})
    return len(prompt.encode())


def repeated_share(requests: list[Json]) -> float:
    """Returns the share of all the prompts' text that repeats the start of an earlier prompt."""
    prompts = [prompt_of(request) for request in requests]
    repeated_length = 0
    for index, prompt in enumerate(prompts):
        prefixes = [os.path.commonprefix([earlier, prompt]) for earlier in prompts[:index]]
        repeated_length += max(map(len, prefixes), default=0)
    return repeated_length / sum(map(len, prompts))


def prompt_of(request: Json) -> str:
    """Joins the parts of a request in the order in which a provider's cache reads them."""
    parts = [request.get("tools"), request.get("instructions"), *messages_of(request)]
    return "".join(json.dumps(part, separators=(",", ":")) for part in parts if part)


def messages_of(request: Json) -> list[Json]:
    """Chat completions calls the list `messages`, and the Responses API calls it `input`."""
    key = "messages" if "messages" in request else "input"
    return list(request[key])
