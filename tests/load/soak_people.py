"""The soak's people. Each is invited, connects a client, asks for a write, and allows it on both instances at once."""

import concurrent.futures
import http.client
import itertools
import json
import re
import subprocess
import threading
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from rig import signed_in, tool_call

PROJECT = "approved"


def post(browser: urllib.request.OpenerDirector, port: int, path: str, form: bytes) -> str:
    origin = f"http://127.0.0.1:{port}"
    return str(
        browser.open(urllib.request.Request(origin + path, form, {"Origin": origin}), timeout=30).read().decode()
    )


def one_person(opsgate: list[str | Path], ports: list[int], number: int) -> list[str]:
    """It gives the faults."""
    browser = signed_in(opsgate, "engineer", f"person-{number}")
    session = re.findall(r"GWS_\w{64}", post(browser, ports[0], "/connect/codex", b"write=on"))[0]
    arguments = {"project_key": PROJECT, "points": [{"point_id": f"E{2 * number}", "value": f"approved-{number}"}]}
    headers = {"Authorization": f"Bearer {session}", "Content-Type": "application/json"}
    call = urllib.request.Request(
        f"http://127.0.0.1:{ports[1]}/mcp", tool_call("set_multi_values", arguments).encode(), headers
    )
    result = json.load(browser.open(call, timeout=30))["result"]
    if not result["isError"]:
        return [f"a write went without approval: {result}"]
    if address := result["_meta"].get("approval_url"):
        path = urllib.parse.urlsplit(address).path
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(lambda port: post(browser, port, path, b"decision=allow"), ports))
    return []


def come_and_go(opsgate: list[str | Path], ports: list[int], stop: threading.Event) -> list[str]:
    faults = []
    for number in itertools.takewhile(lambda _: not stop.wait(0.5), itertools.count()):
        try:
            faults += one_person(opsgate, ports, number)
        except urllib.error.HTTPError as error:
            # The second click is too late, a store is down, or a killed Redis has forgotten its last second.
            if error.code not in (409, 503, 401, 404, 410):
                faults.append(f"a page answered HTTP {error.code}")
        except (OSError, http.client.HTTPException, subprocess.CalledProcessError):
            pass
    return faults
