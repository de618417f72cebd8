"""Holds a loopback port for a listener that is not there yet, or not there for a while."""

import socket


def reserve_port(port: int = 0) -> socket.socket:
    """A socket that is bound but not listening.

    While it is open the kernel hands its port to nobody else, connecting is refused, and a server that sets
    SO_REUSEADDR can still listen there.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", port))
    return reservation
