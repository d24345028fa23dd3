"""The static provider, and each gateway in front of it. `whole` and `stream` name its two answers."""

import json
import os
import subprocess
import time
from typing import Any

from . import payloads
from .rig import Rig, Server, free_port

KINDS = ["whole", "stream"]


def nginx(rig: Rig, core: int, upstream: str, locations: str) -> Server:
    port = free_port()
    temporary = "".join(
        f"{kind}_temp_path {kind}; " for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    )
    config = f"""daemon off; master_process off; pid {port}.pid; error_log stderr;
        events {{ worker_connections 4096; }}
        http {{ access_log off; keepalive_requests 100000000; client_body_buffer_size 1m;
        {temporary} {upstream}
        server {{ listen 127.0.0.1:{port}; {locations} }} }}"""
    command = ["nginx", "-e", "stderr", "-p", str(rig.folder), "-c", rig.write(f"{port}.conf", config)]
    return rig.wait_for(rig.spawn(core, command, {}), port)


def provider(rig: Rig) -> str:
    rig.write("www/whole/v1/chat/completions", payloads.answer())
    rig.write("www/stream/v1/chat/completions", payloads.stream())
    # A static file is served for POST only by way of its error page.
    locations = """root www; open_file_cache max=8; error_page 405 =200 $uri; default_type application/json;
        location /stream { default_type text/event-stream; }"""
    return f"127.0.0.1:{nginx(rig, rig.load_core, '', locations).port}"


def plain_proxy(rig: Rig, address: str) -> Server:
    upstream = f"upstream provider {{ server {address}; keepalive 64; keepalive_requests 100000000; }}"
    proxy = 'proxy_pass http://provider; proxy_http_version 1.1; proxy_set_header Connection "";'
    return nginx(rig, rig.gateway_core, upstream, f"location / {{ {proxy} }}")


def tensorzero(rig: Rig, address: str, python: str) -> Server:
    config = "[gateway]\ndisable_pseudonymous_usage_analytics = true\nobservability.enabled = false\n"
    for kind in KINDS:
        config += f"""[models.{kind}]\nrouting = ["static"]\n[models.{kind}.providers.static]\ntype = "openai"
model_name = "m"\napi_base = "http://{address}/{kind}/v1"\napi_key_location = "none"\n"""
    program = f"""import pathlib, signal, tensorzero
gateway = tensorzero._start_http_gateway(config_file={rig.write("tensorzero.toml", config)!r},
    clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False)
pathlib.Path("tensorzero.url").write_text(gateway.base_url)
signal.pause()"""
    process = rig.spawn(rig.gateway_core, [python, "-c", program], {"RUST_LOG": "error"})
    announced = rig.folder / "tensorzero.url"
    while process.poll() is None and not (announced.exists() and announced.read_text()):
        time.sleep(0.05)
    return rig.wait_for(
        process, int(announced.read_text().split(":")[2].split("/")[0]) if announced.exists() else 0
    )


def litellm(rig: Rig, address: str, program: str) -> Server:
    def model(kind: str) -> dict[str, Any]:
        target = {"model": "openai/m", "api_base": f"http://{address}/{kind}/v1", "api_key": "none"}
        return {"model_name": kind, "litellm_params": target}

    port, key = free_port(), "sk-" + os.urandom(16).hex()
    config = rig.write("litellm.yaml", json.dumps({"model_list": [model(kind) for kind in KINDS]}))
    command = [program, "--config", config, "--host", "127.0.0.1", "--port", str(port)]
    environment = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR", "LITELLM_MASTER_KEY": key}
    server = rig.wait_for(rig.spawn(rig.gateway_core, command, environment), port)
    server.key = key
    return server


class Assay:
    """With default settings: every request has its key checked and is written to the ledger."""

    def __init__(self, rig: Rig, providers: dict[str, str], database_url: str = "") -> None:
        port = free_port()
        self.workspace = rig.folder / f"workspace-{port}"
        self.binary = os.environ["ASSAY_BIN"]
        self.environment = {"ASSAY_WORKSPACE": str(self.workspace), "ASSAY_DATABASE_URL": database_url}
        for name, url in providers.items():
            self.run(f"provider add {name} --base-url {url}")
            self.run(f"model set {name}:m --input-price 0.1 --output-price 0.4")
        command = [self.binary, "serve", "--listen", f"127.0.0.1:{port}"]
        self.server = rig.wait_for(rig.spawn(rig.gateway_core, command, self.environment), port)
        self.use_key("")

    @classmethod
    def before(cls, rig: Rig, address: str, database_url: str = "") -> "Assay":
        return cls(rig, {kind: f"http://{address}/{kind}/v1" for kind in KINDS}, database_url)

    def run(self, words: str) -> Any:
        command = [self.binary, *words.split()]
        return json.loads(
            subprocess.run(
                command, env=os.environ | self.environment, check=True, stdout=subprocess.PIPE
            ).stdout
        )

    def use_key(self, flags: str) -> None:
        self.server.key = self.run(f"key create bench {flags}")["key"]
