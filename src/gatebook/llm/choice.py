"""From what a user typed to a model."""

from urllib.parse import urlsplit

from gatebook.llm.model import DEFAULT_TIMEOUT, Model, ModelError

PROTOCOLS = ("openai", "anthropic")


def served_model(choice: str, url: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> Model:
    """The model for `PROTOCOL:NAME`. It makes no call."""
    protocol, _, name = (part.strip() for part in choice.partition(":"))
    protocol = protocol.lower()
    if protocol not in PROTOCOLS or not name:
        example = "NAME" if protocol in PROTOCOLS else choice.strip()
        raise ModelError(
            f"`{choice}` is not of the form PROTOCOL:NAME",
            f"Write `anthropic:{example}`, or `openai:{example}` for OpenAI and every server that speaks "
            "its protocol. Give such a server's address with --model-url.",
        )
    if url and not _is_address(url):
        raise ModelError(
            "the model's URL is not an http or https address",
            "Write it in full, such as `--model-url http://127.0.0.1:8080/v1`.",
        )
    from gatebook.llm.extra import needing_extra

    with needing_extra(protocol):
        if protocol == "openai":
            from gatebook.llm.openai_chat import OpenAIChat

            return OpenAIChat(name, url, timeout)
        from gatebook.llm.anthropic_messages import AnthropicMessages

        return AnthropicMessages(name, url, timeout)


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
