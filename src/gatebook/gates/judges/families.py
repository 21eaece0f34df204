"""Which names mean one model, and which models are of one family."""

import re

# Each pattern matches a whole word of a model's name, or the letters before its version.
_WORDS = {
    "Claude": "claude|opus|sonnet|haiku",
    "GPT": "(?:chat)?gpt|codex|davinci|o[1-9]",
    "Gemini": "gemini|(?:code|med|pali)?gemma|palm|bison",
    "Llama": "(?:code|tiny)?llama|vicuna",
    "Mistral": "(?:mis|mix|minis|magis|codes|devs|pix)tral",
    "Qwen": "qwen|qwq|qvq",
    "DeepSeek": "deepseek",
    "Grok": "grok",
    "Phi": "phi",
    "Command": "command-[ra]|aya",
    "Nova": "nova",
    "GLM": "(?:chat)?glm",
    "Kimi": "kimi",
    "MiniMax": "minimax",
    "Granite": "granite",
    "OLMo": "olmo",
    "Falcon": "falcon",
    "Jamba": "jamba",
    "SmolLM": "smollm",
    "Yi": "yi",
}
_FAMILIES = {family: re.compile(rf"(?<![a-z0-9])(?:{words})(?![a-z])") for family, words in _WORDS.items()}
_PROVIDER = re.compile(r"^(?:openai|anthropic|google|ollama|azure|bedrock|vertex|openrouter|command):")
_RELEASE = re.compile(r"[-@:](?:latest|\d{8}|\d{4}-\d\d-\d\d)$")


def bare(model: str) -> str:
    """Without its provider, its date and its letter case: `openai:GPT-5` is `gpt-5`."""
    name = _PROVIDER.sub("", model.strip().lower())
    if " " not in name:  # with spaces it is a command, whose path is no provider
        name = name.rpartition("/")[2]
    return re.sub(r"[\s._]+", "-", _RELEASE.sub("", name))


def is_same(one: str, other: str) -> bool:
    first, second = bare(one), bare(other)
    return first == second or first.endswith(f":{second}") or second.endswith(f":{first}")


def of(model: str | None) -> frozenset[str]:
    """Empty if unknown. A distilled model, such as `deepseek-r1-distill-qwen`, is of two."""
    name = bare(model or "")
    return frozenset(family for family, pattern in _FAMILIES.items() if pattern.search(name))
