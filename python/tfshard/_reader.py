"""What a Loader and a Dataset share: a child that runs `tfshard read`, and what it says of the data."""

import os
from collections import deque
from collections.abc import Iterable
from typing import Any, SupportsInt, TypeVar

from ._child import Child
from ._command import StrPath, arguments
from ._error import Json

_Self = TypeVar("_Self", bound="Reader")


class Session(Child):
    """A child that has opened the data. It gives one epoch after another, from the first that is asked of it."""

    patience = 0.5

    def __init__(self, call: list[str], folder: str, state: Json | None) -> None:
        super().__init__(call, folder)
        self.call, self.resumed = call, state
        self.about = self.ask({"do": "open"} if state is None else {"do": "open", "state": state})
        self.epoch: int | None = None  # The one that is under way, or comes next.
        self.given = 0  # How many batches of that epoch were taken.
        self.busy = False  # A loop over it is under way.
        self.ready: deque[Json | None] = deque()  # None ends an epoch.
        self.stats: dict[str, float] = {}


class Reader:
    """Starts its child whenever it needs one, so it can be closed, pickled or forked, and then used again."""

    def __init__(self, path: StrPath | None, options: dict[str, Any]) -> None:
        self._paths = [] if path is None else [path]
        self._options, self._folder = options, os.getcwd()
        self._resume: Json | None = None
        self._session: Session | None = None
        self._counts: dict[tuple[str, ...], int] = {}
        self._about = self._open().about

    def _call(self) -> list[str]:
        return arguments("read", self._options, self._paths)

    def _open(self) -> Session:
        call = self._call()
        if not (self._session and self._session.running and self._session.call == call):
            self._session = Session(call, self._folder, self._resume)
        return self._session

    def _count(self, what: str) -> int:
        key = (what, *self._call())
        if key not in self._counts:
            self._counts[key] = self._open().ask({"do": what})["result"]
        return self._counts[key]

    @property
    def classes(self) -> list[str]:
        """The names of the label's classes by id, where the data has them."""
        return list(self._about["classes"] or [])

    @property
    def feature_classes(self) -> dict[str, list[str]]:
        """The names of the classes in each feature that has them, such as box_classes."""
        return dict(self._about["feature_classes"])

    @property
    def charset(self) -> list[str]:
        """The characters of text labels."""
        return list(self._about.get("charset", []))

    @property
    def class_count(self) -> int:
        """The number of outputs that a model needs for the label. For text it includes the blank."""
        return int(self._about.get("class_count", len(self.classes)))

    @property
    def blank(self) -> int:
        """The id of the CTC blank, or -1 where labels are not text."""
        return int(self._about.get("blank", -1))

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """Spells the ids of a text label. It leaves out blanks and padding, and does not merge repeats."""
        row = [int(number) for number in ids]
        return str(self._open().ask({"do": "text", "ids": row})["result"])

    def close(self) -> None:
        """Ends the child. Arrays that were handed over stay valid."""
        if self._session:
            self._session.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_session": None}
