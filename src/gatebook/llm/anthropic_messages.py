"""Anthropic's Messages API."""

import time

import anthropic
from anthropic.types import OutputConfigParam
from pydantic import BaseModel

from gatebook.llm.metering import charge_retry
from gatebook.llm.model import Schema
from gatebook.llm.refusals import Refusal
from gatebook.llm.served import ServedModel, transport_error

# This protocol demands a limit. The first leaves room for thinking, and every model takes the second.
_AMPLE_TOKENS, _MODEST_TOKENS = 16_000, 4_096


class _Block(BaseModel):
    type: str
    text: str = ""


class _StopDetails(BaseModel):
    explanation: str | None = None


class _Response(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None


class AnthropicMessages(ServedModel):
    protocol = "anthropic"
    key_variable = "ANTHROPIC_API_KEY"
    url_variable = "ANTHROPIC_BASE_URL"
    own_url = "https://api.anthropic.com"

    def __init__(self, model: str, url: str | None, timeout: float) -> None:
        super().__init__(model, url, timeout)
        # The library adds `/v1` itself. One URL should do for a server that speaks both protocols.
        base = self._url.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        client = anthropic.Anthropic(
            api_key=self._key, base_url=base, timeout=timeout, max_retries=0, http_client=self._http
        )
        self._messages = client.messages.with_streaming_response
        self._most_tokens = _AMPLE_TOKENS

    def _send(self, prompt: str, schema: Schema | None) -> bytes:
        most_tokens = self._most_tokens
        try:
            return self._request(prompt, schema, most_tokens)
        except Refusal as refusal:
            if refusal.status != 400 or "max_tokens" not in refusal.body or most_tokens == _MODEST_TOKENS:
                raise
        self._most_tokens = _MODEST_TOKENS
        charge_retry()
        return self._request(prompt, schema, _MODEST_TOKENS)

    def _request(self, prompt: str, schema: Schema | None, most_tokens: int) -> bytes:
        started = time.monotonic()
        try:
            with self._messages.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                max_tokens=most_tokens,
                output_config=_shape(schema),
            ) as response:
                return self._gather(response.iter_bytes(), started)
        except anthropic.APIStatusError as error:
            raise Refusal.of(error.response) from None
        except anthropic.APIConnectionError as error:
            raise transport_error(error) from None

    def _text(self, response: bytes) -> str:
        message = _Response.model_validate_json(response)
        text = "".join(block.text for block in message.content if block.type == "text")
        if message.stop_reason == "refusal":
            raise self._declined((message.stop_details or _StopDetails()).explanation or text)
        if message.stop_reason and message.stop_reason != "end_turn":
            raise self._unfinished(message.stop_reason)
        return text


def _shape(schema: Schema | None) -> OutputConfigParam | anthropic.Omit:
    if not schema:
        return anthropic.omit
    try:
        return {"format": {"type": "json_schema", "schema": anthropic.transform_schema(dict(schema))}}
    except ValueError:  # beyond what this protocol can enforce
        return anthropic.omit
