"""Processes on chosen cores, and the load that is put on them."""

import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

CONNECTIONS = 32

WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open("body.json"):read("*a")
function done(summary, latency)
  local errors = summary.errors
  print(string.format("[%d,%d,%d,%d]", summary.requests, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout, latency:percentile(99)))
end
"""


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    key: str = "none"

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmHWM") -> int:
        """The peak, or with `VmRSS` the present."""
        return (
            int(Path(f"/proc/{self.process.pid}/status").read_text().split(f"{field}:")[1].split()[0]) // 1024
        )

    def post(self, path: str, body: str) -> str:
        headers = {"content-type": "application/json", "authorization": f"Bearer {self.key}"}
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", body.encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return str(response.read().decode())


@dataclass
class Load:
    answered: int
    refused: int
    broken: int
    slowest_ms: float
    """The 99th percentile."""
    cpu_seconds: float


class Rig(ExitStack):
    """The gateway under test has one core. The load and the provider share another."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        # nginx may drop its rights.
        self.folder.chmod(0o755)
        self.gateway_core, self.load_core, *_ = sorted(os.sched_getaffinity(0))
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 16_384), most_files))

    def write(self, name: str, text: str) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return str(path)

    def spawn(self, core: int, command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            pinned = ["taskset", "-c", str(core), *command]
            process = subprocess.Popen(
                pinned, cwd=self.folder, env=os.environ | environment, stdout=log, stderr=log
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def wait_for(self, process: subprocess.Popen[bytes], port: int) -> Server:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return Server(process, port)
            time.sleep(0.05)
        sys.exit(f"error: a server did not start:\n{(self.folder / 'log').read_text()[-2000:]}")

    def load(
        self, server: Server, path: str, body: str, seconds: int, connections: int = CONNECTIONS
    ) -> Load:
        self.write("body.json", body)
        command = [
            "taskset",
            "-c",
            str(self.load_core),
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout",
            "120s",
        ]
        command += ["-H", "content-type: application/json", "-H", f"authorization: Bearer {server.key}"]
        command += ["-s", self.write("post.lua", WRK_SCRIPT), f"http://127.0.0.1:{server.port}{path}"]
        before = server.cpu_seconds()
        output = subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout
        # What is still queued, such as ledger rows, is part of the cost.
        time.sleep(0.3)
        total, refused, broken, slowest = json.loads(output.splitlines()[-1])
        return Load(total - refused, refused, broken, slowest / 1000, server.cpu_seconds() - before)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def print_row(*cells: object, is_heading: bool = False) -> None:
    print(
        "| " + " | ".join(map(str, cells)) + " |" + ("\n" + "|---" * len(cells) + "|") * is_heading,
        flush=True,
    )
