"""A partial clone's missing objects, fetched together. Left to itself, git fetches them one by one."""

from collections.abc import Sequence
from functools import cached_property

from gatebook.git.process import Git, GitFailed
from gatebook.model import CannotCheck

# With `--missing`, rev-list does not fetch what it lacks.
_PRESENT = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing")
_FETCH = ("fetch", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")


class Promisor:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._present: set[str] = set()

    def missing(self, blob_ids: Sequence[str]) -> list[str]:
        doubtful = [blob_id for blob_id in dict.fromkeys(blob_ids) if blob_id not in self._present]
        if doubtful:
            self._present.update(self._git.run(*_PRESENT, "--stdin", stdin=_lines(doubtful)).split())
        return [blob_id for blob_id in doubtful if blob_id not in self._present]

    def fetch(self, blob_ids: Sequence[str]) -> None:
        missing, reason = self.missing(blob_ids), "it names no remote to fetch them from"
        if not missing:
            return
        git = self._git.configured([("fetch.negotiationAlgorithm", "noop")])
        for remote in self._remotes:
            try:
                git.run(*_FETCH, "--no-auto-gc", "--stdin", "--", remote, stdin=_lines(missing))
            except GitFailed as error:
                reason = error.reason
            else:
                self._present.update(missing)
                return
        cure = "Make `git fetch` work here, or check in a full clone, made without `--filter`."
        raise CannotCheck(f"files to be checked are missing from this partial clone: {reason}", cure)

    @cached_property
    def _remotes(self) -> list[str]:
        keys = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        found = self._git.run("config", "--get-regexp", keys, allowed=(0, 1)).splitlines()
        names = (
            key.removeprefix("remote.").removesuffix(".promisor") if key.startswith("remote.") else value
            for key, _, value in (line.partition(" ") for line in found)
            if value != "false"
        )
        return list(dict.fromkeys(names))


def _lines(object_ids: Sequence[str]) -> str:
    return "".join(f"{object_id}\n" for object_id in object_ids)
