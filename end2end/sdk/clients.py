"""The three client protocols behind one face. Each goes through its SDK's own helpers."""

import json

import anthropic
import openai
from pydantic import BaseModel

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = ["weather", "population"]


class Place(BaseModel):
    city: str
    is_capital: bool


def user(text):
    return [{"role": "user", "content": text}]


class Chat:
    sdk = openai

    def __init__(self, assay):
        self.api = assay.openai.chat.completions

    def send(self, model, turns, streamed, tools=False):
        """Gives the answer, and the text that came as deltas."""
        request = {"model": model, "messages": turns, "max_tokens": 100}
        if tools:
            request["tools"] = [
                {"type": "function", "function": {"name": name, "parameters": CITY}} for name in TOOLS
            ]
        if not streamed:
            return self.api.create(**request), None
        with self.api.stream(**request, stream_options={"include_usage": True}) as stream:
            deltas = "".join(event.delta for event in stream if event.type == "content.delta")
            return stream.get_final_completion(), deltas

    def parse(self, model, turns, streamed):
        request = {"model": model, "messages": turns, "max_tokens": 100, "response_format": Place}
        if not streamed:
            return self.api.parse(**request).choices[0].message.parsed
        with self.api.stream(**request) as stream:
            return stream.get_final_completion().choices[0].message.parsed

    def text(self, answer):
        return answer.choices[0].message.content

    def output_tokens(self, answer):
        return answer.usage.completion_tokens

    def calls(self, answer):
        calls = answer.choices[0].message.tool_calls
        return [(call.id, call.function.name, json.loads(call.function.arguments)) for call in calls]

    def reply(self, answer, results):
        return [
            answer.choices[0].message,
            *({"role": "tool", "tool_call_id": id, "content": text} for id, text in results),
        ]


class Responses:
    sdk = openai

    def __init__(self, assay):
        self.api = assay.openai.responses

    def send(self, model, turns, streamed, tools=False):
        request = {"model": model, "input": turns, "max_output_tokens": 100}
        if tools:
            request["tools"] = [{"type": "function", "name": name, "parameters": CITY} for name in TOOLS]
        if not streamed:
            return self.api.create(**request), None
        with self.api.stream(**request) as stream:
            deltas = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
            return stream.get_final_response(), deltas

    def parse(self, model, turns, streamed):
        request = {"model": model, "input": turns, "max_output_tokens": 100, "text_format": Place}
        if not streamed:
            return self.api.parse(**request).output_parsed
        with self.api.stream(**request) as stream:
            return stream.get_final_response().output_parsed

    def text(self, answer):
        return answer.output_text

    def output_tokens(self, answer):
        return answer.usage.output_tokens

    def calls(self, answer):
        calls = [item for item in answer.output if item.type == "function_call"]
        return [(call.call_id, call.name, json.loads(call.arguments)) for call in calls]

    def reply(self, answer, results):
        return [
            *answer.output,
            *({"type": "function_call_output", "call_id": id, "output": text} for id, text in results),
        ]


class Messages:
    sdk = anthropic

    def __init__(self, assay):
        self.api = assay.anthropic.messages

    def send(self, model, turns, streamed, tools=False):
        request = {"model": model, "messages": turns, "max_tokens": 100}
        if tools:
            request["tools"] = [{"name": name, "input_schema": CITY} for name in TOOLS]
        if not streamed:
            return self.api.create(**request), None
        with self.api.stream(**request) as stream:
            deltas = "".join(stream.text_stream)
            return stream.get_final_message(), deltas

    def parse(self, model, turns, streamed):
        request = {"model": model, "messages": turns, "max_tokens": 100, "output_format": Place}
        if not streamed:
            return self.api.parse(**request).parsed_output
        with self.api.stream(**request) as stream:
            return stream.get_final_message().parsed_output

    def text(self, answer):
        return "".join(block.text for block in answer.content if block.type == "text")

    def output_tokens(self, answer):
        return answer.usage.output_tokens

    def calls(self, answer):
        return [(block.id, block.name, block.input) for block in answer.content if block.type == "tool_use"]

    def reply(self, answer, results):
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in results]
        return [{"role": "assistant", "content": answer.content}, *user(blocks)]
