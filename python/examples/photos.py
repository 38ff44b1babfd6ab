"""Trains a ResNet on a packed set of photos.

python photos.py DATA [EPOCHS]
"""

import sys

import torch
import torchvision
from torch import nn

import tfshard.torch


def main(data: str, epochs: int) -> None:
    loader = tfshard.torch.Loader(data, split="train", batch=256, seed=1, transform="classic")
    model = torchvision.models.resnet18(num_classes=loader.class_count)
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(epochs):
        for batch in loader:
            loss = nn.functional.cross_entropy(model(batch["images"]), batch["classes"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            print(f"loss {loss.item():.4f}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 90)
