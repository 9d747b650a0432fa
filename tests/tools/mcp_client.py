"""Calls `patchproof mcp` through the official client, and prints what came back as JSON.

Usage: mcp_client.py MODE CALLS

MODE is the client's way to connect. CALLS is a JSON list of objects with a `name` and `arguments`.
A call with `cancel_at` is cancelled once a process has that command line, and the
client then waits for that process to end.
"""

import asyncio
import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

Json = dict[str, Any]
TIMEOUT_SECONDS = 120


async def wait_for_process(text: str, should_exist: bool) -> None:
    def exists() -> bool:
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            # A process can end while it is looked at.
            with contextlib.suppress(OSError):
                if path.read_bytes().split(b"\0")[:-1] == text.encode().split():
                    return True
        return False

    async with asyncio.timeout(TIMEOUT_SECONDS):
        while exists() != should_exist:
            await asyncio.sleep(0.05)


async def make_call(client: Client, call: Json) -> Json:
    messages = []

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        messages.append(message)

    request = client.call_tool(call["name"], call["arguments"], progress_callback=on_progress)
    task = asyncio.create_task(request)
    if "cancel_at" in call:
        await wait_for_process(call["cancel_at"], should_exist=True)
        task.cancel()
        await wait_for_process(call["cancel_at"], should_exist=False)
        return {"cancelled": task.cancelled()}

    result = await task
    return {
        "text": result.content[0].text,
        "json": result.structured_content,
        "is_error": result.is_error,
        "progress": messages,
    }


async def main() -> None:
    mode, calls = sys.argv[1:]
    server = StdioServerParameters(command="patchproof", args=["mcp"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        answers = [await make_call(client, call) for call in json.loads(calls)]
        print(json.dumps({"version": client.protocol_version, "tools": tools, "answers": answers}))


if __name__ == "__main__":
    asyncio.run(main())
