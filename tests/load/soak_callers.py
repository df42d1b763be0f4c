"""The soak's callers. Each checks that an answer is its own, and notes what became of the call."""

import asyncio
import collections
import itertools
import time

from rig import tool_call
from soak_backend import read_message

PROJECTS = 10
QUOTA, WINDOW = 5, 10
"""Tight enough for the eager session to meet it."""

CALLS_PER_CONNECTION = 30
"""Or each kill would move more connections to the other instance for good, which would look like a leak there."""

SHARED_POINTS = ["PUMP1", "PUMP2", "PUMP3"]
"""Each write names two of these, so any two writes to a project overlap."""

Request = collections.namedtuple("Request", "session tool arguments expected")
"""`expected` is what the answer must hold; None if the call must be refused."""

Call = collections.namedtuple("Call", "session tool started ended outcome")


def session_record(session):
    """Every hundredth session has been revoked, and its token must never be seen again."""
    token = f"freight-{'revoked' if is_revoked(session) else 'live'}-{session}"
    return {
        "subject": f"E{session}",
        "mcp_token": token,
        "projects": [f"p{session % PROJECTS}"],
        "opsgate_services": ["wms"] * (session % 3 > 0),
        "write": session % 2 == 0,
    }


def is_revoked(session):
    return session % 100 == 99


class Callers:
    def __init__(self, ports, sessions):
        self.ports, self.sessions = ports, sessions
        self.calls, self.faults, self.numbers = [], [], itertools.count()
        self.writing = set()
        self.collisions = 0

    async def run(self, rng):
        """One caller, until it is cancelled: it calls about once a second, and reconnects now and then."""
        retry = None
        while True:
            await asyncio.sleep(rng.random())
            try:
                reader, writer = await asyncio.open_connection("127.0.0.1", rng.choice(self.ports))
            except ConnectionError:
                continue
            try:
                for _ in range(CALLS_PER_CONNECTION):
                    # Each write is retried as if its answer were lost, and again until an answer comes.
                    request = retry or self.choose(rng)
                    is_new_write = not retry and request.tool == "set_multi_values"
                    if is_new_write:
                        retry = request
                        self.writing.add(request.session)
                    await self.call(request, reader, writer)
                    if retry and not is_new_write:
                        retry = None
                        self.writing.remove(request.session)
                    await asyncio.sleep(rng.uniform(0.5, 1.5))
            except (asyncio.IncompleteReadError, ConnectionError):
                pass
            finally:
                writer.close()

    async def call(self, request, reader, writer):
        session, tool, arguments, expected = request
        body = tool_call(tool, arguments).encode()
        head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        started = time.monotonic()
        writer.write(
            f"{head}Authorization: Bearer GWS_{session}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        )
        (_, status, *_), _, reply = await asyncio.wait_for(read_message(reader), 30)
        result = reply.get("result", {})
        outcome = f"HTTP {status}" if status != "200" else result["_meta"].get("code", "ok")
        if outcome == "ok" and (expected is None or not expected.items() <= result["structuredContent"].items()):
            self.faults.append(f"session {session} asked {arguments} and got {result}")
        if status not in (["401", "503"] if is_revoked(session) else ["200", "503"]):
            self.faults.append(f"session {session} got HTTP {status}")
        self.collisions += outcome == "WRITE_REFUSED" and "in flight" in result["content"][0]["text"]
        self.calls.append(Call(session, tool, started, time.monotonic(), outcome))

    def choose(self, rng):
        session = 0 if rng.random() < 0.02 else rng.randrange(self.sessions)
        number, own, draw = f"N{next(self.numbers)}", f"p{session % PROJECTS}", rng.random()
        # A subject's other write between a write and its retry would rightly make the retry a new write.
        if draw < 0.03 and session not in self.writing:
            point_ids = [f"E{session}", *rng.sample(SHARED_POINTS, 2)]
            points = [{"point_id": point_id, "value": number} for point_id in point_ids]
            expected = {"data": points} if session % 2 == 0 else None
            return Request(session, "set_multi_values", {"project_key": own, "points": points}, expected)
        if draw < 0.05:
            return Request(session, "search_ai_systems", {"project_key": f"p{(session + 1) % PROJECTS}"}, None)
        if draw < 0.2 and session % 3 > 0:
            return Request(session, "stock", {"sku": number}, {"data": {"sku": number}})
        if draw < 0.6:
            expected = {"results": [{"name": number, "code": own}]}
            return Request(session, "search_ai_systems", {"project_key": own, "keyword": number}, expected)
        expected = {"rows": [[number, str(session)]]}
        return Request(session, "query_track", {"number": number, "number_type": "order_no"}, expected)
