"""Near copies as a careful script finds them: a process a core, Pillow's reduced decode, and imagehash's pHash."""

import multiprocessing
from pathlib import Path

import imagehash
import numpy as np
from common import CORES, Pass, main
from PIL import Image

MAX_DISTANCE = 10


def hash_of(file: Path) -> int:
    image = Image.open(file)
    image.draft("L", (32, 32))
    return int(str(imagehash.phash(image)), 16)


def audit(data: Path) -> Pass:
    pool = multiprocessing.get_context("spawn").Pool(CORES)

    def one_pass() -> int:
        hashes = np.array(pool.map(hash_of, sorted((data / "photos").rglob("*.*")), 64), np.uint64)
        copies = [np.flatnonzero(np.bitwise_count(hashes[:n] ^ own) <= MAX_DISTANCE) for n, own in enumerate(hashes)]
        return len(copies)

    return one_pass


if __name__ == "__main__":
    main({"audit": audit})
