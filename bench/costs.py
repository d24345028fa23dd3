"""CPU time per request: beside the peers, and with each of Assay's options."""

import statistics
import sys
from dataclasses import dataclass

from . import payloads, servers
from .rig import Rig, Server, print_row
from .servers import Assay

CHAT = "/v1/chat/completions"
CASES = {"2 KB request": ("whole", 2), "100 KB request": ("whole", 100), "Stream": ("stream", 2)}
ROUNDS = 3
SECONDS = 5


@dataclass
class Subject:
    """In `path` and `model`, `{}` stands for the kind of answer."""

    name: str
    server: Server
    path: str
    model: str

    def microseconds(self, rig: Rig, case: str, seconds: int) -> float:
        kind, kilobytes = CASES[case]
        path, body = (
            self.path.format(kind),
            payloads.request(self.model.format(kind), kilobytes, kind == "stream"),
        )
        if "refund" not in self.server.post(path, body):
            sys.exit(f"error: {self.name} does not pass the answer on")
        # A slow subject needs longer, or the requests that the end cuts off would count against it.
        load = rig.load(self.server, path, body, seconds)
        if seconds > 1 and load.answered < 500:
            load = rig.load(self.server, path, body, seconds * 4)
        if load.refused or load.broken:
            sys.exit(f"error: {self.name} failed {load.refused + load.broken} requests")
        return load.cpu_seconds * 1e6 / max(load.answered, 1)


def measure(rig: Rig, subjects: list[Subject], rounds: int) -> list[list[float]]:
    """Medians by subject and case. The subjects take turns, so that drift falls on all alike."""
    times: list[list[list[float]]] = [[[] for _ in CASES] for _ in subjects]
    for subject in subjects:
        subject.microseconds(rig, "2 KB request", 1)
    for _ in range(rounds):
        for column, case in enumerate(CASES):
            for row, subject in enumerate(subjects):
                times[row][column].append(subject.microseconds(rig, case, SECONDS))
    return [[statistics.median(cell) for cell in row] for row in times]


def peers(rig: Rig, tensorzero: str, litellm: str) -> None:
    address = servers.provider(rig)
    assay = Assay.before(rig, address)
    quick = [
        Subject("nginx, as a plain proxy", servers.plain_proxy(rig, address), "/{}" + CHAT, "m"),
        Subject("Assay", assay.server, CHAT, "{}:m"),
        Subject(
            "TensorZero",
            servers.tensorzero(rig, address, tensorzero),
            "/openai" + CHAT,
            "tensorzero::model_name::{}",
        ),
    ]
    times = measure(rig, quick, ROUNDS)
    slow = Subject("LiteLLM", servers.litellm(rig, address, litellm), CHAT, "{}")
    times += measure(rig, [slow], 1)

    print_row("Gateway", *CASES, "Peak memory", is_heading=True)
    for subject, row in zip([*quick, slow], times, strict=True):
        print_row(subject.name, *(f"{time:,.0f} µs" for time in row), f"{subject.server.megabytes()} MB")
    for name, other in [("nginx", times[0]), ("TensorZero", times[2])]:
        print_row(
            f"Assay ÷ {name}", *(f"{own / time:.2f}" for own, time in zip(times[1], other, strict=True)), ""
        )


def variants(rig: Rig, postgres_url: str) -> None:
    address = servers.provider(rig)
    sqlite, postgres = Assay.before(rig, address), Assay.before(rig, address, postgres_url)
    sqlite.run("route set auto:whole whole:m stream:m")
    sqlite.run("route set auto:stream stream:m whole:m")
    budget = "--daily-budget 1000000"
    print_row("Assay with", *CASES, is_heading=True)
    for name, assay, flags, path, model in [
        ("Defaults", sqlite, "", CHAT, "{}:m"),
        ("A route with a fallback", sqlite, "", CHAT, "auto:{}"),
        ("A budget", sqlite, budget, CHAT, "{}:m"),
        ("Translation from Messages", sqlite, "", "/v1/messages", "{}:m"),
        ("The secret scanner", sqlite, "--secret-scan redact", CHAT, "{}:m"),
        ("PostgreSQL", postgres, "", CHAT, "{}:m"),
        ("PostgreSQL and a budget", postgres, budget, CHAT, "{}:m"),
    ]:
        assay.use_key(flags)
        [row] = measure(rig, [Subject(name, assay.server, path, model)], 1)
        print_row(name, *(f"{time:,.0f} µs" for time in row))
