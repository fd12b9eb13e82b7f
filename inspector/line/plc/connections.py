"""What every gateway does with its clients' TCP connections."""

import asyncio
import logging
import socket
from functools import lru_cache

MAX_CONNECTIONS = 32
KEEPALIVE_S = 5

log = logging.getLogger(__name__)


def keep_alive(transport: asyncio.BaseTransport) -> None:
    """A PLC that loses power closes nothing, and its old connections would use up the limit."""
    link = transport.get_extra_info("socket")
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, KEEPALIVE_S)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, KEEPALIVE_S)


@lru_cache(maxsize=256)
def complain_once(text: str) -> None:
    """A refused PLC tries again many times a second."""
    log.warning(text)
