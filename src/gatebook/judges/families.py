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
_TAG = re.compile(r"latest|instruct|text|mini|v?\d.*")
_RELEASE = re.compile(r"-(?:latest|\d{8}|\d{4}-\d\d-\d\d)$")


def _bare(model: str) -> str:
    """Without its provider, its letter case and its choice of separators."""
    name = model.strip().lower()
    if " " not in name:  # with spaces it is a command, whose last argument does not name it
        name = name.rpartition("/")[2]
    provider, colon, rest = name.partition(":")
    # In `llama3:8b` the colon comes after the model.
    if colon and provider.replace("-", "").isalpha() and not _TAG.fullmatch(rest):
        name = rest
    return re.sub(r"[\s._@:]+", "-", name)


def is_same(one: str, other: str) -> bool:
    """Either name may add a provider, and one of them a date: `openai:gpt-5-2025-08-07` is `GPT-5`."""
    first, second = _bare(one), _bare(other)
    return first in (second, _RELEASE.sub("", second)) or _RELEASE.sub("", first) == second


def of(model: str | None) -> frozenset[str]:
    """Empty if unknown. A distilled model, such as `deepseek-r1-distill-qwen`, is of two."""
    name = _bare(model or "")
    return frozenset(family for family, pattern in _FAMILIES.items() if pattern.search(name))
