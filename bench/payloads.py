"""Requests and answers, from a fixed seed, in the shapes that OpenAI uses."""

import json
import random
import string
from typing import Any

WORDS = 200
VOCABULARY = 'the order arrives on Tuesday, and a "full" refund takes five days. Café prices vary\\by region:'


def words(count: int) -> list[str]:
    """Some need escapes in JSON, and there is a line break about every twentieth."""
    chance = random.Random(count)
    return [
        chance.choice(VOCABULARY.split()) + ("\n" if chance.random() < 0.05 else " ") for _ in range(count)
    ]


def request(model: str, kilobytes: int, stream: bool) -> str:
    """A message for each kilobyte. It is valid for Chat Completions and for Messages."""
    roles = ["assistant", "user"]
    turns = [
        {"role": roles[(kilobytes - turn) % 2], "content": "".join(words(150 + turn % 7))}
        for turn in range(kilobytes)
    ]
    return compact({"model": model, "max_tokens": 1000, "stream": stream, "messages": turns})


def answer() -> str:
    message = {"role": "assistant", "content": "".join(words(WORDS)), "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    return compact({**heading("chat.completion"), "choices": [choice], "usage": usage()})


def stream() -> str:
    chance = random.Random(1)

    def chunk(delta: dict[str, str], finish: str | None = None) -> dict[str, Any]:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
        padding = "".join(chance.choices(string.ascii_letters, k=chance.randint(1, 14)))
        return {
            **heading("chat.completion.chunk"),
            "choices": [choice],
            "usage": None,
            "obfuscation": padding,
        }

    chunks = [
        chunk({"role": "assistant", "content": ""}),
        *(chunk({"content": word}) for word in words(WORDS)),
    ]
    chunks += [chunk({}, "stop"), {**chunk({}), "choices": [], "usage": usage()}]
    return "".join(f"data: {data}\n\n" for data in [*map(compact, chunks), "[DONE]"])


def heading(kind: str) -> dict[str, Any]:
    return {"id": "chatcmpl-9x4QpL2mVn8RtYw3KzB7cD1eF", "object": kind, "created": 1798761600, "model": "m"}


def usage() -> dict[str, int]:
    return {"prompt_tokens": 500, "completion_tokens": WORDS, "total_tokens": 500 + WORDS}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
