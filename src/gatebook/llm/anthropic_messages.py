"""Anthropic's Messages API."""

import time

import anthropic
from anthropic.types import OutputConfigParam
from pydantic import BaseModel

from gatebook.llm.model import Schema, charge_retry
from gatebook.llm.served import ErrorResponse, ServedModel, transport_error

# This protocol demands a limit. The first leaves room for thinking, and every model takes the second.
_HIGH_TOKEN_LIMIT, _LOW_TOKEN_LIMIT = 16_000, 4_096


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
    default_url = "https://api.anthropic.com"

    def __init__(self, model: str, url: str | None, timeout: float) -> None:
        super().__init__(model, url, timeout)
        # The library adds `/v1` itself. One URL should do for a server that speaks both protocols.
        base = self._url.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        client = anthropic.Anthropic(
            api_key=self._key, base_url=base, timeout=timeout, max_retries=0, http_client=self._http
        )
        self._messages = client.messages.with_streaming_response
        self._most_tokens = _HIGH_TOKEN_LIMIT

    def _send(self, prompt: str, schema: Schema | None) -> bytes:
        most_tokens = self._most_tokens
        try:
            return self._request(prompt, schema, most_tokens)
        except ErrorResponse as rejected:
            if rejected.status != 400 or "max_tokens" not in rejected.body or most_tokens == _LOW_TOKEN_LIMIT:
                raise
        self._most_tokens = _LOW_TOKEN_LIMIT
        charge_retry()
        return self._request(prompt, schema, _LOW_TOKEN_LIMIT)

    def _request(self, prompt: str, schema: Schema | None, most_tokens: int) -> bytes:
        started = time.monotonic()
        try:
            with self._messages.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                max_tokens=most_tokens,
                output_config=_output_config(schema),
            ) as response:
                return self._read_body(response.iter_bytes(), started)
        except anthropic.APIStatusError as error:
            raise ErrorResponse.from_response(error.response) from None
        except anthropic.APIConnectionError as error:
            raise transport_error(error) from None

    def _reply_text(self, response: bytes) -> str:
        message = _Response.model_validate_json(response)
        text = "".join(block.text for block in message.content if block.type == "text")
        if message.stop_reason == "refusal":
            raise self._declined((message.stop_details or _StopDetails()).explanation or text)
        if message.stop_reason and message.stop_reason != "end_turn":
            raise self._unfinished(message.stop_reason)
        return text


def _output_config(schema: Schema | None) -> OutputConfigParam | anthropic.Omit:
    if not schema:
        return anthropic.omit
    try:
        return {"format": {"type": "json_schema", "schema": anthropic.transform_schema(dict(schema))}}
    except ValueError:  # beyond what this protocol can enforce
        return anthropic.omit
