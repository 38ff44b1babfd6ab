"""What the peers share: sizes, constants and the timer."""

import json
import os
import random
import string
import sys
import time
from collections.abc import Callable
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
PHOTOS, CAPTCHAS, LINES, ROWS, SHARDS = 4096, 20480, 8192, 1024 * 1024, 8
BATCH, ROW_BATCH, MIN_AFTER_DEQUEUE = 64, 1024, 1000
ANNOTATED, ANNOTATED_PHOTOS, ANNOTATED_BATCH = ("detect", "segment"), 2048, 16
AUGMENT = "rgb,random-resized-crop=224,flip,normalize=imagenet"
OCR_STEPS, ROW_FEATURES = "gray,resize=150x50:opencv,transpose,unit", "id:bytes,label:int64,x:float:16"
PREVIEWED = 30
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
ALPHABET = string.digits + string.ascii_lowercase

# Other kinds of image: how many files each has, and the side of the square that they are resized to.
KINDS = {
    "digits": (65536, 28), "long-lines": (2048, 224), "thumbnails": (16384, 64), "12mp": (128, 224),
    "progressive": (1024, 224), "png": (1024, 224), "palette": (2048, 224), "png16": (1024, 224),
    "webp": (512, 224), "webp-lossless": (256, 224), "gif": (1024, 224), "bmp": (1024, 224), "tiff": (512, 224),
    "dicom": (1024, 224),
}
GRAY_KINDS = {"digits", "long-lines", "png16", "dicom"}

# A workload prepares itself, untimed, and returns a function that makes one pass and counts its samples.
Pass = Callable[[], int]


def shards(folder: Path) -> list[str]:
    return sorted(str(path) for path in folder.glob("*.tfrecord"))


def fresh(out: Path) -> Path:
    """Gives a new folder, so that no pass is timed while it removes the files of the one before."""
    (folder := out / str(random.getrandbits(64))).mkdir(parents=True)
    return folder


def main(workloads: dict[str, Callable[[Path], Pass]]) -> None:
    """Runs `SCRIPT WORKLOAD DATA PASSES`: one warm-up pass, then prints samples per second for each pass."""
    name, data, passes = sys.argv[1:]
    one_pass = workloads[name](Path(data))
    one_pass()
    rates = []
    for _ in range(int(passes)):
        start = time.perf_counter()
        rates.append(one_pass() / (time.perf_counter() - start))
    print(json.dumps(rates))
