#!/usr/bin/env python3
"""Measures opsgate beside its peers, on loopback. docs/performance.md has the method."""

import argparse
import datetime
import functools
import json
import os
import statistics
import subprocess
import time

import chart
import meters
import replies
from contenders import SESSION, Contenders, install_peers
from rig import ROOT, Rig, built_binary, free_port, print_table, signed_in, tool_call

STRATEGIES, ORDERS = "search_ai_rcmd_operations", "query_order_exact"
WORKLOADS = [
    ("plant", "small", STRATEGIES, replies.STRATEGIES),
    ("plant", "medium", STRATEGIES, replies.STRATEGIES),
    ("plant", "large", STRATEGIES, replies.STRATEGIES),
    ("declared", "medium", "relay", replies.STRATEGIES),
    ("freight, 20 rows", "medium", ORDERS, f"mcp/tools/{ORDERS}"),
    ("freight, 100 rows", "large", ORDERS, f"mcp/tools/{ORDERS}"),
]


def measure(rig, options, contestants):
    results = meters.under_load(rig, contestants, options.seconds)
    for server, _, _ in contestants:
        server.kill()
        server.log.unlink(missing_ok=True)
    return results


def peers(rig, servers, options):
    """CPU per call of each server, for each workload."""
    relayed = {"codes": ["SZ0000000000"], "end": "2026-01-05 23:59:59"}
    others = {
        "rmcp-openapi-server": (servers.rmcp_openapi, tool_call("relay", {"request_body": relayed})),
        "MCP Toolbox": (servers.toolbox, tool_call("relay", relayed)),
        "FastMCP": (servers.fastmcp, tool_call("relay", relayed)),
    }
    rows, drawn = [], {}
    for name, size, tool, route in WORKLOADS:
        workload = f"{name}, {len(replies.SITES[size][route].encode()) / 1000:.1f} kB"
        own = {"opsgate": (servers.opsgate, tool_call(tool, replies.calls(1).get(tool, relayed)))}
        chosen = own if options.alone else own | others
        results = measure(rig, options, [(start(size, route), body, [SESSION]) for start, body in chosen.values()])
        drawn[workload] = {server: result["cpu"] for server, result in zip(chosen, results, strict=True)}
        for server, result in zip(chosen, results, strict=True):
            figures = [result[key] for key in ["rate", "p50", "p99", "memory"]]
            rows.append([workload, server, result["cpu"], result["cpu"] / results[0]["cpu"], *figures])
    print_table(["Reply", "Server", "CPU µs per call", "× opsgate", "Calls/s", "p50 ms", "p99 ms", "Peak MB"], rows)
    if options.chart:
        (ROOT / "docs/performance.svg").write_text(chart.draw(drawn))


def start(_rig, servers, _options):
    """From the start of a stdio server to its first tool list."""
    rows = []
    for declared, names in [
        (0, ["opsgate, 17 tools", "MCP Toolbox, 1 tool"]),
        (500, ["opsgate, 17 and 500 declared tools", "MCP Toolbox, the same 500"]),
    ]:
        theirs = max(declared, 1)
        commands = [
            ([servers.binary, "--config", servers.opsgate_config("small", declared=declared), "stdio"], 17 + declared),
            ([*servers.toolbox_command("small", replies.STRATEGIES, theirs), "--stdio"], theirs),
        ]
        runs = [[meters.first_list(*command) for command in commands] for _ in range(31)]
        medians = [[statistics.median(run[server][figure] for run in runs) for figure in (0, 1)] for server in (0, 1)]
        for name, (ms, mb) in zip(names, medians, strict=True):
            rows.append([name, ms, ms / medians[0][0], mb, mb / medians[0][1]])
    print_table(["Server", "ms to the first list", "× opsgate", "Peak MB", "× opsgate"], rows)


def tools(_rig, servers, _options):
    """Milliseconds per call of every tool through every interface, one call at a time."""
    rows = {tool: [tool] for tool in replies.calls(1)}
    for size, items in [("small", 1), ("large", 500)]:
        server = servers.opsgate(size)
        opsgate = [servers.binary, "--config", servers.opsgate_config(size)]
        with meters.stdio_server([*opsgate, "stdio"]) as (_, ask):
            for tool, row in rows.items():
                bodies = [tool_call(tool, replies.calls(items)[tool]) for _ in range(202)]
                commands = [
                    [*opsgate, "call", "--present", tool, json.dumps(replies.calls(items)[tool])] for _ in range(21)
                ]
                row += [
                    meters.median_milliseconds(ask, bodies[:101]),
                    meters.median_milliseconds(functools.partial(meters.post, meters.connect(server)), bodies[101:]),
                    meters.median_milliseconds(meters.output_of, commands),
                ]
        server.kill()
    interfaces = [f"{size}: {interface}" for size in ["Small", "Large"] for interface in ["stdio", "HTTP", "command"]]
    print_table(["Tool", *interfaces], rows.values())


def growth(rig, servers, options):
    """What more tools, a larger reply, more sessions or more projects cost."""
    body, sessions = tool_call(STRATEGIES, replies.calls(1)[STRATEGIES]), [f"GWS_{index}" for index in range(100_000)]
    servers.add_sessions(sessions)

    def case(size="small", projects=1, callers=1, body=body, declared=1):
        return servers.opsgate(size, projects=projects, declared=declared), body, sessions[:callers]

    table, rows = tool_call(ORDERS, replies.calls(1)[ORDERS]), []
    relay = tool_call("relay", {"codes": ["SZ0000000000"]})
    for name, cases in {
        "Declared tools, 1 → 500": [{"body": relay}, {"body": relay, "declared": 500}],
        "Plant reply, 0.34 → 3.4 MB": [{"size": "large"}, {"size": "huge"}],
        "Freight table, 100 → 1,000 rows": [{"size": "large", "body": table}, {"size": "huge", "body": table}],
        "Sessions, 10,000 → 100,000": [{"callers": 10_000}, {"callers": 100_000}],
        "Projects, 1,000 → 10,000": [{"projects": 1000}, {"projects": 10_000}],
    }.items():
        one, ten = measure(rig, options, [case(**each) for each in cases])
        rows.append([name, ten["cpu"] / one["cpu"], ten["memory"] / one["memory"]])
    print_table(["From → to", "× CPU per call", "× peak memory"], rows)


def limits(rig, servers, _options):
    """How quickly oversized and deeply nested input is refused, under a 512 MiB cap on memory."""
    deep = "[" * 200_000 + "]" * 200_000
    for route, body in replies.SITES["small"].items():
        rig.write(f"www/bad/{route}", body)
    rig.write(f"www/bad/{replies.SYSTEMS}", " " * 200_000_000)
    rig.write(f"www/bad/{replies.ONLINE}", f'{{"errcode": 0, "details": {deep}}}')
    rig.write("www/bad/mcp/tools/query_track", f'{{"code": "MCP_0000", "data": {deep}}}')
    server, calls = servers.opsgate("bad", memory_cap=512 << 20), replies.calls(1)
    cases = {
        "A request nested 200,000 deep": (deep, "-32600"),
        "A list of 100,000 items": (
            tool_call("get_ai_online_v2", {**calls["get_ai_online_v2"], "codes": ["C"] * 100_000}),
            "-32600",
        ),
        "A paste of 60,000 numbers": (tool_call(ORDERS, replies.calls(60_000)[ORDERS]), "-32602"),
        "A plant reply of 200 MB": (tool_call("search_ai_systems", calls["search_ai_systems"]), "MCP_2003"),
        "A plant reply nested 200,000 deep": (tool_call("get_ai_online_v2", calls["get_ai_online_v2"]), "MCP_9001"),
        "A freight reply nested 200,000 deep": (tool_call("query_track", calls["query_track"]), "MCP_9001"),
    }
    rows = []
    for name, (body, code) in cases.items():
        started = time.perf_counter()
        answer = meters.post(meters.connect(server), body).decode()
        if code not in answer:
            raise SystemExit(f"{name} was not refused with {code}: {answer[:300]}")
        rows.append([name, code, (time.perf_counter() - started) * 1000, server.megabytes()])
    print_table(["Input", "Refused with", "ms", "Peak MB so far"], rows)


def audit(rig, servers, _options):
    """`opsgate audit` and the page `/writes`, on a file of a million lines."""
    port = free_port()
    settings = f'data_dir = "."\nhttp.listen = "127.0.0.1:{port}"\nsign_in.enabled = true\nroles.lead.approve = "tower"'
    config = rig.write("audit/config.toml", settings)
    with (config.parent / "audit.jsonl").open("w") as file:
        for number in range(500_000):
            line = {
                "time": datetime.datetime.fromtimestamp(1_767_600_000 + number, datetime.UTC).isoformat(),
                "request_id": f"rq_http_{number:024x}",
                "caller": f"E{number % 1000}",
                "session": f"{number % 1000:012x}",
                "client": "claude-code 2.1.0",
                "review": "SEC-2026-014",
                "confirmed_by": "elicitation",
                "detail": None,
                "project": "tower",
                "from": "M2_BACKEND",
                "points": [{"point_id": f"CH{number}.CHWS.SP", "value": "7.5"}],
            }
            for event in ["intent", "sent"]:
                file.write(json.dumps({**line, "event": event}, separators=(",", ":")) + "\n")
    rows = []
    for name, options, writes in [
        ("The newest 50", [], 50),
        ("One point, in the oldest line", ["--point", "CH0.*"], 1),
    ]:
        started = time.perf_counter()
        command = ["/usr/bin/time", "--format", "%M", servers.binary, "--config", config, "audit", *options]
        result = subprocess.run(command, check=True, capture_output=True, text=True)
        if result.stdout.count("rq_http_") != writes:
            raise SystemExit(f"{name}: a wrong list")
        rows.append([name, (time.perf_counter() - started) * 1000, int(result.stderr.split()[-1]) / 1024])
    server = rig.start("pages", [servers.binary, "--config", config, "serve"], port=port)
    browser = signed_in([servers.binary, "--config", config], "lead", "E1")
    for name, query, writes in [
        ("`/writes`", "", 50),
        ("`/writes`, one person", "person=E7", 50),
        ("`/writes`, the oldest day", "until=2026-01-05", 50),
        ("`/writes`, one point in the oldest line", "point=CH0.CHWS.SP", 1),
    ]:
        times = []
        for _ in range(5):
            started = time.perf_counter()
            page = browser.open(f"http://127.0.0.1:{port}/writes?{query}").read().decode()
            times.append((time.perf_counter() - started) * 1000)
            if page.count(">sent<") != writes:
                raise SystemExit(f"{name}: a wrong list")
        rows.append([name, statistics.median(times), server.megabytes()])
    print_table(["Asked for", "ms", "Peak MB"], rows)


def main():
    parts = {part.__name__: part for part in [peers, start, tools, growth, limits, audit]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--seconds", type=int, default=2, help="the length of one run under load")
    parser.add_argument("--binary", type=os.path.abspath, help="measure this opsgate instead of building one")
    parser.add_argument("--alone", action="store_true", help="leave the peers out of the first table")
    parser.add_argument("--chart", action="store_true", help="redraw docs/performance.svg")
    options = parser.parse_args()
    install_peers()
    with Rig() as rig:
        servers = Contenders(rig, options.binary or built_binary())
        for name in options.parts or parts:
            print(f"{parts[name].__doc__}\n")
            parts[name](rig, servers, options)


if __name__ == "__main__":
    main()
