"""`assay league rate` against evalica, on the public votes in ASSAY_TEST_DATA."""

import csv
import json
import math
import os
import random
import subprocess
from pathlib import Path

import evalica
import openpyxl
import pytest
from conftest import BINARY

DATA = os.environ.get("ASSAY_TEST_DATA")
WINNERS = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}

pytestmark = pytest.mark.skipif(not DATA, reason="needs ASSAY_TEST_DATA")


def write(path, votes):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [list(votes[0]), *(list(vote.values()) for vote in votes)]:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(votes))
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, votes)))
    else:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, votes[0], delimiter="\t" if path.suffix == ".tsv" else ",")
            writer.writeheader()
            writer.writerows(votes)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "xlsx"])
def test_ratings_match_evalicas_in_any_order_and_format(tmp_path, suffix):
    with (Path(DATA) / "votes-llmfao/votes.csv").open() as file:
        votes = list(csv.DictReader(file))
    lefts, rights = ([vote[side] for vote in votes] for side in ("left", "right"))
    scores = evalica.bradley_terry(lefts, rights, [WINNERS[vote["winner"]] for vote in votes]).scores
    points = {model: 400 * math.log10(score) for model, score in scores.items()}
    centre = sum(points.values()) / len(points)

    random.Random(suffix).shuffle(votes)
    path = tmp_path / f"votes.{suffix}"
    write(path, votes)
    rated = json.loads(
        subprocess.run([BINARY, "league", "rate", path], check=True, capture_output=True).stdout
    )
    assert {one["model"]: one["rating"] for one in rated["ratings"]} == pytest.approx(
        {model: 1500 + own - centre for model, own in points.items()}, abs=0.1
    )
    assert (rated["votes"], rated["prompts"]) == (8931, 13)
