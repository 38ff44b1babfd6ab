"""Learns to read captchas with CTC, straight from files whose names start with their text.

python captchas.py FOLDER
"""

import sys

import torch
from torch import nn

import tfshard.torch

HEIGHT, STRIDE = 32, 4


def main(folder: str) -> None:
    steps = f"gray,resize=128x{HEIGHT},unit,chw"
    loader = tfshard.torch.Loader(folder, label_regex="^[^_]+", transform=steps, width_reduction=STRIDE)
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(1, 64, (HEIGHT, 12), STRIDE), nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, loader.class_count, 1)
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(150):
        for batch in loader:
            scores = model(batch["images"]).squeeze(2).permute(2, 0, 1).log_softmax(2)  # Time, sample, class.
            targets, lengths = tfshard.torch.ctc_targets(batch)
            times = torch.full_like(lengths, len(scores))
            loss = nn.functional.ctc_loss(scores, targets, times, lengths, blank=loader.blank)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    for text, ids in zip(batch["texts"], scores.argmax(2).T, strict=True):
        print(text, "is read as", loader.decode(ids.unique_consecutive()))


if __name__ == "__main__":
    main(sys.argv[1])
