"""Workloads in OpenCV with a process a core, since threads would wait for Python's lock between such short calls.

Each process reads loose files into a batch that it reuses and never hands over, which no real loader can do.
"""

import math
import multiprocessing
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pydicom
from common import ALPHABET, BATCH, CORES, GRAY_KINDS, KINDS, Pass, main

# A loader writes one file's tensor to its place in a batch.
Load = Callable[[str, np.ndarray], object]
IDS = {char: n for n, char in enumerate(ALPHABET + "-")}
UNIT = (np.arange(256) / 255).astype(np.float32)


def label_ids(name: str) -> list[int]:
    return [IDS[char] for char in name.partition("_")[0]]


def sparse(labels: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.array([len(label) for label in labels])
    rows = np.repeat(np.arange(len(labels)), lengths)
    places = np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]
    return np.stack([rows, places], 1), np.concatenate(labels)


def work(load: Load, shape: tuple[int, ...], dtype: type, texts: bool, files: list[str]) -> int:
    batch: np.ndarray = np.empty((BATCH, *shape), dtype)
    for start in range(0, len(files), BATCH):
        chosen = files[start:start + BATCH]
        for file, place in zip(chosen, batch, strict=False):
            load(file, place)
        if texts:
            sparse([label_ids(file.rpartition("/")[2]) for file in chosen])
    return len(files)


def drain(name: str, load: Load, shape: tuple[int, ...], dtype: type, texts: bool = False) -> Callable[[Path], Pass]:
    def prepare(data: Path) -> Pass:
        files, pool = sorted(map(str, (data / name).rglob("*.*"))), multiprocessing.Pool(CORES)

        def one_pass() -> int:
            random.shuffle(files)
            return sum(pool.map(partial(work, load, shape, dtype, texts), [files[i::CORES] for i in range(CORES)]))

        return one_pass

    return prepare


def clean_captcha(pixels: np.ndarray) -> np.ndarray:
    cv2.threshold(pixels, 127, 255, cv2.THRESH_BINARY, pixels)
    return cv2.GaussianBlur(cv2.medianBlur(pixels, 3), (3, 3), 0, pixels)


def captcha(file: str, place: np.ndarray) -> None:
    # The captchas are opaque, so looking for transparency is left out.
    pixels = cv2.resize(clean_captcha(cv2.imread(file, cv2.IMREAD_GRAYSCALE)), (150, 50))
    cv2.LUT(cv2.transpose(pixels), UNIT, place)


def line(file: str, place: np.ndarray) -> None:
    pixels = cv2.imread(file, cv2.IMREAD_GRAYSCALE)
    height, width = pixels.shape
    x, y, stretched = random.randint(0, 20), random.randint(0, 20), int(width * random.uniform(0.5, 1.5))
    pixels = cv2.copyMakeBorder(pixels, 10, 10, 10, 10, cv2.BORDER_CONSTANT, value=255)[y:y + height, x:x + width]
    pixels = cv2.resize(pixels, (stretched, height))

    matrix = cv2.getRotationMatrix2D((stretched / 2, height / 2), random.uniform(-2, 2), random.uniform(0.9, 1.1))
    shear = math.tan(math.radians(random.uniform(-10, 10)))
    matrix[0, 1] += shear
    matrix[0, 2] -= shear * height / 2
    pixels = cv2.warpAffine(pixels, matrix, (stretched, height), borderValue=255)

    # One table inverts, zeroes the faint values and scales.
    table = np.where(UNIT[::-1] > random.uniform(0, 0.25), UNIT[::-1], np.float32(0))
    cv2.LUT(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_NEAREST), table, place)


def resized(mode: int, file: str, place: np.ndarray) -> None:
    cv2.resize(cv2.imread(file, mode), place.shape[1::-1], place)


def windowed(file: str, place: np.ndarray) -> None:
    scan = pydicom.dcmread(file)
    low, width = scan.WindowCenter - scan.WindowWidth / 2 - scan.RescaleIntercept, scan.WindowWidth
    values = np.frombuffer(scan.PixelData, np.uint16).reshape(scan.Rows, scan.Columns)
    levels = cv2.addWeighted(values, 255 / width, values, 0, -255 * low / width, dtype=cv2.CV_8U)
    cv2.resize(levels, place.shape[1::-1], place)


def decode(kind: str) -> Callable[[Path], Pass]:
    side, gray = KINDS[kind][1], kind in GRAY_KINDS
    load = windowed if kind == "dicom" else partial(resized, cv2.IMREAD_GRAYSCALE if gray else cv2.IMREAD_COLOR_RGB)
    return drain(kind, load, (side, side) if gray else (side, side, 3), np.uint8)


if __name__ == "__main__":
    cv2.setNumThreads(0)
    main({
        "captcha-chain": drain("captchas", captcha, (150, 50), np.float32, texts=True),
        "handwriting": drain("lines", line, (56, 952), np.float32, texts=True),
        **{f"decode-{kind}": decode(kind) for kind in KINDS},
    })
