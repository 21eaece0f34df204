"""Where the hook and the Action are to come from."""

import json
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gatebook.git.repository import Repository
from gatebook.model import CannotCheck

_SCP_STYLE = re.compile(r"[^/@:]+@([\w.-]+):/?(.+)")
_SLUG = re.compile(r"\w[\w-]*/[\w.-]+")
_URL = re.compile(r"(https?|ssh|git|file)://[\w.:@%+~/-]+", re.ASCII)
_REVISION = re.compile(r"\w[\w./+-]*", re.ASCII)


@dataclass(frozen=True)
class Source:
    # Never with credentials.
    url: str
    rev: str

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file:")

    @property
    def action(self) -> str | None:
        """Return what a workflow's `uses` takes, for a source on GitHub."""
        parts = urlsplit(self.url)
        slug = parts.path.strip("/").removesuffix(".git")
        return f"{slug}@{self.rev}" if parts.hostname == "github.com" and _SLUG.fullmatch(slug) else None


def choose(given_url: str | None, given_rev: str | None) -> Source | None:
    """Return the source that the user gives, completed by how gatebook was installed, or None."""
    known = None if given_url and given_rev else installed()
    url = known.url if known and given_url is None else _public(_spelled_out(given_url or ""))
    if given_url is not None and url is None:
        # It is not repeated, since it may hold a token.
        raise CannotCheck("--source names no git repository", "Give OWNER/REPO, a git URL or a folder.")
    if url is None:
        if given_rev is None:
            return None
        raise CannotCheck("--rev needs --source, since gatebook was not installed from git", "Give both.")
    if given_rev is None and known and known.url == url:
        return known
    if not _REVISION.fullmatch(given_rev or ""):
        raise CannotCheck(
            "the source needs a tag or a commit", "Name one with --rev, such as `--rev v0.2.0`."
        )
    return Source(url, given_rev or "")


def installed() -> Source | None:
    """Return the source in the installer's record of a direct URL (PEP 610), if there is one."""
    try:
        record = json.loads(_record() or "{}")
        url, commit = _public(record["url"]), record.get("vcs_info", {}).get("commit_id", "HEAD")
        is_git = record.get("vcs_info", {}).get("vcs") == "git"
        # Neither pre-commit nor a workflow would look in a subdirectory.
        if url is None or record.get("subdirectory") or not _REVISION.fullmatch(commit):
            return None
    except (metadata.PackageNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return None
    upstream = _upstream(Path(url2pathname(urlsplit(url).path)), commit) if url.startswith("file:") else None
    return upstream or (Source(url, commit) if is_git else None)


def _record() -> str | None:
    return metadata.distribution("gatebook").read_text("direct_url.json")


def _upstream(folder: Path, revision: str) -> Source | None:
    """Return where a clone came from, if the commit is there too."""
    if not (folder / ".git").exists():
        return None
    try:
        with Repository.require(folder) as clone:
            url = _public(clone.git.run("config", "remote.origin.url").strip())
            commit = clone.commit(revision)
            is_pushed = clone.git.run("for-each-ref", "--contains", commit, "refs/remotes/origin")
    except CannotCheck:
        return None
    return Source(url, commit) if url and is_pushed and not url.startswith("file:") else None


def _spelled_out(given: str) -> str:
    if given and (Path(given) / ".pre-commit-hooks.yaml").is_file():
        return Path(given).resolve().as_uri()
    return f"https://github.com/{given}" if _SLUG.fullmatch(given) else given.removeprefix("git+")


def _public(url: str) -> str | None:
    """Return the URL without the parts that can hold a secret, or None if it is no repository's URL."""
    if scp := _SCP_STYLE.fullmatch(url):
        url = f"ssh://git@{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    user = "git@" if parts.scheme == "ssh" and parts.username == "git" else ""
    bare = f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    return bare if _URL.fullmatch(bare) and "@" not in parts.path else None
