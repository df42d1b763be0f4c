"""A back end for the soak, as a process that can be killed and frozen. usage: soak_backend.py PORT JOURNAL

It says in each reply whose token asked, and notes each write and each token that should never have come.
"""

import asyncio
import contextlib
import json
import sys


def note(entry):
    with open(sys.argv[2], "a") as journal:
        journal.write(json.dumps(entry) + "\n")


def answer(path, headers, body):
    token = headers.get("authorization", "")
    if path.endswith("password_login"):
        return {"errcode": 0, "token": "token-of" + path.removesuffix("/api/ai/auth/password_login")}
    if path.endswith("set_multi_values"):
        note({"write": headers["x-request-id"], "points": body["points"]})
        return {"state": 0, "data": body["points"]}
    if path.endswith("system/search"):
        return {"errcode": 0, "results": [{"name": body["keyword"], "code": token.removeprefix("token-of/")}]}
    if "revoked" in token:
        note({"unchecked": token})
    record = {"order_no": body.get("number"), "location": token.rsplit("-", 1)[-1]}
    return {"code": "MCP_0000", "data": {"tools": ["query_track"], "records": [record]}}


async def read_message(reader):
    """Gives the first line, the headers and the body of an HTTP message."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
    return first.split(), headers, json.loads(await reader.readexactly(int(headers["content-length"])))


async def serve(reader, writer):
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
        while True:
            (_, path, _), headers, body = await read_message(reader)
            reply = json.dumps(answer(path, headers, body)).encode()
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))


async def main():
    await (await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]), backlog=4096)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
