"""Puts a test, with the threads and processes that it starts, on a network that has only loopback."""

import ctypes
import os
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

_NETWORK, _SET_INTERFACE_FLAGS, _UP = 0x40000000, 0x8914, 1
_OWN = "/proc/thread-self/ns/net"


def raise_loopback():
    """A new namespace starts with its interface down."""
    import fcntl

    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@contextmanager
def loopback_only():
    """Yields whether the system allowed it, which takes Linux and the right to make a namespace."""
    inside = _namespace()
    if inside is None:
        yield False
        return
    with open(_OWN) as outside:
        _enter(inside)
        try:
            yield True
        finally:
            _enter(outside.fileno())


@cache
def _namespace():
    """One for all tests, because an SDK's worker threads outlive the test that started them."""

    def make():
        if ctypes.CDLL(None).unshare(_NETWORK):
            return None
        raise_loopback()
        return os.open(_OWN, os.O_RDONLY)

    if sys.platform != "linux":
        return None
    with ThreadPoolExecutor() as spare:
        return spare.submit(make).result()


def _enter(descriptor):
    if ctypes.CDLL(None, use_errno=True).setns(descriptor, _NETWORK):
        raise OSError(ctypes.get_errno(), "cannot change the network namespace")
