"""Prints, for each size WIDTHxHEIGHT, draws of torchvision's RandomResizedCrop as JSON: x, y, width and height."""

import json
import sys

import torch
from torchvision.transforms import RandomResizedCrop


def draws(size: str, count: int) -> list[list[int]]:
    width, height = map(int, size.split("x"))
    image = torch.empty(1, height, width)
    boxes = (RandomResizedCrop.get_params(image, [0.08, 1], [3 / 4, 4 / 3]) for _ in range(count))
    return [[x, y, w, h] for y, x, h, w in boxes]


if __name__ == "__main__":
    torch.manual_seed(1)
    print(json.dumps([draws(size, int(sys.argv[1])) for size in sys.argv[2:]]))
