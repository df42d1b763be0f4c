"""A Redis master and its replica, under a real Sentinel."""

import subprocess
import time

from rig import Process, Rig, free_port

DOWN_AFTER_MS = 3000
NEVER_MS = 600_000


def tell(server: Process, *words: object) -> str:
    command = ["redis-cli", "-p", str(server.port), *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class WatchedRedis:
    def __init__(self, rig: Rig) -> None:
        options = ["--appendonly", "yes", "--repl-diskless-sync-delay", "0"]
        self.master, self.replica = (
            rig.redis(*options, "--dir", rig.write(f"{name}/made", "").parent) for name in "ab"
        )
        self.follow()
        port = free_port()
        watch = f"monitor main 127.0.0.1 {self.master.port} 1", f"down-after-milliseconds main {NEVER_MS}"
        config = rig.write(
            "sentinel.conf", f"bind 127.0.0.1\nport {port}\n" + "".join(f"sentinel {line}\n" for line in watch)
        )
        self.sentinel = rig.start("sentinel", ["redis-server", config, "--sentinel"], port=port)

    def follow(self) -> None:
        while "OK" not in tell(self.replica, "replicaof", "127.0.0.1", self.master.port):
            time.sleep(0.1)
        while "state=online" not in tell(self.master, "info", "replication"):
            time.sleep(0.1)

    def kill_the_master(self) -> None:
        """Only now may Sentinel act, so that the soak's other outages stay outages."""
        self.follow()
        tell(self.sentinel, "sentinel", "set", "main", "down-after-milliseconds", DOWN_AFTER_MS)
        self.master.kill()

    def bring_it_back_as_the_replica(self) -> None:
        tell(self.sentinel, "sentinel", "set", "main", "down-after-milliseconds", NEVER_MS)
        self.master, self.replica = self.replica, self.master
        self.replica.start()
        self.follow()
