"""Batches as PyTorch tensors."""

from collections.abc import Iterator
from itertools import pairwise

import torch
import torch.distributed

from . import _loader
from ._command import StrPath, arguments
from ._error import Error
from ._loader import Batch, Step
from ._strings import pop_strings

__all__ = ["Loader", "ctc_targets", "detection_targets"]


class Loader(_loader.Loader):
    """A tfshard.Loader whose arrays are tensors, and whose strings are lists.

    Unless `rank` or `world` is given, each pass takes both from torch.distributed. With `device`, the tensors
    arrive there, and each batch is copied while the one before it is in use.
    """

    def __init__(
        self, path: StrPath | None = None, *, device: torch.device | str | int | None = None, **options: object
    ) -> None:
        try:
            self.device = torch.device("cpu" if device is None else device)
            torch.empty(0, device=self.device)
        except (AssertionError, RuntimeError, TypeError) as error:
            raise Error(f"the device {device!r} cannot be used: {error}") from error
        super().__init__(path, **options)

    def _call(self) -> list[str]:
        options = self._options
        chosen = options.get("rank") is not None or options.get("world") is not None
        if not chosen and torch.distributed.is_available() and torch.distributed.is_initialized():
            options = {**options, "rank": torch.distributed.get_rank(), "world": torch.distributed.get_world_size()}
        return arguments("read", options, self._paths)

    def _prepare(self, steps: Iterator[Step]) -> Iterator[Step]:
        steps = (_as_tensors(*step) for step in steps)
        if self.device.type == "cuda":
            return _to_cuda(steps, self.device)
        if self.device.type != "cpu":
            return (({**batch, **{n: t.to(self.device) for n, t in _tensors(batch)}}, about) for batch, about in steps)
        return steps


def _as_tensors(batch: Batch, about: dict[str, list[list[str]]]) -> Step:
    for name, kind, *_ in about["arrays"]:
        if name == "keys":
            batch[name] = list(batch[name])
        elif kind == "bytes":
            batch[name] = pop_strings(batch, name)
        elif name in batch:
            tensor = torch.from_numpy(batch[name])
            batch[name] = tensor.view(torch.bfloat16) if kind == "bfloat16" else tensor
    return batch, about


def _tensors(batch: Batch) -> list[tuple[str, torch.Tensor]]:
    return [(name, value) for name, value in batch.items() if isinstance(value, torch.Tensor)]


def _to_cuda(steps: Iterator[Step], device: torch.device) -> Iterator[Step]:
    """Starts each batch's copy from pinned memory, on a stream of its own, before it yields the one before."""
    copying = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]

    def start(step: Step | None) -> Step | None:
        if step:
            with torch.cuda.stream(copying):
                step[0].update({name: t.pin_memory().to(device, non_blocking=True) for name, t in _tensors(step[0])})
        return step

    upcoming = start(next(steps, None))
    while step := upcoming:
        training = torch.cuda.current_stream(device)
        training.wait_stream(copying)
        for _, tensor in _tensors(step[0]):
            tensor.record_stream(training)  # Otherwise the next copy could reuse memory that a kernel still reads.
        upcoming = start(next(steps, None))
        yield step


def ctc_targets(batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns `targets` and `target_lengths` for torch.nn.functional.ctc_loss, whose `blank` must be the loader's."""
    if "values" not in batch:
        raise Error("the batch has no text labels")
    return batch["values"], torch.bincount(batch["indices"][:, 0], minlength=len(batch["keys"]))


def detection_targets(batch: Batch, label_offset: int = 1) -> list[dict[str, torch.Tensor]]:
    """Returns a dict for each sample, as torchvision's detection models take them, without the ignored objects.

    Those models keep the label 0 for the background, so a label is the object's class plus `label_offset`.
    """
    if "boxes" not in batch:
        raise Error("the batch has no boxes")
    parts = {"boxes": batch["boxes"], "labels": batch["box_classes"].clamp(min=0) + label_offset}
    optional = {"keypoints": "keypoints", "masks": "instance_masks"}
    parts |= {part: batch[name] for part, name in optional.items() if name in batch}
    targets = []
    for start, end in pairwise(batch["box_offsets"].tolist()):
        kept = ~batch["box_ignored"][start:end] if "box_ignored" in batch else slice(None)
        targets.append({name: part[start:end][kept] for name, part in parts.items()})
    return targets
