"""What every gateway does with its clients' TCP connections."""

import asyncio
import logging
from functools import lru_cache

from inspector.system import system

MAX_CONNECTIONS = 32
KEEPALIVE_S = 5

log = logging.getLogger(__name__)


def keep_alive(transport: asyncio.BaseTransport) -> None:
    """A PLC that loses power closes nothing, and its old connections would use up the limit."""
    with transport.get_extra_info("socket").dup() as link:
        system.keep_alive(link, KEEPALIVE_S)


@lru_cache(maxsize=256)
def complain_once(text: str) -> None:
    """A refused PLC tries again many times a second."""
    log.warning(text)
