"""The socket that the layer connects to, once for each call."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

LONGEST_PATH_BYTES = 107


class Listener:
    """Inside `with`, each connection goes to `receive`, in a thread of its own.

    The layer holds up its caller until `receive` has returned.
    """

    def __init__(self, path: str, receive: Callable[[BinaryIO], None]) -> None:
        self._receive = receive
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(path)
        self._socket.listen(socket.SOMAXCONN)
        self._accepting = threading.Thread(target=self._accept_all)
        self._open: dict[socket.socket, threading.Thread] = {}

    def __enter__(self) -> None:
        self._accepting.start()

    def __exit__(self, *_: object) -> None:
        """Reads all that has been sent, and does not wait for children that outlive the command."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RD)  # Waiting connections are still accepted.
        self._accepting.join()
        for connection, thread in self._open.copy().items():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
            thread.join()

    def _accept_all(self) -> None:
        # Closing the socket after any error keeps the command from waiting for us for ever.
        with self._socket, suppress(OSError):
            while True:
                connection, _ = self._socket.accept()
                thread = threading.Thread(target=self._serve, args=(connection,))
                self._open[connection] = thread
                thread.start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rb") as stream:
                self._receive(stream)
        finally:
            del self._open[connection]
