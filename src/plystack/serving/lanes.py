"""Where a request's work runs, so that no long job holds up a short one."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Answer = TypeVar("Answer")

_SMALL_BYTES = 4096


class Lanes:
    def __init__(self) -> None:
        self._short = ThreadPoolExecutor(4, "short")
        self._long = ThreadPoolExecutor(2, "long")

    async def run(self, work: Callable[[], Answer], body: bytes, *, instant: bool = False) -> Answer:
        """`instant` work on a small body takes less time than handing it to a thread would."""
        small = len(body) <= _SMALL_BYTES
        if small and instant:
            return work()
        return await asyncio.get_running_loop().run_in_executor(self._short if small else self._long, work)
