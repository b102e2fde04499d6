"""Messages between a process and its workers. Large arrays go through shared memory.

A message is one packet, so threads may send at once. Neither the socket nor the memory has a name
in the file system, so a killed process leaves nothing behind.
"""

import mmap
import os
import pickle
import socket
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from . import _core
from ._errors import require_host_memory

LARGEST_PACKET = 128 << 10
LARGEST_ARRAY_IN_PACKET = 8 << 10
MOST_ARRAYS = 4
BYTES_FOR_A_TASK = 32 << 20


def new_socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def peer_process(connection: socket.socket) -> int | None:
    """None for another user's process, whose messages must not be unpickled."""
    credentials = struct.Struct("iII")
    found = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size)
    process, user, _ = credentials.unpack(found)
    return process if user == os.geteuid() else None


def copy_bytes(source: memoryview | mmap.mmap, target: Any) -> None:
    """With threads, since fresh pages take longer to get than to fill."""
    old, new = np.frombuffer(source, np.uint8), np.frombuffer(target, np.uint8)
    pieces = [slice(at, at + BYTES_FOR_A_TASK) for at in range(0, len(old), BYTES_FOR_A_TASK)]
    if len(pieces) == 1:
        return np.copyto(new, old)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda piece: np.copyto(new[piece], old[piece]), pieces))


@contextmanager
def packed(message: object) -> Iterator[Callable[[socket.socket], object]]:
    """Gives a function that sends it. Its arrays must be contiguous, and are copied only once."""
    files: list[int] = []
    with ExitStack() as stack:

        def stays_in_packet(buffer: pickle.PickleBuffer) -> bool:
            data = buffer.raw()
            if len(data) <= LARGEST_ARRAY_IN_PACKET:
                return True
            require_host_memory("sharing an array", len(data), _core.usable_host_memory())
            files.append(_core.new_memory_file())
            stack.callback(os.close, files[-1])
            os.ftruncate(files[-1], len(data))
            copy_bytes(data, mmap.mmap(files[-1], len(data)))
            return False

        packet = pickle.dumps(message, protocol=5, buffer_callback=stays_in_packet)
        if len(packet) > LARGEST_PACKET:
            raise ValueError(f"the arguments take {len(packet)} bytes beside their arrays")
        yield lambda connection: socket.send_fds(connection, [packet], files)


def send(connection: socket.socket, message: object) -> None:
    with packed(message) as send_to:
        send_to(connection)


def receive(connection: socket.socket, *, copy: bool) -> Any:
    """Unless they are copied, large arrays are read-only. Raises EOFError if the peer has gone."""
    packet, files, _, _ = socket.recv_fds(connection, LARGEST_PACKET, MOST_ARRAYS)
    with ExitStack() as stack:
        for file in files:
            stack.callback(os.close, file)
        buffers: list[Any] = [mmap.mmap(file, 0, access=mmap.ACCESS_READ) for file in files]
    if not packet:
        raise EOFError
    if copy:
        shared, buffers = buffers, [np.empty(len(buffer), np.uint8) for buffer in buffers]
        for source, target in zip(shared, buffers, strict=True):
            copy_bytes(source, target)
    return pickle.loads(packet, buffers=buffers)
