"""What a command hands back to be printed."""

from typing import Any, NamedTuple


class Outcome(NamedTuple):
    data: dict[str, Any]  # printed under --json
    text: str  # printed otherwise
    status: int = 0
