"""Signs the official Python client in with only the address: prints where to go, reads where that led, calls a tool."""

import asyncio
import json
import ssl
import sys
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata


class Memory:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def open_browser(address):
    print(json.dumps({"open": address}), flush=True)


async def read_answer():
    address = await asyncio.to_thread(sys.stdin.readline)
    return AuthorizationCodeResult(**dict(parse_qsl(urlsplit(address.strip()).query)))


async def main(url, redirect, certificate):
    metadata = OAuthClientMetadata(client_name="Python SDK", redirect_uris=[redirect])
    auth = OAuthClientProvider(url, metadata, Memory(), open_browser, read_answer)
    http = httpx2.AsyncClient(auth=auth, verify=ssl.create_default_context(cafile=certificate), trust_env=False)
    async with Client(streamable_http_client(url, http_client=http)) as client:
        result = await client.call_tool("project_list", {})
        print(json.dumps({"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)}), flush=True)


asyncio.run(main(**json.loads(sys.argv[1])))
