"""The script's end of tools/bench/python_peer.hpp."""

import io
import socket
from collections.abc import Callable


def serve(make_peer: Callable[[io.BufferedIOBase], object]) -> None:
    """A request's first word names a method of the peer, and the others are its arguments."""
    with socket.socket(fileno=0).makefile("rwb") as stream:
        try:
            peer = make_peer(stream)
            while line := stream.readline():
                name, *words = line.decode().split()
                stream.write(f"+{getattr(peer, name)(*words) or ''}\n".encode())
                stream.flush()
        except Exception as error:
            stream.write(f"-{' '.join(str(error).split())}\n".encode())
