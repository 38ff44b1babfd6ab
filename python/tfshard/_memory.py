"""The memory that a child shares, and which of its blocks are still held."""

import ctypes
import mmap
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAP_FIXED = 0x10  # On Linux and macOS. Python's mmap lacks it.


class _Segment(mmap.mmap):
    """A mapping that lasts as long as any array in it."""

    descriptor: int

    def make_private(self) -> None:
        """Maps the same pages in place as copy-on-write, so that a fork's writes stay its own."""
        address = ctypes.c_void_p(np.frombuffer(self, np.uint8).ctypes.data)
        protection, sharing = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED
        size, offset = ctypes.c_size_t(len(self)), ctypes.c_int64(0)
        ctypes.CDLL(None).mmap(address, size, protection, sharing, self.descriptor, offset)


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
        segment = _Segment(descriptor, 0)
        segment.descriptor = descriptor
        weakref.finalize(segment, os.close, descriptor)
        _segments.add(segment)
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
        """Lets go of all segments in which no array is left."""
        self._segments.clear()


_memories: weakref.WeakSet[Memory] = weakref.WeakSet()
_segments: weakref.WeakSet[_Segment] = weakref.WeakSet()


def _before_fork() -> None:
    for memory in list(_memories):
        memory.strand()


def _in_fork() -> None:
    for segment in list(_segments):
        segment.make_private()


os.register_at_fork(before=_before_fork, after_in_child=_in_fork)
