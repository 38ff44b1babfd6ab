"""The photo workloads in OpenCV and NumPy with a thread a core, writing straight into reused batches."""

import math
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import BATCH, CORES, MEAN, STD, Pass, main

TABLE = ((np.arange(256)[:, None] - MEAN) / STD).astype(np.float32)[None]


def drain(count: int, load: Callable[[int], np.ndarray]) -> Pass:
    def work(samples: list[int]) -> int:
        batch = np.empty((BATCH, 224, 224, 3), np.float32)
        for n, sample in enumerate(samples):
            pixels = load(sample)
            cv2.LUT(cv2.flip(pixels, 1) if random.getrandbits(1) else pixels, TABLE, batch[n % BATCH])
        return len(samples)

    def one_pass() -> int:
        order = random.sample(range(count), count)
        with ThreadPoolExecutor(CORES) as pool:
            return sum(pool.map(work, [order[i::CORES] for i in range(CORES)]))

    return one_pass


def random_area(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    for _ in range(10):
        area, ratio = height * width * random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
        w, h = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < w <= width and 0 < h <= height:
            x, y = random.randint(0, width - w), random.randint(0, height - h)
            return pixels[y:y + h, x:x + w]
    return pixels


def photo_train(data: Path, name: str = "photos") -> Pass:
    files = sorted(map(str, (data / name).rglob("*.jpg")))
    return drain(len(files), lambda n: cv2.resize(random_area(cv2.imread(files[n], cv2.IMREAD_COLOR_RGB)), (224, 224)))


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


if __name__ == "__main__":
    cv2.setNumThreads(0)
    main({
        "photo-train": photo_train, "photo-cached": photo_cached,
        "train-12mp": partial(photo_train, name="12mp"), "train-thumbnails": partial(photo_train, name="thumbnails"),
    })
