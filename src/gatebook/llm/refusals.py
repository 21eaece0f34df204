"""What a server's refusal means, and what to do about it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

import httpx2

from gatebook.llm.model import ModelError
from gatebook.secrets import quoted

_OVERFLOW = re.compile(
    r"context[ _](?:size|length|window|limit)|(?:prompt|input) is too long|too many (?:input )?tokens",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_ABOUT_SCHEMA = re.compile(r"response_format|output_config|schema|grammar", re.IGNORECASE)


@dataclass
class Refusal(Exception):
    status: int
    body: str
    # The seconds that the server asks for before the next try.
    wait: float | None

    @classmethod
    def of(cls, response: httpx2.Response) -> "Refusal":
        wait = None
        for header, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
            if re.fullmatch(r"[0-9.]{1,12}", value := response.headers.get(header, "")):
                with suppress(ValueError):
                    wait = float(value) * unit
        return cls(response.status_code, response.text, wait)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or (self.status != 429 and bool(_OVERFLOW.search(self.body)))

    @property
    def may_be_about_schema(self) -> bool:
        """Servers word this in many ways, so any plain refusal of the request may be."""
        is_named = self.status in (404, 500, 501) and bool(_ABOUT_SCHEMA.search(self.body))
        return (self.status in (400, 422) or is_named) and not self.is_overflow

    @property
    def is_transient(self) -> bool:
        is_lasting = self.is_overflow or _NO_CREDIT.search(self.body)
        return (self.status in (408, 429) or self.status >= 500) and not is_lasting

    def error(self, name: str, key_variable: str) -> ModelError:
        if self.status in (401, 403):
            what, cure = "refused the key", f"Set {key_variable} to a key that may use this model."
        elif self.is_overflow:
            what = "has too little context for the prompt"
            cure = "Use a model, or a server setting, with a larger context. gatebook never cuts a prompt."
        elif self.status == 402 or _NO_CREDIT.search(self.body):
            what, cure = "has no credit left", "Add credit to the account, or use another key."
        elif self.status == 429:
            what = "is rate-limited"
            cure = f"Try again in {self.wait:.0f} s." if self.wait and self.wait >= 1 else "Try again later."
        elif self.status >= 500:
            what, cure = "failed", "Try again later, or read the server's log."
        elif self.status < 400:
            what, cure = "is redirected", "Give the final address with --model-url."
        else:
            what = "was not found" if self.status == 404 else "refused the request"
            cure = "Check the model's name and --model-url, which for most servers ends in `/v1`."
        said = explanation(self.body)
        return ModelError(f"{name} {what} (HTTP {self.status}){said and ': '}{said}", cure)


def explanation(body: str) -> str:
    """The message in an error's body, or else the start of the body."""
    with suppress(ValueError, RecursionError):
        found = json.loads(body)
        for key in "error", "message":
            found = found.get(key, found) if isinstance(found, dict) else found
        if isinstance(found, str):
            return quoted(found)
    return quoted(body)
