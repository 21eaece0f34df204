"""Opening a checkout that another user owns, without running the programs that its config names."""

import os
import re
from pathlib import Path

from gatebook.git.process import Git

SAFE_DIRECTORY = "GATEBOOK_SAFE_DIRECTORY"
_ALWAYS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.alternateRefsCommand": "true",
    "fetch.recurseSubmodules": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_OFF_WHEN_EMPTY = re.compile(r"filter\..*\.(clean|smudge|process)|credential\.(.*\.)?helper|core\.askpass")
_OFF_WHEN_FALSE = re.compile(r"filter\..*\.required")
_HOOK = re.compile(r"(hook\..*)\.command")
# A later setting cannot undo all of these, so the transports that would use them are shut.
_TRANSPORT = re.compile(r"core\.(sshcommand|gitproxy)|remote\..*\.uploadpack")


def trusting(git: Git, also: Path | None = None) -> Git | None:
    """`git`, able to open the folder that the variable names and `also`. None if neither is given."""
    folders = [os.path.realpath(folder) for folder in (os.getenv(SAFE_DIRECTORY), also) if folder]
    # git would take a final `*` for every folder below.
    exact = [("safe.directory", folder) for folder in folders if not folder.endswith("*")]
    return _disarmed(git.configured([*exact, *_ALWAYS.items()])) if exact else None


def _disarmed(git: Git) -> Git:
    listing = git.records("config", "--list", "--show-scope", "--name-only", "-z")
    scoped = zip(listing[::2], listing[1::2], strict=True)
    own = [key for scope, key in scoped if scope in ("local", "worktree")]
    settings = [
        *((key, "") for key in own if _OFF_WHEN_EMPTY.fullmatch(key)),
        *((key, "false") for key in own if _OFF_WHEN_FALSE.fullmatch(key)),
        *((f"{hook[1]}.enabled", "false") for hook in map(_HOOK.fullmatch, own) if hook),
    ]
    protocols = ["http", "https", *(() if any(map(_TRANSPORT.fullmatch, own)) else ("file", "git", "ssh"))]
    allowed = os.getenv("GIT_ALLOW_PROTOCOL", ":".join(protocols)).split(":")
    return git.configured(settings, GIT_ALLOW_PROTOCOL=":".join(p for p in protocols if p in allowed))
