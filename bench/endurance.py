"""Memory, and the ledger's completeness, under long or awkward loads."""

import json
import sqlite3
import sys
import time
from contextlib import closing

from . import payloads, servers
from .costs import CHAT
from .rig import CONNECTIONS, Rig, free_port, print_row
from .servers import Assay

STREAMS = 2_000
CHUNK_PAUSE_MS = 100


def slow_streams(rig: Rig) -> None:
    """Each lasts about 20 s, so every connection finishes one and is cut off in its second."""
    port = free_port()
    assay = Assay(rig, {"slow": f"http://127.0.0.1:{port}/v1"})
    script = json.dumps({"rules": [{"text": "word " * payloads.WORDS, "chunk_delay_ms": CHUNK_PAUSE_MS}]})
    command = [
        assay.binary,
        "simulate",
        "--listen",
        f"127.0.0.1:{port}",
        "--script",
        rig.write("script.json", script),
    ]
    rig.wait_for(rig.spawn(rig.load_core, command, {}), port)
    load = rig.load(assay.server, CHAT, payloads.request("slow:m", 2, stream=True), 25, STREAMS)

    print_row(
        "Streams",
        "Finished",
        "Failed",
        "99th percentile",
        "Share of one core",
        "Peak memory",
        is_heading=True,
    )
    figures = (
        f"{load.slowest_ms / 1000:.1f} s",
        f"{load.cpu_seconds / 25:.0%}",
        f"{assay.server.megabytes()} MB",
    )
    print_row(f"{STREAMS:,}", f"{load.answered:,}", load.refused + load.broken, *figures)


def million_then_stall(rig: Rig) -> None:
    assay = Assay.before(rig, servers.provider(rig))
    body = payloads.request("whole:m", 2, stream=False)
    answered = loads = 0

    def press(stage: str, until: int = 0) -> None:
        nonlocal answered, loads
        refused = 0
        while True:
            load = rig.load(assay.server, CHAT, body, 5)
            answered, refused, loads = answered + load.answered, refused + load.refused, loads + 1
            if answered >= until:
                return print_row(
                    stage, f"{answered:,}", f"{refused:,}", f"{assay.server.megabytes('VmRSS')} MB"
                )

    print_row("After", "Answered so far", "Turned away", "Memory", is_heading=True)
    for total in [100_000, 500_000, 1_000_000]:
        press("Steady load", total)
    with closing(sqlite3.connect(assay.workspace / "assay.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        for stalled in [5, 10, 15]:
            press(f"{stalled} s of a locked database")
    time.sleep(2)
    press("5 s more, unlocked")

    # The load leaves with its last requests in flight, and those have rows too.
    rows = assay.run("usage")["calls"]
    print(f"\nThe ledger has {rows:,} calls.")
    if not answered <= rows <= answered + loads * CONNECTIONS:
        sys.exit("error: the ledger does not match the answers")
