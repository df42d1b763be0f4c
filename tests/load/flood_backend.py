"""A plant and a freight back end that take 20 ms for each answer. usage: flood_backend.py PORT"""

import asyncio
import contextlib
import json
import sys

from soak_backend import read_message

RECORD = {"name": "冷站 " + "a" * 80, "code": "SZ0000000001"}
LARGE = json.dumps({"errcode": 0, "results": [RECORD] * (16_600_000 // len(json.dumps([RECORD])))}).encode()
"""Just under the limit of 16 MiB."""
SMALL = json.dumps(
    {
        "errcode": 0,
        "token": "plant-token",
        "results": [RECORD],
        "code": "MCP_0000",
        "data": {"tools": ["query_track"], "records": [{"order_no": "A1"}]},
    }
).encode()


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
        while True:
            _, _, body = await read_message(reader)
            await asyncio.sleep(0.02)
            reply = memoryview(LARGE if body.get("keyword") == "large" else SMALL)
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(reply))
            # In pieces, so that this process itself holds up no other answer.
            for start in range(0, len(reply), 1 << 18):
                writer.write(reply[start : start + (1 << 18)])
                await writer.drain()
                await asyncio.sleep(0)


async def main() -> None:
    await (await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]), backlog=4096)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
