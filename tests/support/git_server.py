"""A private repository served over HTTP on loopback, by git's own backend."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class GitServer(HTTPServer):
    def __init__(self, repo, token):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = repo.path.parent
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/{repo.path.name}"
        self.expected = "Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()
        self.redirect = None
        self.refusal = 403
        self.credentials = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        sent = self.headers.get_all("Authorization", [])
        self.server.credentials += sent
        if self.server.redirect:
            answer = f"HTTP/1.0 302 Found\r\nLocation: {self.server.redirect}{self.path}\r\n\r\n".encode()
        elif sent != [self.server.expected]:
            answer = f"HTTP/1.0 {self.server.refusal} No\r\n\r\n".encode()
        else:
            answer = b"HTTP/1.0 200 OK\r\n" + self._backend(body)
        self.wfile.write(answer)

    def _backend(self, body):
        path, _, query = self.path.partition("?")
        request = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        return subprocess.run(["git", "http-backend"], input=body, env=request, capture_output=True).stdout

    do_GET = do_POST = serve  # noqa: N815

    def log_message(self, *_):
        pass
