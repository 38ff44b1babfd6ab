"""The memory that a child shares, and which of its blocks are still held."""

import ctypes
import mmap
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAP_FIXED = 0x10  # On Linux and macOS. Python's mmap lacks it.
_libc = ctypes.CDLL(None, use_errno=True)


class _Segment(mmap.mmap):
    """A mapping that lasts as long as any array in it.

    It starts with no file, and the child's is mapped over it, since Python would keep a file of its own open.
    """

    def share(self, descriptor: int) -> None:
        self._descriptor, self._close_file = descriptor, weakref.finalize(self, os.close, descriptor)
        self._map(mmap.MAP_SHARED)

    def make_private(self) -> None:
        """Maps the same pages as copy-on-write, so that a fork's writes stay its own, and closes the file."""
        if self._close_file.alive:
            self._map(mmap.MAP_PRIVATE)
            self._close_file()

    def _map(self, sharing: int) -> None:
        address = ctypes.c_void_p(np.frombuffer(self, np.uint8).ctypes.data)
        protection, size, offset = mmap.PROT_READ | mmap.PROT_WRITE, ctypes.c_size_t(len(self)), ctypes.c_int64(0)
        if _libc.mmap(address, size, protection, sharing | _MAP_FIXED, self._descriptor, offset) == -1:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class _Lease(weakref.ref):  # type: ignore[type-arg]
    """Watches an array. Every view or tensor that is made from the array keeps it alive."""

    __slots__ = ("block",)
    block: int


class Memory:
    """Makes arrays in a child's segments, and tells which blocks the child can have back."""

    def __init__(self) -> None:
        self.stranded = False  # Some blocks can never be given back.
        self._segments: list[_Segment] = []
        self._leases: dict[int, _Lease] = {}
        self._ended: list[_Lease] = []
        _memories.add(self)

    def add_segment(self, descriptor: int) -> None:
        segment = _Segment(-1, os.fstat(descriptor).st_size)
        segment.share(descriptor)
        self._segments.append(segment)

    def arrays(self, entries: list[list[Any]]) -> dict[str, Any]:
        """Returns the arrays that the child has described, by name."""
        arrays: dict[str, NDArray[Any]] = {}
        segments, leases, end = self._segments, self._leases, self._ended.append
        for name, _, code, shape, block, segment, offset in entries:
            if block < 0:
                arrays[name] = np.empty(shape, code)
                continue
            arrays[name] = array = np.ndarray(shape, code, segments[segment], offset)
            leases[block] = lease = _Lease(array, end)
            lease.block = block
        return arrays

    def dropped(self) -> list[int]:
        """Returns the blocks whose arrays have gone since the last call."""
        blocks = []
        while self._ended:
            blocks.append(block := self._ended.pop().block)
            self._leases.pop(block, None)
        return blocks

    def strand(self) -> None:
        """Keeps the blocks that are held now from being reused, since a fork will hold them too."""
        if len(self._leases) > len(self._ended):
            self.stranded = True
            self._leases.clear()

    def close(self) -> None:
        """Lets go of all files, and of the segments in which no array is left."""
        while self._segments:
            self._segments.pop().make_private()


_memories: weakref.WeakSet[Memory] = weakref.WeakSet()


def _before_fork() -> None:
    for memory in list(_memories):
        memory.strand()


def _in_fork() -> None:
    for memory in list(_memories):
        memory.close()


os.register_at_fork(before=_before_fork, after_in_child=_in_fork)
