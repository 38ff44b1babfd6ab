"""The workloads in a PyTorch DataLoader. It reads loose files, so it pays for no CRC and no parsing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from common import BATCH, CORES, MEAN, STD, Pass, main
from peer_processes import clean_captcha, label_ids, sparse
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

Sample = tuple[np.ndarray | torch.Tensor, list[int] | int]


class Files(torch.utils.data.Dataset):
    def __init__(self, folder: Path, load: Callable[[Path], Sample]) -> None:
        self.files, self.load = sorted(folder.rglob("*.*")), load

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, i: int) -> Sample:
        return self.load(self.files[i])


def drain(dataset: Files, collate: Callable[..., tuple[object, ...]] | None = None) -> Pass:
    loader = torch.utils.data.DataLoader(
        dataset, BATCH, shuffle=True, num_workers=CORES, persistent_workers=True, collate_fn=collate)
    return lambda: sum(len(batch[0]) for batch in loader)


def ocr(data: Path, clean: Callable[[np.ndarray], np.ndarray] = lambda pixels: pixels) -> Pass:
    def load(file: Path) -> Sample:
        return cv2.resize(clean(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)), (150, 50)).T, label_ids(file.name)

    def collate(samples: list[tuple[np.ndarray, list[int]]]) -> tuple[object, ...]:
        pixels = torch.from_numpy(np.stack([image for image, _ in samples])[..., None]).float().mul_(1 / 255)
        return pixels, *sparse([label for _, label in samples])

    return drain(Files(data / "captchas", load), collate)


def photo_train(data: Path, name: str = "photos") -> Pass:
    augment = v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()])
    mean, std = torch.tensor(MEAN)[:, None, None], torch.tensor(STD)[:, None, None]

    def load(file: Path) -> Sample:
        pixels = augment(decode_image(str(file), ImageReadMode.RGB))
        return pixels.contiguous().float().sub_(mean).div_(std), int(file.parent.name[5:])

    return drain(Files(data / name, load))


if __name__ == "__main__":
    cv2.setNumThreads(0)
    main({
        "ocr": ocr, "captcha-chain": partial(ocr, clean=clean_captcha), "photo-train": photo_train,
        "train-12mp": partial(photo_train, name="12mp"), "train-thumbnails": partial(photo_train, name="thumbnails"),
    })
