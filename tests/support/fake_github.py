"""A strict stand-in for the part of GitHub's REST API that gatebook uses, on loopback."""

import itertools
import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

BOT = "github-actions[bot]"
REPOSITORY = "acme/widgets"
NUMBER = 7
TOKEN = "fake-token-0123456789"
MAX_COMMENT = 65_536

_PREFIX = "/api/v3"
_NOT_FOUND = 404, {"message": "Not Found"}, {}
_FORBIDDEN = 403, {"message": "Resource not accessible by integration"}, {}


@dataclass
class Interruption:
    method: str
    pattern: str
    times: int
    # None lets the request through; a status of 0 hangs up.
    reply: tuple | None = None
    stored: bool = False
    action: Callable = field(default=lambda: None)


class FakeGitHub:
    def __init__(self, head="a" * 40):
        self.head = head
        self.base = {"ref": "main"}
        self.login = BOT
        self.read_only = False
        self.comments = []
        self.requests = []
        self.reviews = []
        self.permissions = {}
        self.pulls = []
        self.statuses = []
        self.runs = []
        self.reruns = []
        self._ids = itertools.count(1000)
        self._interruptions = []
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{_PREFIX}"
        self.link_url = self.url

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    @property
    def writes(self):
        return [method for method, _ in self.requests if method != "GET"]

    def add(self, body, login=BOT):
        comment = {"id": next(self._ids), "body": body, "user": login and {"login": login}}
        self.comments.append(comment)
        return comment

    def review(self, login, state="APPROVED", *, commit=None, access="write", kind="User"):
        user = login and {"login": login, "type": kind}
        self.reviews.append(
            {"id": next(self._ids), "user": user, "state": state, "commit_id": commit or self.head}
        )
        if access:
            self.permissions[login] = access

    def states(self, commit):
        """Return the newest status of each context."""
        return {status["context"]: status["state"] for sha, status in self.statuses if sha == commit}

    def fail(self, method, pattern, status, body=None, headers=None, *, times=1, stored=False):
        """Answer matching requests so. With `stored`, they take effect all the same."""
        reply = status, body or {"message": "Trouble"}, headers or {}
        self._interruptions.append(Interruption(method, pattern, times, reply, stored))

    def before(self, method, pattern, action):
        """Let someone else act just before the next matching request is served."""
        self._interruptions.append(Interruption(method, pattern, 1, action=action))

    def answer(self, method, target, headers, payload):
        self.requests.append((method, target.removeprefix(_PREFIX)))
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, {}
        if not headers["User-Agent"] or (payload and headers["Content-Type"] != "application/json"):
            return 400, {"message": "Bad headers"}, {}
        for planned in self._interruptions:
            if planned.times and planned.method == method and re.search(planned.pattern, target):
                planned.times -= 1
                planned.action()
                if planned.stored:
                    self._route(method, target, payload)
                return planned.reply or self._route(method, target, payload)
        return self._route(method, target, payload)

    def _route(self, method, target, payload):
        url = urlsplit(target)
        if (method, url.path) == ("GET", f"{_PREFIX}/user"):
            return _FORBIDDEN if self.login.endswith("[bot]") else (200, {"login": self.login}, {})
        root = f"{_PREFIX}/repos/{REPOSITORY}/"
        if not url.path.startswith(root):
            return _NOT_FOUND
        if method != "GET" and self.read_only:
            return _FORBIDDEN
        parts = url.path.removeprefix(root).split("/")
        if parts[0] == "actions":
            return self._actions(method, parts[1:], parse_qs(url.query))
        return self._repository(method, parts, url, payload)

    def _repository(self, method, parts, url, payload):
        match method, *parts:
            case "GET", "pulls":
                return self._page(self.pulls, url)
            case "GET", "pulls", number, "reviews" if number == str(NUMBER):
                return self._page(self.reviews, url)
            case "GET", "collaborators", login, "permission" if login in self.permissions:
                return 200, {"permission": self.permissions[login]}, {}
            case "POST", "statuses", commit:
                return self._add_status(commit, json.loads(payload))
            case "GET", "pulls", number if number == str(NUMBER):
                return 200, {"number": NUMBER, "head": {"sha": self.head}, "base": self.base}, {}
            case "GET", "issues", number, "comments" if number == str(NUMBER):
                return self._page(self.comments, url)
            case "POST", "issues", number, "comments" if number == str(NUMBER):
                return _invalid(payload) or (201, self.add(json.loads(payload)["body"], self.login), {})
            case "PATCH" | "DELETE", "issues", "comments", comment_id:
                return self._change(method, int(comment_id), payload)
        return _NOT_FOUND

    def _actions(self, method, parts, query):
        runs = {str(run["id"]): run for run in self.runs}
        match method, *parts:
            case "GET", "runs", run if run in runs:
                return 200, runs[run], {}
            case "GET", "workflows", workflow, "runs":
                asked = {"workflow_id": [workflow]} | query
                found = [run for run in self.runs if all([str(run[key])] == asked[key] for key in asked)]
                return 200, {"total_count": len(found), "workflow_runs": found[::-1]}, {}
            case "POST", "runs", run, "rerun" if run in runs:
                if runs[run]["status"] != "completed":
                    return 403, {"message": "This workflow is already running"}, {}
                self.reruns.append(int(run))
                return 201, {}, {}
        return _NOT_FOUND

    def _add_status(self, commit, status):
        is_valid = (
            re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit)
            and status.get("state") in ("error", "failure", "pending", "success")
            and re.fullmatch("[\0-\uffff]{0,140}", status.get("description", ""))
        )
        if not is_valid:
            return 422, {"message": "Validation Failed"}, {}
        self.statuses.append((commit, status))
        return 201, status, {}

    def _page(self, items, url):
        query = parse_qs(url.query)
        size = min(int(query.get("per_page", [30])[0]), 100)
        page = int(query.get("page", [1])[0])
        link = f"<{self.link_url}{url.path.removeprefix(_PREFIX)}?per_page={size}&page="
        links = [f'{link}{page - 1}>; rel="prev"'] if page > 1 else []
        if page * size < len(items):
            links.append(f'{link}{page + 1}>; rel="next"')
        return (
            200,
            items[(page - 1) * size : page * size],
            {"Link": ", ".join(links)} if links else {},
        )

    def _change(self, method, comment_id, payload):
        # As on GitHub, write access is enough to change anyone's comment.
        comment = next((comment for comment in self.comments if comment["id"] == comment_id), None)
        if comment is None:
            return _NOT_FOUND
        if method == "DELETE":
            self.comments.remove(comment)
            return 204, b"", {}
        if refusal := _invalid(payload):
            return refusal
        comment["body"] = json.loads(payload)["body"]
        return 200, comment, {}


def _invalid(payload):
    body = json.loads(payload).get("body")
    if not isinstance(body, str) or not body.strip() or re.search("[\0\ud800-\udfff]", body):
        return 422, {"message": "Validation Failed"}, {}
    if len(body) > MAX_COMMENT:
        return 422, {"message": f"Body is too long (maximum is {MAX_COMMENT} characters)"}, {}
    return None


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        payload = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, body, headers = self.server.fake.answer(self.command, self.path, self.headers, payload)
        if not status:
            return
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_DELETE = serve  # noqa: N815

    def log_message(self, *_):
        pass
