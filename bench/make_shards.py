"""Has TensorFlow write an image folder, or made-up rows, as shards. Usage: make_shards.py NAME FOLDER OUT SEED"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from common import ROWS, SHARDS


def example(**features: bytes | int | list[float]) -> bytes:
    message = tf.train.Example()
    for name, value in features.items():
        feature = message.features.feature[name]
        if isinstance(value, bytes):
            feature.bytes_list.value.append(value)
        elif isinstance(value, int):
            feature.int64_list.value.append(value)
        else:
            feature.float_list.value.extend(value)
    return message.SerializeToString()


def images(folder: Path, seed: int) -> Iterator[bytes]:
    files = sorted(folder.rglob("*.*"))
    random.Random(seed).shuffle(files)
    for file in files:
        label = file.name.partition("_")[0].encode() if file.parent == folder else int(file.parent.name[5:])
        yield example(image=file.read_bytes(), label=label)


def rows(seed: int) -> Iterator[bytes]:
    for n, x in enumerate(np.random.default_rng(seed).random((ROWS, 16)).round(2).tolist()):
        yield example(id=b"row%08d" % n, label=n % 1000, x=x)


def main(name: str, folder: str, out: str, seed: str) -> None:
    Path(out).mkdir()
    paths = [f"{out}/data-{i:05d}-of-{SHARDS:05d}.tfrecord" for i in range(SHARDS)]
    writers = [tf.io.TFRecordWriter(path, "GZIP" if name.endswith("gzip") else "") for path in paths]
    for n, record in enumerate(rows(int(seed)) if name.startswith("rows") else images(Path(folder), int(seed))):
        writers[n % SHARDS].write(record)
    for writer in writers:
        writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
