"""Users' text, made safe to show on one line."""

import re

# Control characters, line separators, direction overrides, and the surrogates of undecodable names.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COMMAND_START = re.compile(r"^([^!-~\n]*):(?=:)", re.MULTILINE)


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def log_safe(text: str) -> str:
    """Text that a CI runner will log and not obey: it reads `::` at a line's start and `##[` anywhere."""
    return _COMMAND_START.sub(r"\1: ", text).replace("##[", "##\\[")
