"""Epochs of batches."""

import copy
import operator
import time
from collections.abc import Iterator, Mapping
from typing import Any

from ._child import log
from ._command import StrPath
from ._error import Error, Json, describe
from ._reader import Reader, Session
from ._strings import Keys

Batch = dict[str, Any]
"""Arrays by name, as `tfshard read --npz` writes them. `keys` is a sequence of str."""

Step = tuple[Batch, Json]
"""A batch, and what the child said of it."""


class Loader(Reader):
    """Shuffled batches from shards or any source. The keywords are the flags of `tfshard read`, with underscores.

    Each pass is the next epoch. An array is valid for as long as it or a view of it is held.
    """

    def __init__(self, path: StrPath | None = None, **options: object) -> None:
        super().__init__(path, options)
        self.skipped: list[Json] = list(self._about["skipped"])
        """The bad samples that on_error="skip" has left out of the batches so far."""
        self._epoch = 0
        self._place = (0, 0, 0)  # The epoch, position and bucketed of the state.
        self._stats: dict[str, float] = {"records": 0, "batches": 0, "waiting_for_input_seconds": 0}

    def __len__(self) -> int:
        """The number of batches in a whole epoch, which is the same on every rank."""
        return self._count("steps")

    @property
    def sample_count(self) -> int:
        """The number of samples in an epoch, over all ranks."""
        return self._count("samples")

    @property
    def epoch(self) -> int:
        """The epoch that the next pass gives, from 0."""
        return self._epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next pass. The epoch of a state that was just loaded still goes on from that state."""
        if (epoch := operator.index(epoch)) < 0:
            raise Error(f"the epoch is {epoch}, and epochs count from 0")
        self._epoch = epoch
        self._place = _place(self._resume) if self._resume and self._resume["epoch"] == epoch else (epoch, 0, 0)

    def state_dict(self) -> dict[str, Any]:
        """The point after the last batch that was handed over, as `tfshard read --save-state` writes it."""
        session = self._session if self._session and self._session.call == self._call() else self._open()
        place = dict(zip(("epoch", "position", "bucketed"), self._place, strict=True))
        state = {**copy.deepcopy(session.about["state"]), **place}
        return {name: value for name, value in state.items() if name != "bucketed" or value}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from a state. One from other data or options is an error."""
        session = Session(self._call(), self._folder, dict(state or {}))
        self.close()
        self._session = session
        self._resume = session.resumed = session.about["state"]
        self._epoch, self._place = session.about["epoch"], _place(session.about["state"])

    def stats(self) -> dict[str, float]:
        """Counts and times over all passes, under the names that `tfshard read --json` gives them."""
        return {**self._stats, "skipped": len(self.skipped)}

    def __iter__(self) -> Iterator[Batch]:
        epoch = self._epoch
        session = self._begin(epoch)
        try:
            for batch, about in self._prepare(self._steps(session)):
                if session is self._session:  # Otherwise a later pass has taken over.
                    self._place = (epoch, about["position"], about["bucketed"])
                self._stats["batches"] += 1
                self._stats["records"] += about["records"]
                for problem in about.get("skipped", ()):
                    self.skipped.append(problem)
                    log.warning("skipped %s", describe(problem))
                yield batch
        finally:
            # A loop that counts its batches, as Lightning's does, leaves after the last one. That is no early exit.
            steps = self._counts.get(("steps", *session.call))
            if session.epoch == epoch and session.given != steps:
                session.close()
            session.busy = False

    def _begin(self, epoch: int) -> Session:
        """Returns a child whose next batch is the first of this pass."""
        self.set_epoch(epoch)
        resume = self._resume if self._resume and self._resume["epoch"] == epoch else None
        self._epoch = epoch + 1  # The epoch and the child are claimed before any wait, in which another thread may run.
        session = None if not self._session or self._session.busy else self._session
        if session:
            session.busy = True
            if session.running and session.given:
                for _ in self._steps(session):  # Only the end of the last epoch is left.
                    pass
        if not (session and self._continues(session, epoch, resume)):
            if session:
                session.close()
            session = Session(self._call(), self._folder, resume)
        session.epoch, session.busy = epoch, True
        self._session, self._resume = session, None
        return session

    def _continues(self, session: Session, epoch: int, resume: Json | None) -> bool:
        if not session.running or session.memory.stranded or session.call != self._call():
            return False
        if session.epoch is not None:
            return session.epoch == epoch and resume is None
        return session.resumed is resume or (resume is None and session.about["state"]["epoch"] < epoch)

    def _steps(self, session: Session) -> Iterator[Step]:
        """Yields the rest of a child's epoch."""
        while True:
            if not (session.ready and session.running):
                self._wait(session)
            if (about := session.ready.popleft()) is None:
                assert session.epoch is not None
                session.epoch, session.given = session.epoch + 1, 0
                return
            session.given += 1
            batch = session.memory.arrays(about["arrays"])
            batch["keys"] = Keys(batch["keys"], batch.pop("keys;lengths", None))
            yield batch, about

    def _wait(self, session: Session) -> None:
        start = time.perf_counter()
        answer = session.ask({"do": "batches", "epoch": session.epoch})
        self._stats["waiting_for_input_seconds"] += time.perf_counter() - start
        for name, total in answer["stats"].items():
            self._stats[name] = self._stats.get(name, 0) + total - session.stats.get(name, 0)
        session.stats = answer["stats"]
        session.ready.extend(answer["batches"])

    def _prepare(self, steps: Iterator[Step]) -> Iterator[Step]:
        """Lets a subclass change batches, and work ahead of the one that is handed over."""
        return steps


def _place(state: Json) -> tuple[int, int, int]:
    return state["epoch"], state["position"], state.get("bucketed", 0)
