"""Takes a training step of torchvision's Faster R-CNN.

python detection.py DATA
"""

import sys

import torch
from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_320_fpn

import tfshard.torch


def main(data: str) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    loader = tfshard.torch.Loader(data, split="train", batch=2, transform="resize=128,flip,unit,chw", device=device)
    labels = 1 + len(loader.feature_classes["box_classes"])  # The first is the background.
    model = fasterrcnn_mobilenet_v3_large_320_fpn(weights_backbone=None, num_classes=labels, min_size=128).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for batch in loader:
        losses = model(list(batch["images"]), tfshard.torch.detection_targets(batch))
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
        for name, loss in losses.items():
            print(f"{name} {loss.item():.4f}")
        break


if __name__ == "__main__":
    main(sys.argv[1])
