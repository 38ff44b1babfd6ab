"""The workloads in a PyTorch DataLoader. It reads loose files, so it pays for no CRC and no parsing."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from common import BATCH, CORES, MEAN, STD, Pass, main
from peer_processes import clean_captcha, label_ids, sparse
from PIL import Image, ImageFilter, ImageOps
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

Sample = tuple[np.ndarray | torch.Tensor | list[int] | int, ...]
MEANS, STDS = torch.tensor(MEAN)[:, None, None], torch.tensor(STD)[:, None, None]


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


def normalized(pixels: torch.Tensor) -> torch.Tensor:
    return pixels.contiguous().float().sub_(MEANS).div_(STDS)


def class_of(file: Path) -> int:
    return int(file.parent.name.removeprefix("class"))


def ocr(data: Path, clean: Callable[[np.ndarray], np.ndarray] = lambda pixels: pixels) -> Pass:
    def load(file: Path) -> Sample:
        return cv2.resize(clean(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)), (150, 50)).T, label_ids(file.name)

    def collate(samples: list[tuple[np.ndarray, list[int]]]) -> tuple[object, ...]:
        pixels = torch.from_numpy(np.stack([image for image, _ in samples])[..., None]).float().mul_(1 / 255)
        return pixels, *sparse([label for _, label in samples])

    return drain(Files(data / "captchas", load), collate)


def augmented(data: Path, name: str) -> Files:
    augment = v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()])

    def load(file: Path) -> Sample:
        return normalized(augment(decode_image(str(file), ImageReadMode.RGB))), class_of(file)

    return Files(data / name, load)


def photo_train(data: Path, name: str = "photos") -> Pass:
    return drain(augmented(data, name))


def by_number(data: Path) -> Pass:
    samples = augmented(data, "photos")
    return lambda: sum(bool(samples[n]) for n in random.sample(range(len(samples)), len(samples)))


def recipe(data: Path) -> Pass:
    """torchvision's reference training, which works on Pillow images unless told otherwise."""
    augment = v2.Compose([
        v2.RandomResizedCrop(176), v2.RandomHorizontalFlip(), v2.TrivialAugmentWide(), v2.PILToTensor()])
    erase = v2.RandomErasing(0.1)
    blend = v2.RandomChoice([v2.MixUp(alpha=0.2, num_classes=100), v2.CutMix(num_classes=100)])

    def load(file: Path) -> Sample:
        return erase(normalized(augment(Image.open(file).convert("RGB")))), class_of(file)

    return drain(Files(data / "photos", load), lambda samples: blend(*torch.utils.data.default_collate(samples)))


def multi_crop(data: Path) -> Pass:
    """DINO's two large and eight small views, on Pillow images as its script has them."""

    def view(side: int, scale: tuple[float, float], blur: float, solarize: float = 0) -> Callable[..., torch.Tensor]:
        colors = v2.Compose([
            v2.RandomResizedCrop(side, scale, interpolation=v2.InterpolationMode.BICUBIC), v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8), v2.RandomGrayscale(0.2)])

        def make(image: Image.Image) -> torch.Tensor:
            image = colors(image)
            if random.random() < blur:
                image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2)))
            if random.random() < solarize:
                image = ImageOps.solarize(image)
            return normalized(v2.functional.pil_to_tensor(image))

        return make

    views = [view(224, (0.4, 1), 1), view(224, (0.4, 1), 0.1, 0.2), *[view(96, (0.05, 0.4), 0.5)] * 8]

    def load(file: Path) -> Sample:
        image = Image.open(file).convert("RGB")
        return *(make(image) for make in views), class_of(file)

    return drain(Files(data / "photos", load))


if __name__ == "__main__":
    cv2.setNumThreads(0)
    main({
        "ocr": ocr, "captcha-chain": partial(ocr, clean=clean_captcha), "photo-train": photo_train,
        "recipe": recipe, "multi-crop": multi_crop, "python-by-number": by_number,
        "train-12mp": partial(photo_train, name="12mp"), "train-thumbnails": partial(photo_train, name="thumbnails"),
    })
