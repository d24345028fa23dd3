"""A running gateway, with one provider for each protocol, and the official clients pointed at it.

The providers are the simulator, or the server at ASSAY_TEST_MODEL_URL, whose model ASSAY_TEST_MODEL names.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import anthropic
import openai
import pytest

BINARY = os.environ.get("ASSAY_BIN", Path(__file__).parents[2] / "target/debug/assay")
REAL_URL = os.environ.get("ASSAY_TEST_MODEL_URL")
PROTOCOLS = ["chat", "responses", "messages"]
RULES = [
    {"model": "invalid", "status": 400},
    {"model": "broken", "status": 500},
    {"model": "limited", "status": 429, "retry_after": 0},
]


def pytest_configure(config):
    config.addinivalue_line("markers", "simulated: needs answers that only the simulator is sure to give")


def pytest_runtest_setup(item):
    if REAL_URL and item.get_closest_marker("simulated"):
        pytest.skip("needs the simulator")


class Assay:
    def __init__(self, folder):
        self.folder = folder
        self.servers = []

    def run(self, *words):
        command = [BINARY, "--workspace", self.folder / "workspace", *words]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def listen(self, *words):
        command = [BINARY, "--workspace", self.folder / "workspace", *words, "--listen", "127.0.0.1:0"]
        self.servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return re.search(r"http://\S+", self.servers[-1].stderr.readline()).group()

    def catch_up(self):
        """Reading the metrics waits for the server's ledger."""
        self.openai.get(f"{self.url}/metrics", cast_to=str)

    def calls(self):
        """Every attempt so far, refused ones included."""
        self.catch_up()
        models = self.run("usage")["models"]
        return sum(model["totals"]["calls"] + model["totals"]["refused_attempts"] for model in models)


@pytest.fixture(scope="session")
def assay(tmp_path_factory):
    assay = Assay(tmp_path_factory.mktemp("assay"))
    script = assay.folder / "script.json"
    script.write_text(json.dumps({"rules": RULES}))
    try:
        provider = REAL_URL or assay.listen("simulate", "--script", script)
        for protocol in PROTOCOLS:
            assay.run("provider", "add", protocol, "--base-url", provider, "--protocol", protocol)
            assay.run("model", "discover", protocol)
        assay.url = assay.listen("serve")
        key = assay.run("key", "create", "sdk", "--role", "admin")["key"]
        assay.openai = openai.OpenAI(base_url=f"{assay.url}/v1", api_key=key)
        assay.anthropic = anthropic.Anthropic(base_url=assay.url, api_key=key)
        yield assay
    finally:
        for server in assay.servers:
            server.kill()
            server.communicate()


@pytest.fixture(params=PROTOCOLS)
def model(request):
    """Gives the model with a simulated behaviour, at each provider in turn."""
    return lambda behaviour: f"{request.param}:{os.environ['ASSAY_TEST_MODEL'] if REAL_URL else behaviour}"
