"""Samples by number."""

import operator
from collections.abc import Iterator
from typing import Any

from ._command import StrPath
from ._reader import Reader
from ._strings import pop_strings


class Dataset(Reader):
    """Random access, as PyTorch's DataLoader wants it. The keywords are those of Loader.

    A sample has the arrays of a batch without their first axis, and strings as str or bytes.
    """

    def __init__(self, path: StrPath | None = None, **options: object) -> None:
        super().__init__(path, options)
        self._epoch = 0
        self._length = self._count("samples")

    def __len__(self) -> int:
        return self._length

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch whose augmentation the samples get."""
        self._epoch = operator.index(epoch)

    def __getitem__(self, index: int) -> dict[str, Any]:
        if not -self._length <= (index := operator.index(index)) < self._length:
            raise IndexError(f"there is no sample {index} among {self._length}")
        session = self._open()
        entries = session.ask({"do": "sample", "epoch": self._epoch, "number": index % self._length})["result"][
            "arrays"
        ]
        sample = session.memory.arrays(entries)
        strings = {name: pop_strings(sample, name) for name, kind, *_ in entries if kind == "bytes"}
        return {**strings, **{name: array if array.ndim else array[()] for name, array in sample.items()}}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[index] for index in range(self._length))
