"""From what a user typed to a model."""

from gatebook.llm.extra import needing_extra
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
    with needing_extra(protocol):
        if protocol == "openai":
            from gatebook.llm.openai_chat import OpenAIChat

            return OpenAIChat(name, url, timeout)
        from gatebook.llm.anthropic_messages import AnthropicMessages

        return AnthropicMessages(name, url, timeout)
