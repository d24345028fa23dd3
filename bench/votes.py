"""Times `assay league rate` on generated votes, beside evalica in the Python that is given."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER = """
import sys, evalica, pandas
votes = pandas.read_csv(sys.argv[1], dtype=str)
winners = votes.winner.map({"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw})
print(evalica.bradley_terry(votes.left, votes.right, winners).scores.to_json())
"""


def write(path: Path, votes: int, models: int) -> None:
    rng = random.Random(votes)
    strengths = [rng.lognormvariate(0, 0.7) for _ in range(models)]
    with path.open("w") as file:
        file.write("left,right,winner,prompt\n" if path.suffix == ".csv" else "")
        for _ in range(votes):
            left, right = rng.sample(range(models), 2)
            wins = rng.random() < strengths[left] / (strengths[left] + strengths[right])
            vote = {
                "left": f"maker/model-{left}",
                "right": f"maker/model-{right}",
                "winner": "tie" if rng.random() < 0.2 else "left" if wins else "right",
                "prompt": f"p{rng.randrange(votes // 10)}",
            }
            file.write((",".join(vote.values()) if path.suffix == ".csv" else json.dumps(vote)) + "\n")


def measure(*command: str | Path) -> str:
    """The median time of three rounds, and the peak memory."""
    seconds, peak = [], 0
    for _ in range(3):
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"error: {command[0]} failed")
        seconds.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss)
    return f"{statistics.median(seconds):.2f} s, {peak // 1024} MB"


def main(peer: str) -> None:
    print("| Votes | Models | File | Assay, with intervals | evalica, without |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for votes, models, suffix in [
            (10_000, 60, "csv"),
            (1_000_000, 100, "csv"),
            (1_000_000, 100, "jsonl"),
            (1_000_000, 500, "csv"),
        ]:
            path = Path(folder) / f"votes.{suffix}"
            write(path, votes, models)
            own = measure(os.environ["ASSAY_BIN"], "league", "rate", path)
            other = measure(peer, "-c", PEER, path) if suffix == "csv" else ""
            print(f"| {votes:,} | {models} | {suffix} | {own} | {other} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
