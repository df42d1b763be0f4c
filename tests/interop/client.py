"""Drives the official Python client: one JSON command per input line, one result per output line."""

import asyncio
import json
import ssl
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult


def transport(target):
    if "command" in target:
        return StdioServerParameters(**target)
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {target['session']}"},
        verify=ssl.create_default_context(cafile=target["certificate"]),
        trust_env=False,
    )
    return streamable_http_client(target["url"], http_client=http)


async def main():
    command = {}

    async def answer(_context, question):
        command["asked"] = question.message
        return ElicitResult(**command["answer"])

    async with Client(transport(json.loads(sys.argv[1])), elicitation_callback=answer) as client:
        tools = (await client.list_tools()).tools
        print(json.dumps({"revision": client.protocol_version, "tools": len(tools)}), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            command = json.loads(line)
            result = await client.call_tool(command["tool"], command["arguments"])
            result = result.model_dump(mode="json", by_alias=True, exclude_none=True)
            print(json.dumps({"result": result, "asked": command.get("asked")}), flush=True)


asyncio.run(main())
