"""How long a PLC's request may have waited in its socket while the gateway was not running."""

import asyncio
import time
from typing import NoReturn

_TICK_S = 0.01
_STALL_S = 0.02  # between two ticks
_DRAINING_TURNS = 32  # of the event loop; accepting a connection and serving its request take about ten


class StallClock:
    def __init__(self) -> None:
        self._ticked = time.monotonic()

    def earliest_arrival(self) -> float:
        """Of the request in hand, on the monotonic clock: now, or the start of a stall that it may span."""
        now = time.monotonic()
        return self._ticked if now - self._ticked > _STALL_S else now

    async def run(self) -> NoReturn:
        while True:
            await asyncio.sleep(_TICK_S)
            now = time.monotonic()
            if now - self._ticked > _STALL_S:
                for _ in range(_DRAINING_TURNS):
                    await asyncio.sleep(0)
            self._ticked = now
