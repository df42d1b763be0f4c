"""A back end for the soak, as a process that can be killed and frozen. usage: soak_backend.py PORT JOURNAL

It says in each reply whose token asked. It notes each write, with the writes that it overlapped, and each token that
should never have come.
"""

import asyncio
import contextlib
import json
import sys
import time

WRITE_SECONDS = 0.5
"""Long enough for writes to meet, and for a kill to fall into one."""

writes_in_flight = {}


def note(entry):
    with open(sys.argv[2], "a") as journal:
        journal.write(json.dumps(entry) + "\n")


async def write(path, request_id, points):
    own = {(path, point["point_id"]) for point in points}
    overlapped = [other for other, theirs in writes_in_flight.items() if own & theirs]
    note({"write": request_id, "points": points, "overlapped": overlapped, "time": time.monotonic()})
    writes_in_flight[request_id] = own
    await asyncio.sleep(WRITE_SECONDS)
    del writes_in_flight[request_id]
    return {"state": 0, "data": points}


async def answer(path, headers, body):
    token = headers.get("authorization", "")
    if path.endswith("password_login"):
        return {"errcode": 0, "token": "token-of" + path.removesuffix("/api/ai/auth/password_login")}
    if path.endswith("set_multi_values"):
        return await write(path, headers["x-request-id"], body["points"])
    if path.endswith("system/search"):
        return {"errcode": 0, "results": [{"name": body["keyword"], "code": token.removeprefix("token-of/")}]}
    if path.endswith("stock"):
        return {"sku": body["sku"], "cost": "unlisted"}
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
            reply = json.dumps(await answer(path, headers, body)).encode()
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))


async def main():
    await (await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]), backlog=4096)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
