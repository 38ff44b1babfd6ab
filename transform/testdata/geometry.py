"""Asks torchvision's v2 transforms about annotations and random draws, and prints the answer as JSON.

`move CASES` takes the JSON file's picture, mask, boxes and points through each of its steps.
`draw COUNT` makes so many draws of each random step.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional as F

WIDTH, HEIGHT = 90, 61


def moved(value: torch.Tensor, step: str, numbers: list[float]) -> torch.Tensor:
    is_mask, whole = isinstance(value, tv_tensors.Mask), [int(n) for n in numbers]
    fill = 255 if is_mask else None
    blend = InterpolationMode.NEAREST_EXACT if is_mask else InterpolationMode.BILINEAR
    warp = {"interpolation": InterpolationMode.BILINEAR, "fill": fill}

    def resize(width: int, height: int) -> torch.Tensor:  # As a mask, it would be half a pixel off its image.
        return (
            tv_tensors.Mask(F.resize_image(value[None], [height, width], blend)[0])
            if is_mask
            else F.resize(value, [height, width])
        )

    corners = [[0, 0], [WIDTH - 1, 0], [WIDTH - 1, HEIGHT - 1], [0, HEIGHT - 1]]
    steps: dict[str, Callable[[], torch.Tensor]] = {
        "resize": lambda: resize(*whole),
        "letterbox": lambda: F.pad(resize(*whole[:2]), whole[2:], fill or 114),
        "crop": lambda: F.crop(value, *whole),
        "pad": lambda: F.pad(value, whole, fill),
        "flip": lambda: F.horizontal_flip(value),
        "vflip": lambda: F.vertical_flip(value),
        "rotate": lambda: F.rotate(value, numbers[0], expand=bool(numbers[1]), **warp),
        "affine": lambda: F.affine(value, numbers[0], [0, 0], numbers[1], [numbers[2], 0], **warp),
        "perspective": lambda: F.perspective(value, corners, torch.tensor(numbers).round().view(4, 2).tolist(), **warp),
    }
    return steps[step]()


def move(path: str) -> list[dict[str, list[float]]]:
    given, size = json.loads(Path(path).read_text()), (HEIGHT, WIDTH)
    values = {
        "Pixels": tv_tensors.Image(torch.tensor(given["Pixels"], dtype=torch.uint8).view(1, *size)),
        "Mask": tv_tensors.Mask(torch.tensor(given["Mask"], dtype=torch.uint8).view(size)),
        "Boxes": tv_tensors.BoundingBoxes(
            torch.tensor(given["Boxes"]).float().view(-1, 4), format="XYXY", canvas_size=size
        ),
        "Points": tv_tensors.KeyPoints(torch.tensor(given["Points"]).float().view(-1, 2), canvas_size=size),
    }
    return [
        {name: moved(v, s["Step"], s["Numbers"] or []).flatten().tolist() for name, v in values.items()}
        for s in given["Steps"]
    ]


def draw(count: str) -> dict[str, list[list[float]]]:
    picture = tv_tensors.Image(torch.zeros(1, HEIGHT, WIDTH))
    boxes = tv_tensors.BoundingBoxes([[9, 12, 45, 42], [54, 6, 81, 24]], format="XYXY", canvas_size=(HEIGHT, WIDTH))

    def iou_crop() -> list[float]:
        p = v2.RandomIoUCrop().make_params([picture, boxes])
        return (
            [p["left"], p["top"], p["width"], p["height"], int(p["is_within_crop_area"].sum())]
            if p
            else [0, 0, WIDTH, HEIGHT, 2]
        )

    def perspective() -> list[float]:
        a = v2.RandomPerspective().make_params([picture])["coefficients"]
        w = a[6] * 30 + a[7] * 20 + 1
        return [(a[0] * 30 + a[1] * 20 + a[2]) / w, (a[3] * 30 + a[4] * 20 + a[5]) / w]

    def elastic() -> list[float]:
        shifts = v2.ElasticTransform().make_params([picture])["displacement"][0] * torch.tensor([WIDTH, HEIGHT]) / 2
        return [*shifts[31, 44].tolist(), float(shifts[31, 44, 0] - shifts[26, 40, 0])]

    steps: dict[str, Callable[[], list[float]]] = {
        "iou-crop": iou_crop,
        "scale-jitter=100x80": lambda: list(v2.ScaleJitter((100, 80)).make_params([picture])["size"]),
        "perspective": perspective,
        "elastic": elastic,
    }
    return {name: [step() for _ in range(int(count))] for name, step in steps.items()}


if __name__ == "__main__":
    torch.manual_seed(1)
    torch.set_num_threads(1)
    print(json.dumps({"move": move, "draw": draw}[sys.argv[1]](sys.argv[2])))
