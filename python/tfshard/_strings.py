"""Byte strings of a batch, as Python's own."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray


def pop_strings(arrays: dict[str, Any], name: str) -> Any:  # noqa: ANN401
    """Takes an array of strings out, as nested lists of the same shape. Keys, labels and names become str."""
    return _strings(arrays.pop(name), arrays.pop(name + ";lengths", None), text=name in ("keys", "texts", "box_names"))


def _strings(array: NDArray[np.bytes_], lengths: NDArray[np.int64] | None, text: bool) -> Any:  # noqa: ANN401
    values: list[Any] = array.ravel().tolist()
    if lengths is not None:  # NumPy has dropped the zeros at the ends.
        values = [value.ljust(length, b"\0") for value, length in zip(values, lengths.flat, strict=True)]
    if text:
        values = [value.decode(errors="surrogateescape") for value in values]
    return values if array.ndim == 1 else np.array(values, object).reshape(array.shape).tolist()


class Keys(Sequence[str]):
    """The keys of a batch. They are decoded on first use, since most loops never look at them."""

    def __init__(self, array: NDArray[np.bytes_], lengths: NDArray[np.int64] | None) -> None:
        self._array, self._lengths = array, lengths

    @cached_property
    def _list(self) -> list[str]:
        return list(_strings(self._array, self._lengths, text=True))

    def __len__(self) -> int:
        return len(self._array)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self._list[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._list)

    def __eq__(self, other: object) -> bool:
        return self._list == list(other) if isinstance(other, Keys | list | tuple) else NotImplemented

    def __repr__(self) -> str:
        return repr(self._list)
