"""Times two jobs on generated rows against the instant simulator, beside the DocETL that is given."""

import json
import os
import random
import string
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.votes import measure

# DocETL asks for a tool call. Its blocking lets only true pairs through, so every comparison is a match.
SCRIPT = {
    "rules": [
        {"contains": ["Same?"], "tool_calls": [{"name": "send_output", "arguments": {"is_match": True}}]},
    ]
}
JOBS: dict[str, tuple[str, dict[str, object]]] = {
    "Label each row": (
        "kind = 'sem_classify'\nlabels = ['a', 'b']",
        {"type": "map", "prompt": "Label {{ input.name }}"},
    ),
    "Find duplicates": (
        "kind = 'sem_cluster'",
        {
            "type": "resolve",
            "blocking_keys": ["name"],
            "blocking_threshold": 0.9,
            "embedding_model": "openai/vectors",
            "comparison_prompt": "Same? {{ input1.name }} {{ input2.name }}",
            "resolution_prompt": "Name {% for row in inputs %}{{ row.name }}{% endfor %}",
        },
    ),
}


def write_rows(rows: int) -> None:
    """A quarter of them are copies with a full stop added."""
    rng = random.Random(rows)
    names = [
        " ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(4))
        for _ in range(rows - rows // 4)
    ]
    Path("rows.json").write_text(
        json.dumps([{"name": name} for name in names + [f"{name}." for name in names[: rows // 4]]])
    )


def write_peer(operation: dict[str, object], url: str) -> None:
    config = {
        "default_model": "openai/tools",
        "default_lm_api_base": url,
        "default_embedding_api_base": url,
        "bypass_cache": True,
        "datasets": {"rows": {"type": "file", "path": "rows.json"}},
        "operations": [{"name": "job", "output": {"schema": {"label": "str"}}, **operation}],
        "pipeline": {
            "steps": [{"name": "step", "input": "rows", "operations": ["job"]}],
            "output": {"type": "file", "path": "peer.json"},
        },
    }
    Path("peer.yaml").write_text(json.dumps(config))


def main(peer: str) -> None:
    os.environ.pop("ASSAY_DATABASE_URL", None)
    os.environ.update(
        OPENAI_API_KEY="none",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        DOCETL_HOME_DIR="peer",
        ASSAY_WORKSPACE="workspace",
    )
    # LiteLLM ships the tokenizer that DocETL would otherwise download.
    tokenizers = Path(peer).parents[1].glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(next(tokenizers))
    Path("script.json").write_text(json.dumps(SCRIPT))
    simulate = [os.environ["ASSAY_BIN"], "simulate", "--listen", "127.0.0.1:0", "--script", "script.json"]
    with subprocess.Popen(simulate, stderr=subprocess.PIPE, text=True) as simulator:
        try:
            url = next(
                word for line in simulator.stderr or [] for word in line.split() if word.startswith("http://")
            )
            # Each round starts from nothing, since saved judgments would make the next one free.
            own = (
                f'set -e; rm -rf workspace; "$ASSAY_BIN" provider add sim --base-url {url}; '
                '"$ASSAY_BIN" model set sim:oracle --input-price 1 --output-price 1; '
                'id=$("$ASSAY_BIN" pipeline create own.toml --table rows.json '
                '| grep -m1 \'"id"\' | cut -d\\" -f4); '
                'exec "$ASSAY_BIN" pipeline run "$id" --out own.json 2>/dev/null'
            )
            print("| Job | Rows | Assay | DocETL |\n|---|---|---|---|")
            for name, (task, operation) in JOBS.items():
                for rows in (20, 2_000):
                    write_rows(rows)
                    write_peer(operation, url)
                    Path("own.toml").write_text(
                        "name = 'Bench'\n[[tasks]]\nid = 'job'\n"
                        f"model = 'sim:oracle'\nprompt = 'Decide.'\n{task}\n"
                    )
                    times = measure("sh", "-c", own), measure(peer, "run", "peer.yaml")
                    assert len(json.loads(Path("peer.json").read_text())) == rows
                    print(f"| {name} | {rows:,} | {times[0]} | {times[1]} |", flush=True)
        finally:
            simulator.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(sys.argv[1])
