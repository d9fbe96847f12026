"""What is known of well-known models, so that using one takes no question to its server."""

from collections.abc import Sequence
from typing import NamedTuple


class Facts(NamedTuple):
    """Sizes are tokens, 0 if unknown. Where a prompt has a lower limit than the window, `context` is that."""

    context: int = 0
    output: int = 0
    efforts: Sequence[str] | None = None
    thinking: str = ""


TO_HIGH = ("low", "medium", "high")
TO_XHIGH = (*TO_HIGH, "xhigh")
TO_MAX = (*TO_XHIGH, "max")
RECENT_CLAUDE = Facts(1_000_000, 128_000, TO_MAX)

# By the start of the name, with dots as dashes. The longest match holds.
FAMILIES = {
    "claude-fable-5": RECENT_CLAUDE,
    "claude-mythos-5": RECENT_CLAUDE,
    "claude-opus-5": RECENT_CLAUDE,
    "claude-sonnet-5": RECENT_CLAUDE,
    "claude-haiku-5": Facts(1_000_000, 64_000, TO_MAX),
    "claude-opus-4-8": RECENT_CLAUDE,
    "claude-opus-4-7": RECENT_CLAUDE,
    "claude-opus-4-6": Facts(1_000_000, 128_000, (*TO_HIGH, "max")),
    "claude-sonnet-4-6": Facts(1_000_000, 64_000, (*TO_HIGH, "max")),
    "claude-opus-4-5": Facts(200_000, 64_000, TO_HIGH, "budget"),
    "claude-opus-4": Facts(200_000, 32_000, (), "budget"),
    "claude-sonnet-4": Facts(200_000, 64_000, (), "budget"),
    "claude-haiku-4": Facts(200_000, 64_000, (), "budget"),
    "gpt-6": Facts(922_000, 128_000, TO_MAX),
    "gpt-5-6": Facts(922_000, 128_000, TO_MAX),
    "gpt-5-5": Facts(922_000, 128_000, TO_XHIGH),
    "gpt-5-4": Facts(922_000, 128_000, TO_XHIGH),
    "gpt-5-4-mini": Facts(272_000, 128_000, TO_XHIGH),
    "gpt-5-4-nano": Facts(272_000, 128_000, TO_XHIGH),
    "gpt-5-3": Facts(272_000, 128_000, TO_XHIGH),
    "gpt-5-2": Facts(272_000, 128_000, TO_XHIGH),
    "gpt-5": Facts(272_000, 128_000, TO_HIGH),
    "gpt-4-1": Facts(1_000_000, 32_768, ()),
    "gpt-4o": Facts(128_000, 16_384, ()),
    "gemini-4": Facts(1_048_576, 65_536, TO_HIGH),
    "gemini-3": Facts(1_048_576, 65_536, TO_HIGH),
    "gemini-2-5": Facts(1_048_576, 65_536, TO_HIGH),
    "deepseek-v4": Facts(1_000_000, 384_000, ("high", "max")),
    "deepseek-flash": Facts(1_000_000, 384_000, ("high", "max")),
}


def known_facts(model: str) -> Facts:
    name = model.lower().rpartition("/")[2].replace(".", "-")
    families = [family for family in FAMILIES if f"{name}-".startswith(f"{family}-")]
    return FAMILIES[max(families, key=len)] if families and "chat-latest" not in name else Facts()
