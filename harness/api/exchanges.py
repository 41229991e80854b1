"""What passes between a system and a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

UNPARSED = "unparsed_replies"


@dataclass(frozen=True, kw_only=True)
class Exchange:
    messages: Sequence[Mapping[str, str]]
    reply: str
    is_parsed: bool
    """Whether the reply had the form that was asked for."""
    prompt_tokens: int = 0
    completion_tokens: int = 0


def exchange_counts(exchanges: Sequence[Exchange]) -> dict[str, int]:
    return {
        "replies": len(exchanges),
        UNPARSED: sum(not exchange.is_parsed for exchange in exchanges),
        "prompt_tokens": sum(exchange.prompt_tokens for exchange in exchanges),
        "completion_tokens": sum(exchange.completion_tokens for exchange in exchanges),
    }
