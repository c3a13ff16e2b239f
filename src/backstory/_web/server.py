"""Listen, on loopback unless told otherwise, until a signal ends it."""

import asyncio
import errno
import logging
import multiprocessing
import os
import signal
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from backstory._errors import BackstoryError

HOST = "127.0.0.1"
_PORTS_TRIED = 20


def listen(port: int, *, host: str = HOST, or_next: bool = False) -> socket.socket:
    """Open the listening socket. With `or_next`, a busy port gives way to one of those after it, or else to any."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise BackstoryError(f"cannot listen on {host}: no address has that name") from None
    for candidate in [*range(port, port + _PORTS_TRIED), 0] if or_next else [port]:
        try:
            listener = socket.create_server((address[0], candidate), family=family, backlog=256)
            # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return listener
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL:
                raise BackstoryError(f"cannot listen on {host}: it is not an address of this machine") from None
            why = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
    raise BackstoryError(f"cannot listen on port {port}: {why}; choose another with --port, or 0 for any free one")


def serve(app: ASGIApp, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    # Its log would quote addresses, with the token in them, and errors, with unmasked text.
    logging.getLogger("uvicorn").addHandler(logging.NullHandler())
    config = uvicorn.Config(
        app, lifespan="off", ws="none", log_config=None, access_log=False, server_header=False, proxy_headers=False
    )
    try:
        _Server(config, on_ready).run([listener])
    finally:
        for worker in multiprocessing.active_children():  # of a cache fill, which Python would wait for
            worker.terminate()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn leaves a closed terminal's signal to the command, whose `SystemExit` a running request would swallow.
        if hasattr(signal, "SIGHUP") and callable(signal.getsignal(signal.SIGHUP)):
            signal.signal(signal.SIGHUP, self.handle_exit)
        await super().startup(sockets)
        self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """This is how a viewer is meant to end, so the signal is not raised again."""
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """End without waiting for requests: a stream never ends, and no request has anything to lose."""
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)
