"""This checkout's action.yml, run by act on the host."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.e2e import gitea
from tests.support.repo import Run

ROOT = Path(__file__).parents[2]
WORKFLOW = Path(__file__).with_name("workflow.yml")


def only_loopback():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


class Act:
    def __init__(self, program, wheels, home, token, sync_token):
        assert only_loopback(), "act reaches outward unless it has no network"
        self._program, self._wheels, self._home = program, wheels, home
        self._secrets = {"GITHUB_TOKEN": token, "GATEBOOK_SYNC_TOKEN": sync_token}
        self._action = home / "action"
        for folder in "src", "requirements":
            shutil.copytree(
                ROOT / folder, self._action / folder, ignore=shutil.ignore_patterns("__pycache__")
            )
        shutil.copy(ROOT / "action.yml", self._action)

    def run(self, event, payload, *, ref, sha, mode):
        event_file = self._home / "event.json"
        event_file.write_text(json.dumps(payload))
        variables = {
            "GITHUB_SERVER_URL": gitea.URL,
            "GITHUB_API_URL": gitea.API,
            "GITHUB_REPOSITORY": payload["repository"]["full_name"],
            "GITHUB_REF": ref,
            "SHA_REF": sha,  # act's name for GITHUB_SHA
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self._wheels,
        }
        command = [
            *(self._program, event, "--workflows", WORKFLOW, "--eventpath", event_file),
            *("--platform", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"),
            *("--local-repository", f"your-org/gatebook@v0={self._action}", f"--var=MODE={mode}"),
            *(f"--secret={name}" for name in self._secrets),
            *(f"--env={name}={value}" for name, value in variables.items()),
        ]
        environment = {
            # The Python that chose the wheels, but without the gatebook that is installed beside it.
            "PATH": os.pathsep.join([str(Path(sys.base_prefix, "bin")), os.defpath]),
            "HOME": str(self._home),
            "TMPDIR": str(self._home),
            **self._secrets,
            "ACT_DISABLE_VERSION_CHECK": "1",
            "DOCKER_HOST": f"unix://{self._home}/no-docker.sock",
        }
        done = subprocess.run(
            command, cwd=self._home, env=environment, capture_output=True, text=True, timeout=600
        )
        sys.stdout.write(done.stdout + done.stderr)  # pytest shows it on failure
        return Run(done.returncode, done.stdout, done.stderr)
