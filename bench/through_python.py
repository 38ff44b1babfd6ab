"""The workloads that go through tfshard's Python package. They are timed as the peers are, without start-up."""

from pathlib import Path

from common import AUGMENT, BATCH, MIN_AFTER_DEQUEUE, Pass, main
from tfshard.torch import Loader


def train(data: Path) -> Pass:
    loader = Loader(data / "scratch/photos-packed", transform=AUGMENT, batch=BATCH, min_after_dequeue=MIN_AFTER_DEQUEUE)
    return lambda: sum(len(batch["images"]) for batch in loader)


if __name__ == "__main__":
    main({"python-train": train})
