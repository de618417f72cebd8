"""Whole messages of Thrift's strict binary protocol, over a socket with no framing."""

import socket
from contextlib import suppress

from thrift.Thrift import TType

_STRICT_VERSION = b"\x80\x01"
_FIXED_SIZES = {TType.BOOL: 1, TType.BYTE: 1, TType.I16: 2, TType.I32: 4, TType.I64: 8, TType.DOUBLE: 8}


def method_name(message: bytes) -> str:
    length = int.from_bytes(message[4:8])
    return message[8 : 8 + length].decode()


class ThriftConnection:
    """One thread receives; any may send or shut down. A peer that has gone raises an OSError."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = connected
        self._stream = connected.makefile("rb")
        self._message = bytearray()

    def send(self, message: bytes) -> None:
        self._socket.sendall(message)

    def receive(self) -> bytes:
        """Nothing announces a message's length, so its end is found by walking its values."""
        self._message = bytearray()
        if not self._take(4).startswith(_STRICT_VERSION):
            raise ValueError(f"Not the strict binary protocol: a message begins with {self._message.hex()}")
        for kind in (TType.STRING, TType.I32, TType.STRUCT):  # method, sequence number, arguments or result
            self._take_value(kind)
        return bytes(self._message)

    def shut_down(self) -> None:
        """Hang up, and wake the thread that is receiving."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._stream.close()
        self._socket.close()

    def _take_value(self, kind: int) -> None:
        match kind:
            case TType.STRING:
                self._take(self._take_count())
            case TType.STRUCT:
                while (field_kind := self._take(1)[0]) != TType.STOP:
                    self._take(2)  # the field's id
                    self._take_value(field_kind)
            case TType.LIST | TType.SET | TType.MAP:
                entry_kinds = self._take(2 if kind == TType.MAP else 1)
                for entry_kind in entry_kinds * self._take_count():
                    self._take_value(entry_kind)
            case _:
                self._take(_FIXED_SIZES[kind])

    def _take_count(self) -> int:
        return int.from_bytes(self._take(4))

    def _take(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            raise ConnectionResetError("The peer hung up")
        self._message += data
        return data
