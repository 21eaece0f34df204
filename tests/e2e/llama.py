"""A real llama.cpp server on loopback, with a very small model. `make e2e-model` installs both."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests

BUILD = Path(__file__).parents[2] / "build/e2e"
NAME = "SmolLM2-135M-Instruct"
KEY = "a-key-for-this-test-only"


@dataclass(frozen=True)
class Llama:
    url: str

    @property
    def environment(self):
        return {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}

    def options(self, protocol="openai"):
        return ["--model", f"{protocol}:{NAME}", "--model-url", self.url]


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(context=6144, longest_reply=3000, slots=1):
    """Each slot has `context` tokens. Decoding is greedy, so a prompt gets the same reply each time."""
    port = _free_port()
    command = [
        BUILD / "llama/bin/llama-server",
        "--model",
        BUILD / "model.gguf",
        "--alias",
        NAME,
        "--offline",
    ]
    command += ["--host", "127.0.0.1", "--port", port, "--api-key", KEY, "--no-webui", "--temp", 0]
    command += ["--ctx-size", context * slots, "--parallel", slots, "--predict", longest_reply]
    # llama.cpp's threads spin while they wait for each other, which is ruinous on a busy machine.
    command += ["--threads", max((os.cpu_count() or 1) // 2, 1), "--repeat-penalty", 1.2]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(map(str, command), stdout=log, stderr=log) as server,
    ):
        try:
            _await(server, f"http://127.0.0.1:{port}/health", log)
            yield Llama(f"http://127.0.0.1:{port}/v1")
        finally:
            server.kill()


def _await(server, health, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if requests.get(health, timeout=30).ok:
                return
        time.sleep(0.2)
    log.seek(0)
    raise AssertionError(f"llama-server did not start:\n{log.read().decode(errors='replace')[-3000:]}")
