"""The photo workloads in OpenCV and NumPy with a thread a core, writing straight into reused batches."""

import math
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import ANNOTATED_BATCH, BATCH, CORES, MEAN, STD, Pass, main
from PIL import Image

TABLE = ((np.arange(256)[:, None] - MEAN) / STD).astype(np.float32)[None]
# Writes the sample with a number to a place in a batch.
Fill = Callable[[int, int], None]


def in_threads(count: int, start_thread: Callable[[], Fill], batch_size: int) -> Pass:
    """Shares the samples among the threads. start_thread makes a thread's batch, and returns what fills it."""
    def work(samples: list[int]) -> int:
        fill = start_thread()
        for n, sample in enumerate(samples):
            fill(sample, n % batch_size)
        return len(samples)

    def one_pass() -> int:
        order = random.sample(range(count), count)
        with ThreadPoolExecutor(CORES) as pool:
            return sum(pool.map(work, [order[i::CORES] for i in range(CORES)]))

    return one_pass


def drain(count: int, load: Callable[[int], np.ndarray]) -> Pass:
    def fill(batch: np.ndarray, sample: int, place: int) -> None:
        pixels = load(sample)
        cv2.LUT(cv2.flip(pixels, 1) if random.getrandbits(1) else pixels, TABLE, batch[place])

    return in_threads(count, lambda: partial(fill, np.empty((BATCH, 224, 224, 3), np.float32)), BATCH)


def random_area(pixels: np.ndarray, least_share: float) -> tuple[slice, slice]:
    height, width = pixels.shape[:2]
    for _ in range(10):
        area, ratio = height * width * random.uniform(least_share, 1), (4 / 3) ** random.uniform(-1, 1)
        w, h = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < w <= width and 0 < h <= height:
            x, y = random.randint(0, width - w), random.randint(0, height - h)
            return np.s_[y:y + h, x:x + w]
    return np.s_[:, :]


def photo_train(data: Path, name: str = "photos") -> Pass:
    files = sorted(map(str, (data / name).rglob("*.jpg")))

    def load(n: int) -> np.ndarray:
        pixels = cv2.imread(files[n], cv2.IMREAD_COLOR_RGB)
        return cv2.resize(pixels[random_area(pixels, 0.08)], (224, 224))

    return drain(len(files), load)


def photo_cached(data: Path) -> Pass:
    files = sorted(map(str, (data / "photos").rglob("*.jpg")))
    (data / "scratch").mkdir(exist_ok=True)
    cache = np.memmap(data / "scratch" / "opencv-cache", np.uint8, "w+", shape=(len(files), 256, 256, 3))
    for n, file in enumerate(files):
        cache[n] = cv2.resize(cv2.imread(file, cv2.IMREAD_COLOR_RGB), (256, 256))
    cache.flush()
    pixels = np.asarray(cache)

    def load(n: int) -> np.ndarray:
        x, y = random.randint(0, 32), random.randint(0, 32)
        return pixels[n, y:y + 224, x:x + 224]

    return drain(len(files), load)


def annotated_files(folder: Path, kind: str, extension: str) -> tuple[list[str], list[str]]:
    photos = sorted((folder / "images" / "train").iterdir())
    return list(map(str, photos)), [f"{folder}/{kind}/train/{photo.stem}.{extension}" for photo in photos]


def detect(data: Path) -> Pass:
    """One warp does the work of the letterbox, the affine map and the flip. The labels are read before the timing."""
    side = 640
    photos, label_files = annotated_files(data / "detect", "labels", "txt")
    labels = [np.loadtxt(file, np.float32, ndmin=2) for file in label_files]

    def fill(batch: np.ndarray, objects: dict[int, object], sample: int, place: int) -> None:
        pixels, rows = cv2.imread(photos[sample], cv2.IMREAD_COLOR_RGB), labels[sample]
        height, width = pixels.shape[:2]
        zoom_y = side / max(width, height) * random.uniform(0.5, 1.5)
        zoom_x = -zoom_y if random.getrandbits(1) else zoom_y
        x, y = ((side - zoom * length) / 2 + side * random.uniform(-0.1, 0.1)
                for zoom, length in ((zoom_x, width), (zoom_y, height)))
        matrix = np.array([[zoom_x, 0, x], [0, zoom_y, y]])
        cv2.warpAffine(pixels, matrix, (side, side), batch[place], borderValue=(114,) * 3)
        span = np.array([zoom_x * width, zoom_y * height])
        middle, reach = rows[:, 1:3] * span + (x, y), rows[:, 3:] * abs(span / 2)
        boxes = np.concatenate([middle - reach, middle + reach], 1).clip(0, side)
        visible = (boxes[:, :2] < boxes[:, 2:]).all(1)
        objects[place] = rows[visible, 0], boxes[visible]

    shape = ANNOTATED_BATCH, side, side, 3
    return in_threads(len(photos), lambda: partial(fill, np.empty(shape, np.uint8), {}), ANNOTATED_BATCH)


def segment(data: Path) -> Pass:
    size = 512, 512
    photos, mask_files = annotated_files(data / "segment", "masks", "png")

    def fill(images: np.ndarray, masks: np.ndarray, sample: int, place: int) -> None:
        pixels = cv2.imread(photos[sample], cv2.IMREAD_COLOR_RGB)
        area = random_area(pixels, 0.25)
        # OpenCV would turn a palette's ids into colours, so Pillow reads the mask.
        pixels, mask = pixels[area], np.asarray(Image.open(mask_files[sample]))[area]
        if random.getrandbits(1):
            pixels, mask = cv2.flip(pixels, 1), cv2.flip(mask, 1)
        cv2.LUT(cv2.resize(pixels, size), TABLE, images[place])
        cv2.resize(mask, size, masks[place], interpolation=cv2.INTER_NEAREST)

    def start_thread() -> Fill:
        shape = ANNOTATED_BATCH, *size
        return partial(fill, np.empty((*shape, 3), np.float32), np.empty(shape, np.uint8))

    return in_threads(len(photos), start_thread, ANNOTATED_BATCH)


if __name__ == "__main__":
    cv2.setNumThreads(0)
    main({
        "photo-train": photo_train, "photo-cached": photo_cached, "detect": detect, "segment": segment,
        "train-12mp": partial(photo_train, name="12mp"), "train-thumbnails": partial(photo_train, name="thumbnails"),
    })
