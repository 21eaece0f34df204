"""What the two HTTP backends share: the address, the key, the limits and the retries."""

import os
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from urllib.parse import urlsplit

import httpx2
from pydantic import ValidationError

from gatebook.llm.metering import charge_retry
from gatebook.llm.model import ModelError, Schema, UnusableReply
from gatebook.llm.refusals import Refusal, explanation
from gatebook.secrets import quoted

# The libraries' own retries are off: they repeat a timeout, and obey a `Retry-After` of any length.
_PAUSES = (1.0, 4.0, 15.0)
_LONGEST_PAUSE = 60.0
_LONGEST_RESPONSE = 8 << 20
# The libraries insist on a key, and a local server needs none.
_NO_KEY = "none"


class ServedModel(ABC):
    protocol: str
    key_variable: str
    url_variable: str
    own_url: str

    def __init__(self, model: str, url: str | None, timeout: float) -> None:
        self.name = f"{self.protocol}:{model}"
        self._model, self._timeout = model, timeout
        url = url or os.getenv(self.url_variable)
        self._url = _checked((url or self.own_url).strip())
        self._key = self._read_key(is_needed=not url)
        self._refuses_schemas = False
        # Following a redirect would hand the key to another host.
        self._http = httpx2.Client(follow_redirects=False)

    @abstractmethod
    def _send(self, prompt: str, schema: Schema | None) -> bytes:
        """One request. Raises Refusal, or the transport's own error."""

    @abstractmethod
    def _text(self, response: bytes) -> str:
        """The reply in a response. Raises ValidationError if it is not of this protocol."""

    def complete(self, prompt: str, schema: Schema | None = None) -> str:
        prompt = prompt.encode(errors="backslashreplace").decode()
        try:
            response = self._negotiate(prompt, schema)
        except Refusal as refusal:
            raise refusal.error(self.name, self.key_variable) from None
        except httpx2.TimeoutException:
            cause = f"{self.name} did not answer in {self._timeout:g} s"
            raise ModelError(cause, "Raise --model-timeout, or use a quicker model.") from None
        except httpx2.HTTPError as error:
            cause = f"the connection to {self.name} at {self._host} failed: {quoted(str(error))}"
            raise ModelError(cause, "See that the server is running, and check --model-url.") from None
        try:
            return self._text(response)
        except ValidationError:
            said = explanation(response.decode(errors="replace"))
            raise ModelError(
                f"{self._host} did not answer in the {self.protocol} protocol{said and ': '}{said}",
                "Check --model-url, and the part of --model before the colon.",
            ) from None

    @property
    def _host(self) -> str:
        return urlsplit(self._url).netloc.rpartition("@")[2]

    def _negotiate(self, prompt: str, schema: Schema | None) -> bytes:
        if not schema or self._refuses_schemas:
            return self._persist(prompt, None)
        try:
            return self._persist(prompt, schema)
        except Refusal as refusal:
            if not refusal.may_be_about_schema:
                raise
        charge_retry()
        response = self._persist(prompt, None)
        self._refuses_schemas = True
        return response

    def _persist(self, prompt: str, schema: Schema | None) -> bytes:
        for pause in _PAUSES:
            try:
                return self._send(prompt, schema)
            except Refusal as refusal:
                if not refusal.is_transient or (schema and refusal.may_be_about_schema):
                    raise
                pause = pause if refusal.wait is None else refusal.wait
                if pause > _LONGEST_PAUSE:
                    raise
            except (httpx2.ReadError, httpx2.RemoteProtocolError):
                pause = _PAUSES[0]
            charge_retry()
            # Spread out, so that parallel callers do not come back together.
            time.sleep(pause * random.uniform(1, 1.25))
        return self._send(prompt, schema)

    def _gather(self, chunks: Iterable[bytes], started: float) -> bytes:
        """The body, within the limits. The transport's timeout alone starts anew with every byte."""
        body = bytearray()
        for chunk in chunks:
            body += chunk
            if time.monotonic() - started > self._timeout:
                raise httpx2.ReadTimeout("")
            if len(body) > _LONGEST_RESPONSE:
                raise ModelError(f"{self.name} sent more than 8 MiB", "Check --model-url.")
        return bytes(body)

    def _unfinished(self, reason: str) -> UnusableReply:
        return UnusableReply(
            f"{self.name} did not finish its reply (`{quoted(reason, 60)}`)",
            "Use another model, or give this one a larger context.",
        )

    def _declined(self, said: str) -> UnusableReply:
        said = quoted(said)
        return UnusableReply(f"{self.name} refused to reply{said and ': '}{said}", "Use another model.")

    def _read_key(self, is_needed: bool) -> str:
        key = os.getenv(self.key_variable, "").strip()
        if is_needed and not key:
            raise ModelError(
                f"{self.name} needs a key",
                f"Set {self.key_variable}, or name a server of your own with --model-url.",
            )
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{self.key_variable} holds a character that no key has", "Copy the key again.")
        return key or _NO_KEY


def transport_error(error: Exception) -> httpx2.HTTPError:
    """What a library's connection error wraps."""
    cause = error.__cause__
    return cause if isinstance(cause, httpx2.HTTPError) else httpx2.HTTPError(str(cause or error))


def _checked(url: str) -> str:
    try:
        parts = urlsplit(str(httpx2.URL(url)))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except (ValueError, httpx2.InvalidURL):
        pass
    raise ModelError(
        "the model's URL is not an http or https address",
        "Write it in full, such as `--model-url http://127.0.0.1:8080/v1`.",
    )
