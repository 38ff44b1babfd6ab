"""Compares mixed batches, and the distributions of their draws, with torchvision's."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torchvision.transforms import v2


def step_of(spelling: str) -> v2.Transform:
    name, alphas = spelling.split("=")
    kinds = {"mixup": v2.MixUp, "cutmix": v2.CutMix}
    steps = [
        kinds[way](alpha=float(alpha), num_classes=5)
        for way, alpha in zip(name.split("-"), alphas.split(":"), strict=True)
    ]
    return steps[0] if len(steps) == 1 else v2.RandomChoice(steps)


given = json.loads(Path(sys.argv[1]).read_text())
plain, classes = torch.tensor(given["Plain"]).reshape(5, 3, 47, 61), torch.arange(5)
torch.manual_seed(0)

for spelling, result in given["Results"].items():
    images, labels = torch.tensor(result["Images"]).reshape(plain.shape), torch.tensor(result["Labels"]).reshape(5, 5)
    ys, xs = (images != plain).any(0).any(0).nonzero().T
    box = (int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1)
    area = (box[2] - box[0]) * (box[3] - box[1])
    draws = {
        "lam": float(labels[0, 0]),
        "box": box,
        "lam_adjusted": 1 - area / (47 * 61),
        "labels": classes,
        "batch_size": 5,
    }
    torch.testing.assert_close(images, step_of(spelling).transform(plain, draws), atol=1e-6, rtol=0)
    torch.testing.assert_close(labels, step_of(spelling).transform(classes, draws), atol=1e-6, rtol=0)

for spelling, shares in given["Shares"].items():
    step, ours = step_of(spelling), np.sort(shares)
    theirs = np.sort([float(step(plain[..., :12, :16], classes)[1][0, 0]) for _ in ours])
    points = np.linspace(0.001, 0.999, 200)
    gap = np.abs(np.searchsorted(ours, points) - np.searchsorted(theirs, points)).max() / len(ours)
    assert gap < 1.95 * np.sqrt(2 / len(ours)), (spelling, gap)  # Kolmogorov and Smirnov's test, at 0.1%.

print("agreed on", len(given["Results"]) + len(given["Shares"]))
