"""A real Gitea on loopback, and its users."""

import os
import pwd
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

# The network namespace is the tests' own, so the port is free. Each of pytest's workers has a server.
PORT = 3000 + int(os.getenv("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
HOST = f"127.0.0.1:{PORT}"
URL = f"http://{HOST}"
API = f"{URL}/api/v1"

SETTINGS = f"""\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {PORT}
ROOT_URL = {URL}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


def eventually(what, probe):
    """Gitea takes in a push, and works out whether it merges, in the background."""
    deadline = time.monotonic() + 120
    while not (found := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return found


@dataclass(frozen=True)
class User:
    name: str
    token: str

    def request(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        return requests.request(method, API + path, json=body or None, headers=headers, timeout=60)

    def call(self, method, path, **body):
        response = self.request(method, path, **body)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None


class Gitea:
    def __init__(self, program, home):
        # A copy, because the checkout may be closed to the user that Gitea runs as.
        self._program = shutil.copy(program, home)
        settings = home / "app.ini"
        settings.write_text(SETTINGS)
        self._places = ["--work-path", home, "--config", settings]
        self._process = {"cwd": home, "env": {"HOME": str(home), "PATH": os.environ["PATH"]}, "text": True}
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._process |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in home, settings:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def run(self, *args):
        done = subprocess.run([self._program, *self._places, *args], capture_output=True, **self._process)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self):
        return subprocess.Popen([self._program, *self._places, "web"], **self._process)

    def add_user(self, name):
        account = ["--username", name, "--email", f"{name}@example.com", "--random-password"]
        self.run("admin", "user", "create", *account, "--must-change-password=false")
        token = self.run("admin", "user", "generate-access-token", "--username", name, "--raw")
        return User(name, token.split()[-1])


@contextmanager
def serving(program):
    with tempfile.TemporaryDirectory(prefix="gitea-") as home:
        gitea = Gitea(program, Path(home))
        gitea.run("migrate")
        with gitea.start() as server:
            try:
                eventually("Gitea to start", lambda: _answers(server))
                yield gitea
            finally:
                server.kill()


def _answers(server):
    assert server.poll() is None, "Gitea stopped"
    try:
        return requests.get(f"{URL}/api/healthz", timeout=60).ok
    except requests.ConnectionError:
        return False
