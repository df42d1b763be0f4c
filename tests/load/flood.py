#!/usr/bin/env python3
"""One session floods a gateway that has 1 GiB, on loopback, while a colleague works. It stops by itself."""

import argparse
import asyncio
import collections
import concurrent.futures
import http.client
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import time
from pathlib import Path

from rig import (
    HERE,
    Process,
    Rig,
    built_binary,
    free_port,
    megabytes,
    message,
    print_table,
    projects_row,
    store_sessions,
    tool_call,
)

CALLS, LISTINGS = 60, 1200
BUDGET_MB, SLACK_MB = 512, 256
LARGE = {"project_key": "p", "keyword": "large"}
SMALL = [
    tool_call("search_ai_systems", {"project_key": "p", "keyword": "small"}),
    tool_call("query_track", {"number": "A1", "number_type": "order_no"}),
]


def head(session: str, body: bytes) -> bytes:
    lines = f"Host: localhost\r\nContent-Type: application/json\r\nAuthorization: Bearer {session}"
    return f"POST /mcp HTTP/1.1\r\n{lines}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n".encode()


async def send(port: int, kind: str, text: str, unread_seconds: int = 0) -> tuple[str, str]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(head("GWS_eager", text.encode()) + text.encode())
    await asyncio.sleep(unread_seconds)
    try:
        start = await reader.read(2000)
        size = len(start)
        while chunk := await reader.read(1 << 20):
            size += len(chunk)
    except ConnectionError:
        return kind, "closed"
    headers, _, body = start.partition(b"\r\n\r\n")
    if f"content-length: {size - len(headers) - 4}\r\n".encode() not in headers + b"\r\n":
        return kind, "dropped"
    code = re.search(rb"MCP_\d+", body)
    return kind, (code[0] if code else b"HTTP " + headers[9:12]).decode()


def flood(port: int) -> collections.Counter[tuple[str, str]]:
    """Runs in a process of its own, so that it does not slow the colleague's clock."""

    async def everything() -> list[tuple[str, str]]:
        of_many_values = message("tools/list", {"_meta": {"a": [0] * 500_000}})
        of_long_values = message("tools/list", {"_meta": {"a": [{"a" * 90: 0}] * 9_900}})
        read = await asyncio.gather(
            *(send(port, "16 MiB replies", tool_call("search_ai_systems", LARGE)) for _ in range(CALLS)),
            *(send(port, "1 MiB requests", text) for text in [of_many_values, of_long_values] * (CALLS // 2)),
            *(send(port, "listings", message("tools/list", {})) for _ in range(LISTINGS)),
        )
        unread = [send(port, "unread replies", tool_call("search_ai_systems", LARGE), 35) for _ in range(CALLS)]
        return [*read, *await asyncio.gather(*unread)]

    return collections.Counter(asyncio.run(everything()))


def ask(connection: http.client.HTTPConnection, body: str) -> tuple[float, bool]:
    """Gives the milliseconds, and whether it succeeded."""
    started = time.perf_counter()
    headers = {"Authorization": "Bearer GWS_colleague", "Content-Type": "application/json"}
    connection.request("POST", "/mcp", body, headers)
    reply = json.load(connection.getresponse())
    return (time.perf_counter() - started) * 1000, reply.get("result", {}).get("isError") is False


def measure(
    port: int, until: concurrent.futures.Future[collections.Counter[tuple[str, str]]] | None
) -> list[tuple[float, float, bool]]:
    """The colleague's calls, each with the second at which it began. Without a flood, for 10 s."""
    connection, started, calls = http.client.HTTPConnection("127.0.0.1", port), time.monotonic(), []
    while not (until.done() if until else time.monotonic() > started + 10):
        calls += [(time.monotonic() - started, *ask(connection, body)) for body in SMALL]
    return calls


def peak_over_stdio(opsgate: list[str | Path]) -> float:
    """For a client that sends large calls, and reads nothing."""
    with subprocess.Popen(
        [*opsgate, "stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "flood", "version": "1"}}
        calls = [message("tools/call", {"name": "search_ai_systems", "arguments": LARGE}, 2 + n) for n in range(CALLS)]
        print(message("initialize", hello), *calls, sep="\n", file=process.stdin, flush=True)
        time.sleep(10)
        peak = megabytes(process.pid, "VmHWM")
        process.kill()
    return peak


def start(rig: Rig, binary: Path) -> tuple[list[str | Path], Process]:
    ports = {name: free_port() for name in ["gateway", "plant", "freight"]}
    for name in ["plant", "freight"]:
        rig.start(name, [sys.executable, HERE / "flood_backend.py", ports[name]], port=ports[name])
    redis = rig.redis()
    records = {
        f"GWS_{name}": {"subject": name, "mcp_token": f"token-{name}", "projects": ["p"]}
        for name in ["eager", "colleague"]
    }
    store_sessions(redis, records)
    config = rig.write(
        "config.toml",
        f"""data_dir = "."
        http.listen = "127.0.0.1:{ports["gateway"]}"
        redis.url = "redis://127.0.0.1:{redis.port}"
        rate_limit.calls = 100000
        freight.base_url = "http://127.0.0.1:{ports["freight"]}"
        """,
    )
    with sqlite3.connect(rig.folder / "opsgate.db") as database:
        database.execute("CREATE TABLE sys_config (config_key TEXT PRIMARY KEY, config_value TEXT)")
        row = projects_row([("p", f"http://127.0.0.1:{ports['plant']}")])
        database.execute("INSERT INTO sys_config VALUES ('mcp_project_data_projects', ?)", [row])
    opsgate: list[str | Path] = [binary, "--config", config]
    return opsgate, rig.start("opsgate", [*opsgate, "serve"], port=ports["gateway"], memory_cap=1 << 30)


def run(rig: Rig, binary: Path) -> list[str]:
    opsgate, server = start(rig, binary)
    idle = http.client.HTTPConnection("127.0.0.1", server.port)
    ask(idle, SMALL[0])
    idle_since = time.monotonic()
    quiet = measure(server.port, None)
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        flooding = pool.submit(flood, server.port)
        loud = measure(server.port, flooding)
        outcomes = flooding.result()
    print_table(["The flood's", "Outcome", "Count"], [[*key, count] for key, count in sorted(outcomes.items())])

    # The first seconds by themselves, or the calm while replies lie unread would hide them.
    phases = {
        "Quiet": quiet,
        "The flood's first 10 s": [call for call in loud if call[0] < 10],
        "The whole flood": loud,
    }
    times = {name: [milliseconds for _, milliseconds, _ in calls] for name, calls in phases.items()}
    p99 = {name: statistics.quantiles(all_times, n=100)[98] for name, all_times in times.items()}
    rows = [
        [name, len(times[name]), statistics.median(times[name]), p99[name], p99[name] / p99["Quiet"]] for name in phases
    ]
    print_table(["The colleague's calls", "Count", "p50 ms", "p99 ms", "× quiet"], rows)
    peaks = {"HTTP": server.megabytes(), "stdio": peak_over_stdio(opsgate)}
    print_table(["Over", "Peak MB"], peaks.items())

    time.sleep(max(0, idle_since + 62 - time.monotonic()))
    faults = {
        "no large reply was served": not outcomes["16 MiB replies", "HTTP 200"],
        "a call of the colleague's failed": not all(succeeded for _, _, succeeded in loud),
        "the colleague's p99 more than tripled": max(p99.values()) > 3 * p99["Quiet"],
        "the memory passed the budget": max(peaks.values()) > BUDGET_MB + SLACK_MB,
        "no client was dropped for not reading": not outcomes["unread replies", "dropped"],
        "a connection did not outlive a minute's idleness": not ask(idle, SMALL[0])[1],
    }
    return [fault for fault, holds in faults.items() if holds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=os.path.abspath, help="flood this opsgate instead of building one")
    with Rig() as rig:
        faults = run(rig, parser.parse_args().binary or built_binary())
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
