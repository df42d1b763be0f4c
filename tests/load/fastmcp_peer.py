"""FastMCP at its fastest: uvloop, aiohttp, stateless JSON. usage: fastmcp_peer.py BACKEND_URL PORT"""

import functools
import sys

import aiohttp
import uvicorn
from fastmcp import FastMCP

server = FastMCP("peer")
session = functools.cache(aiohttp.ClientSession)


@server.tool
async def relay(codes: list[str], end: str) -> dict:
    """Passes the call on."""
    async with session().post(sys.argv[1], json={"codes": codes, "end": end}) as reply:
        return await reply.json()


app = server.http_app(stateless_http=True, json_response=True)
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), loop="uvloop", http="httptools", log_level="error")
