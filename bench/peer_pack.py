"""Folder to shards as a careful script does it: a process a core, Pillow, TensorFlow's writer."""

import io
import multiprocessing
import os
import random
import shutil
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf
from make_shards import example
from PIL import Image
from common import CORES, Pass, fresh, main


def write_shard(path: str, files: list[Path], short_side: int) -> int:
    with tf.io.TFRecordWriter(path) as writer:
        for file in files:
            data = file.read_bytes()
            image = Image.open(io.BytesIO(data))
            if short_side:
                size = tuple(round(side * short_side / min(image.size)) for side in image.size)
                image.draft("RGB", size)
                image.convert("RGB").resize(size, Image.BILINEAR).save(out := io.BytesIO(), "JPEG", quality=90)
                data = out.getvalue()
            else:
                image.draft(None, (1, 1))  # The cheapest decode that still reads every byte.
                image.load()
            writer.write(example(image=data, label=file.parent.name.encode(), key=file.name.encode()))
    with open(path) as written:
        os.fsync(written.fileno())
    return len(files)


def pack(name: str, short_side: int = 0) -> Callable[[Path], Pass]:
    def prepare(data: Path) -> Pass:
        pool, scratch = multiprocessing.get_context("spawn").Pool(CORES), data / "scratch" / "python-pack"

        def one_pass() -> int:
            files, out = sorted((data / name).rglob("*.*")), fresh(scratch)
            random.shuffle(files)
            return sum(pool.starmap(write_shard, [(str(out / str(i)), files[i::8], short_side) for i in range(8)], 1))

        shutil.rmtree(scratch, ignore_errors=True)
        return one_pass

    return prepare


if __name__ == "__main__":
    main({"pack-photos": pack("photos"), "pack-resize": pack("photos", 256), "pack-captchas": pack("captchas")})
