"""OpenAI's Chat Completions, which most hosted and local servers speak too."""

import time
from typing import Any

import openai
from openai.types.shared_params import ResponseFormatJSONSchema
from pydantic import BaseModel, Field

from gatebook.llm.model import Schema
from gatebook.llm.served import ErrorResponse, ServedModel, transport_error

# OpenAI's word, and those of other servers that speak its protocol.
_NORMAL_ENDS = ("stop", "eos", "eos_token", "end", "end_turn")


class _Part(BaseModel):
    type: str
    text: str = ""
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Response(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class OpenAIChat(ServedModel):
    protocol = "openai"
    key_variable = "OPENAI_API_KEY"
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"

    def __init__(self, model: str, url: str | None, timeout: float) -> None:
        super().__init__(model, url, timeout)
        base = self._url.rstrip("/").removesuffix("/chat/completions")
        client = openai.OpenAI(
            api_key=self._key, base_url=base, timeout=timeout, max_retries=0, http_client=self._http
        )
        self._completions = client.chat.completions.with_streaming_response

    def _send(self, prompt: str, schema: Schema | None) -> bytes:
        response_format: ResponseFormatJSONSchema | openai.Omit = openai.omit
        if schema:
            response_format = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": _strict(schema), "strict": True},
            }
        started = time.monotonic()
        try:
            # No `temperature` and no `max_tokens`: some models refuse them.
            with self._completions.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                response_format=response_format,
            ) as response:
                return self._read_body(response.iter_bytes(), started)
        except openai.APIStatusError as error:
            raise ErrorResponse.from_response(error.response) from None
        except openai.APIConnectionError as error:
            raise transport_error(error) from None

    def _reply_text(self, response: bytes) -> str:
        choice = _Response.model_validate_json(response).choices[0]
        content = choice.message.content or ""
        parts = [_Part(type="text", text=content)] if isinstance(content, str) else content
        if refusal := choice.message.refusal or "".join(part.refusal or "" for part in parts):
            raise self._declined(refusal)
        if choice.finish_reason and choice.finish_reason.lower() not in _NORMAL_ENDS:
            raise self._unfinished(choice.finish_reason)
        return "".join(part.text for part in parts if part.type == "text")


def _strict(schema: Any) -> dict[str, Any]:
    """Return the schema as strict mode demands it: each object has all its properties, and no others."""
    strict = dict(schema)
    for key in strict.keys() & {"$defs", "properties"}:
        strict[key] = {name: _strict(inner) for name, inner in strict[key].items()}
    if "items" in strict:
        strict["items"] = _strict(strict["items"])
    if "anyOf" in strict:
        strict["anyOf"] = list(map(_strict, strict["anyOf"]))
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict
