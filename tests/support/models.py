"""Stand-ins for a model: an object, a command, and a server on loopback.

Each plays a script of replies in order and repeats the last. A reply is text, or data to send as JSON.
"""

import json
import shlex
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def _text(reply):
    return reply if isinstance(reply, str) else json.dumps(reply)


def _step(script, number, argument):
    step = script[min(number, len(script) - 1)]
    return step(argument) if callable(step) else step


class ScriptedModel:
    """A `Model`. A step may also be an exception to raise, or a function of the prompt."""

    def __init__(self, *script, name="scripted"):
        self.name, self.prompts, self._script, self._lock = name, [], script, threading.Lock()

    def complete(self, prompt, schema=None):
        with self._lock:
            number = len(self.prompts)
            self.prompts.append(prompt)
        reply = _step(self._script, number, prompt)
        if isinstance(reply, BaseException):
            raise reply
        return _text(reply)


class ScriptedCommand:
    """A model command; pass `.options` to gatebook. Its files go in `folder`, outside the repository."""

    def __init__(self, folder, *script):
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        for number, reply in enumerate(script):
            (self._folder / f"reply-{number}").write_text(_text(reply), encoding="utf-8")
        program = self._folder / "scripted"
        program.write_text(
            f"cd {shlex.quote(str(self._folder))}\n"
            "n=0; until [ ! -e call-$n ] && mkdir call-$n 2> /dev/null; do n=$((n + 1)); done\n"
            "cat > call-$n/prompt\n"
            f"[ -e reply-$n ] || n={len(script) - 1}\n"
            "cat reply-$n\n"
        )
        self.command = f"sh {shlex.quote(str(program))}"
        self.options = ["--model-command", self.command]

    @property
    def prompts(self):
        calls = range(len(list(self._folder.glob("call-*"))))
        return [(self._folder / f"call-{number}/prompt").read_text(encoding="utf-8") for number in calls]


@dataclass(frozen=True)
class Raw:
    """A whole HTTP response."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def refusal(status, message, **headers):
    return Raw(status, {"type": "error", "error": {"type": "error", "message": message}}, headers)


@dataclass(frozen=True)
class CutOff:
    """A reply that ran into the limit on its length."""

    text: str


# Responses that never end: one sends nothing, the other a space now and then.
SILENCE, TRICKLE = object(), object()


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


def _answer(request, reply):
    is_cut = isinstance(reply, CutOff)
    text = reply.text if is_cut else _text(reply)
    common = {"id": "1", "model": request.body["model"]}
    if request.path == "/v1/chat/completions":
        message = {"role": "assistant", "content": text}
        choice = {"index": 0, "message": message, "finish_reason": "length" if is_cut else "stop"}
        return Raw(200, common | {"object": "chat.completion", "created": 0, "choices": [choice]})
    if request.path == "/v1/messages":
        if "max_tokens" not in request.body:
            return refusal(400, "max_tokens: Field required")
        stop = "max_tokens" if is_cut else "end_turn"
        content = [{"type": "text", "text": text}]
        return Raw(
            200, common | {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}
        )
    return refusal(404, "File Not Found")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        with self.server.lock:
            number = len(self.server.requests)
            self.server.requests.append(request)
        reply = _step(self.server.script, number, request)
        if reply is SILENCE:
            self.server.closing.wait()
            return
        if reply is TRICKLE:
            self._trickle()
            return
        response = reply if isinstance(reply, Raw) else _answer(request, reply)
        payload = _text(response.body).encode()
        with suppress(ConnectionError):
            self.send_response(response.status)
            headers = {
                "Content-Type": "application/json",
                "Content-Length": len(payload),
                "Retry-After-Ms": 1,
            }
            for name, value in (headers | response.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

    def _trickle(self):
        with suppress(ConnectionError):
            self.send_response(200)
            self.end_headers()
            while not self.server.closing.wait(0.02):
                self.wfile.write(b" ")

    def log_message(self, *args):
        pass


class FakeServer(ThreadingHTTPServer):
    """A server for both protocols. A step may also be a response from above, or a function of the request."""

    request_queue_size = 64

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = script, []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def options(self, protocol="openai"):
        return ["--model", f"{protocol}:fake", "--model-url", self.url]


@contextmanager
def fake_server(*script):
    with FakeServer(script) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
