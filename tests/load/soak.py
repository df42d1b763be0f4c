#!/usr/bin/env python3
"""Loads two instances on loopback while their stores and back ends are killed and frozen. It stops by itself."""

import argparse
import asyncio
import collections
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import threading
import time

import soak_people
from soak_redis import WatchedRedis

from rig import HERE, Rig, built_binary, free_port, print_table, projects_row, store_sessions
from soak_callers import PROJECTS, QUOTA, WINDOW, Callers, is_revoked, session_record

FAIL_OVER = 10
"""Seconds from the master's death, within which service must be back."""

OUTAGE = 4
"""Seconds: longer than the stores' and the plant's time-outs."""


def start_mysql(rig, base_urls):
    port, options = free_port(), ["--no-defaults", f"--datadir={rig.folder}/mysql", f"--user={rig.folder.owner()}"]
    subprocess.run(
        ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"], check=True, capture_output=True
    )
    schema = rig.write(
        "schema.sql",
        "CREATE TABLE IF NOT EXISTS test.sys_config (config_key VARCHAR(100) PRIMARY KEY, config_value TEXT);\n"
        f"REPLACE INTO test.sys_config VALUES ('mcp_project_data_projects', '{projects_row(base_urls)}');\n",
    )
    network = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={rig.folder}/mysql.sock"]
    return rig.start("mysql", ["mariadbd", *options, *network, f"--init-file={schema}"], port=port)


def start_all(rig, options):
    def backend(name):
        port = free_port()
        return rig.start(name, [sys.executable, HERE / "soak_backend.py", port, rig.write("journal", "")], port=port)

    parts = {"plant": backend("plant"), "freight": backend("freight")}
    base_urls = [(f"p{index}", f"http://127.0.0.1:{parts['plant'].port}/p{index}") for index in range(PROJECTS)]
    approved_url = f"http://127.0.0.1:{parts['plant'].port}/{soak_people.PROJECT}"
    redis = WatchedRedis(rig)
    parts |= {"Redis": redis.master, "MySQL": start_mysql(rig, [*base_urls, (soak_people.PROJECT, approved_url)])}
    store_sessions(parts["Redis"], {f"GWS_{session}": session_record(session) for session in range(options.sessions)})
    stock = 'arguments.sku.type = "text", fields = ["sku"]'
    policy = 'review = "soak", confirm = "client", points = [{ id = "*", any_value = true }]'
    ports = [free_port(), free_port()]
    config = rig.write(
        "config.toml",
        f"""data_dir = "."
        database.url = "mysql://root@127.0.0.1:{parts["MySQL"].port}/test"
        http.listen = "127.0.0.1:{ports[1]}"
        redis.url = "redis://master"
        redis.sentinel = {{ master = "main", nodes = "127.0.0.1:{redis.sentinel.port}" }}
        sign_in.enabled = true
        roles.engineer.write = "{soak_people.PROJECT}"
        plant.writes.{soak_people.PROJECT} = {{ base_url = "{approved_url}", {policy.replace("client", "browser")} }}
        services.wms.base_url = "http://127.0.0.1:{parts["freight"].port}"
        services.wms.timeout = "3s"
        services.wms.tools.stock = {{ description = "Stock.", path = "/stock", read_only = true, {stock} }}
        rate_limit = {{ calls = {QUOTA}, window = "{WINDOW}s" }}
        freight = {{ base_url = "http://127.0.0.1:{parts["freight"].port}", timeout = "3s" }}
        plant.timeout = "3s"
        """
        + "".join(f'plant.writes.{key} = {{ base_url = "{url}", {policy} }}\n' for key, url in base_urls),
    )
    opsgate = [options.binary or built_binary(), "--config", config]
    for session in filter(is_revoked, range(options.sessions)):
        subprocess.run([*opsgate, "session", "revoke", "--subject", f"E{session}"], check=True, capture_output=True)
    instances = [
        rig.start(f"opsgate-{port}", [*opsgate, "serve"], port=port, env={"OPSGATE_HTTP__LISTEN": f"127.0.0.1:{port}"})
        for port in ports
    ]
    return opsgate, parts, redis, instances


def disturb(parts, redis, instances, rounds, calm, faults):
    """Runs beside the callers. It gives when each state held, the memory after each round, and the kills' times."""
    spans, memory, kills = collections.defaultdict(list), [], []

    def hold(state, seconds):
        started = time.monotonic()
        time.sleep(seconds)
        spans[state].append((started, time.monotonic()))
        faults.extend(
            f"an instance crashed: {instance.popen.returncode}"
            for instance in instances
            if instance.popen.poll() is not None
        )

    hold("calm", calm)
    for number in range(rounds):
        for name, part in parts.items():
            part.popen.send_signal(signal.SIGSTOP)
            hold(f"{name} frozen", OUTAGE)
            part.popen.send_signal(signal.SIGCONT)
            hold("recovering", calm)
            part.kill()
            hold(f"{name} killed", OUTAGE)
            part.start()
            hold("recovering", calm)
        redis.kill_the_master()
        hold("fail-over", FAIL_OVER)
        redis.bring_it_back_as_the_replica()
        parts["Redis"] = redis.master
        instances[0].kill()
        kills.append(time.monotonic())
        instances[0].start()
        hold("recovering", calm)
        memory.append([instance.megabytes("VmRSS") for instance in instances])
        # The second instance restarts only in the last round, so that it lives long enough to show a leak.
        for instance in instances[:1] * (number == 0) + instances[1:] * (number == rounds - 1):
            instance.popen.terminate()
            if instance.popen.wait(30) != 0:
                faults.append("an instance did not stop cleanly")
            instance.start()
        hold("calm", calm)
    return spans, memory, kills


def check_writes(rig, kills, faults):
    journal = [json.loads(line) for line in (rig.folder / "journal").read_text().splitlines()]
    audit = [json.loads(line) for line in (rig.folder / "audit.jsonl").read_text().splitlines()]
    events = collections.defaultdict(list)
    for line in audit:
        events[line["request_id"]].append(line["event"])
    writes = [entry for entry in journal if "write" in entry]
    counts = collections.Counter(entry["points"][0]["value"] for entry in writes)
    faults += [f"a revoked token reached a back end: {entry}" for entry in journal if "unchecked" in entry]
    faults += [f"the write {value} was sent {count} times" for value, count in counts.items() if count > 1]
    faults += [f"a write without its grant: {entry}" for entry in writes if int(entry["points"][0]["point_id"][1:]) % 2]
    for entry in writes:
        audited = events[entry["write"]]
        if entry["points"][0]["value"].startswith("approved"):
            faults += [f"an approved write is audited as {audited}"] * (audited[:1] != ["pending"])
            audited = audited[1:]
        was_cut_off = audited == ["intent"] and any(abs(kill - entry["time"]) < OUTAGE for kill in kills)
        if audited not in (["intent", "sent"], ["intent", "unknown"]) and not was_cut_off:
            faults.append(f"a write is audited as {audited}")
        # A frozen platform gets to the writes that the gateway has given up on all at once.
        if any("sent" in audited and "sent" in events[other] for other in entry["overlapped"]):
            faults.append(f"two writes to one point were in flight together: {entry}")
    approved = sum(value.startswith("approved") for value in counts)
    faults += ["no write was made, or none approved"] * (not approved or approved == len(writes))
    return f"{len(writes)} writes at the platform, {approved} of them approved in a browser"


def check_calls(calls, spans, faults):
    def within(state):
        return [
            call
            for call in calls
            if any(start + 0.2 < call.started and call.ended < end for start, end in spans[state])
        ]

    faults += [
        f"a call got through without Redis: {call}"
        for state in ["Redis frozen", "Redis killed"]
        for call in within(state)
        if call.outcome != "HTTP 503"
    ]
    gaps = [
        max(call.ended - start for call in calls if call.outcome == "HTTP 503" and start < call.ended < end)
        for start, end in spans["fail-over"]
    ]
    print(f"After the master's death, the last refusal came {min(gaps):.1f} to {max(gaps):.1f} s later.\n")
    faults += ["a fail-over took too long"] * (max(gaps) > FAIL_OVER - 1)
    # A killed Redis may forget its last second, and with it some of the calls that it counted.
    for start, end in spans["calm"] + spans["freight frozen"]:
        admitted = collections.Counter(
            (call.session, call.tool)
            for call in calls
            if call.outcome == "ok" and start < call.started and call.ended < min(end, start + WINDOW)
        )
        faults += [f"{count} calls of {key} in one window" for key, count in admitted.items() if count > QUOTA]
    last = [call for call in calls if call.started > spans["calm"][-1][1]]
    faults += [
        f"service did not resume: {call}" for call in last if call.outcome in ("HTTP 503", "MCP_5001", "MCP_5002")
    ]
    faults += ["nothing was served at the end"] * (not any(call.outcome == "ok" for call in last))
    rows = []
    for state in spans:
        served = [
            (call.ended - call.started) * 1000
            for call in within(state)
            if call.tool == "search_ai_systems" and call.outcome == "ok"
        ]
        rows.append(
            [
                state,
                len(served),
                *(
                    [statistics.median(served), statistics.quantiles(served, n=100)[98]]
                    if len(served) > 1
                    else ["", ""]
                ),
            ]
        )
    print_table(["State", "Plant calls served", "p50 ms", "p99 ms"], rows)
    faults += ["no plant call was served while freight was frozen"] * (
        next(row[1] for row in rows if row[0] == "freight frozen") == 0
    )


async def soak(rig, options):
    opsgate, parts, redis, instances = start_all(rig, options)
    ports, stop = [instance.port for instance in instances], threading.Event()
    callers = Callers(ports, options.sessions)
    people = asyncio.create_task(asyncio.to_thread(soak_people.come_and_go, opsgate, ports, stop))
    rounds = max(1, options.seconds // 100)
    calm = max(1, (options.seconds - 5 - rounds * (8 * OUTAGE + FAIL_OVER)) / (rounds * 10 + 1))
    connections = [asyncio.create_task(callers.run(random.Random(seed))) for seed in range(options.connections)]
    try:
        spans, memory, kills = await asyncio.to_thread(disturb, parts, redis, instances, rounds, calm, callers.faults)
    finally:
        stop.set()
    done, _ = await asyncio.wait(connections, timeout=5)
    faults = callers.faults + await people + [f"a caller broke off: {task.exception()!r}" for task in done]
    for task in connections:
        task.cancel()
    for instance in instances:
        instance.popen.terminate()
        instance.popen.wait(30)
        faults += ["a panic is in the log"] * ('"panic"' in instance.log.read_text())

    check_calls(callers.calls, spans, faults)
    faults += ["no write met another in flight"] * (callers.collisions == 0)
    faults += ["no retry met a write that was sent"] * all(
        call.outcome != "WRITE_ALREADY_SENT" for call in callers.calls
    )
    print_table(["Outcome", "Calls"], collections.Counter(call.outcome for call in callers.calls).most_common())
    print_table(
        ["After round", "First instance MB", "Second instance MB"],
        [[number, *row] for number, row in enumerate(memory, 1)],
    )
    long_lived = [row[1] for row in memory]
    faults += [f"memory grows: {long_lived}"] * (long_lived[-1] > 1.5 * max(long_lived[:2]))
    print(f"{len(callers.calls)} calls, {check_writes(rig, kills, faults)}, {len(faults)} faults")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--connections", type=int, default=1000)
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--binary", type=os.path.abspath, help="load this opsgate instead of building one")
    options = parser.parse_args()
    with Rig() as rig:
        faults = asyncio.run(soak(rig, options))
    sys.exit("\n".join(faults[:20]) or None)


if __name__ == "__main__":
    main()
