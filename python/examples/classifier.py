"""Trains a classifier on two processes. Stopped and started again, it ends with the very weights of an unbroken run.

python classifier.py DATA CHECKPOINT [STEPS]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import torch.distributed
import torch.multiprocessing
from torch import nn

import tfshard.torch

PROCESSES, EPOCHS = 2, 4


def save(state: dict[str, object], checkpoint: Path) -> None:
    partial = checkpoint.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(checkpoint)


def train(data: str, checkpoint: Path, steps: int) -> None:
    loader = tfshard.torch.Loader(data, batch=16, seed=1, transform="resize=32,flip,unit,chw")
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(3, 16, 9), nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(16, loader.class_count))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.03, momentum=0.9)
    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "loader": loader}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint).items():
            parts[name].load_state_dict(state)
    shared = nn.parallel.DistributedDataParallel(model)

    for _ in range(loader.epoch, EPOCHS):
        for batch in loader:
            loss = nn.functional.cross_entropy(shared(batch["images"]), batch["classes"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if torch.distributed.get_rank() == 0:  # The loader's state is the same on every rank.
                save({name: part.state_dict() for name, part in parts.items()}, checkpoint)
                print(f"loss {loss.item():.4f}")
            if loader.stats()["batches"] == steps:
                return


def join_and_train(rank: int, meeting: str, data: str, checkpoint: Path, steps: int) -> None:
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"file://{meeting}/ranks", rank=rank, world_size=PROCESSES)
    train(data, checkpoint, steps)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stop = int(sys.argv[3]) if len(sys.argv) > 3 else -1
        torch.multiprocessing.spawn(join_and_train, (folder, sys.argv[1], Path(sys.argv[2]), stop), PROCESSES)
