"""The scripts that people write to look into shards and to rearrange them, with a process a core and TensorFlow."""

import base64
import collections
import hashlib
import io
import json
import multiprocessing
import os
import random
import shutil
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

import tensorflow as tf
from common import CORES, PREVIEWED, Pass, fresh, main, shards
from make_shards import example
from PIL import Image, ImageDraw

# A job takes one shard and an empty folder, and returns how many records it handled.
Job = Callable[[str, Path], int]


def payloads(shard: str) -> Iterator[bytes]:
    for batch in tf.data.TFRecordDataset(shard).batch(256).as_numpy_iterator():
        yield from batch


def records(shard: str) -> Iterator[dict[str, list]]:
    for payload in payloads(shard):
        features = tf.train.Example.FromString(payload).features.feature
        yield {name: list(getattr(one, one.WhichOneof("kind")).value) for name, one in features.items()}


def cat(shard: str, out: Path) -> int:
    def shown(value: bytes) -> object:
        return value.decode() if len(value) < 256 else {"bytes": len(value)}

    with open(out / Path(shard).name, "w") as lines:
        return sum(bool(lines.write(json.dumps(record, default=shown) + "\n")) for record in records(shard))


def cat_in_full(shard: str, out: Path) -> int:
    def shown(value: bytes) -> str:
        return base64.b64encode(value).decode()

    with open(out / Path(shard).name, "w") as lines:
        return sum(bool(lines.write(json.dumps(record, default=shown) + "\n")) for record in records(shard))


def info(shard: str, _: Path) -> int:
    labels, lengths = collections.Counter[int](), collections.Counter[tuple[str, int]]()
    for record in records(shard):
        labels[record["label"][0]] += 1
        lengths.update((name, len(values)) for name, values in record.items())
    return labels.total()


def index(shard: str, out: Path) -> int:
    """Reads each record and checks nothing, as DALI's indexer does."""
    count = offset = 0
    with open(shard, "rb") as file, open(out / Path(shard).name, "w") as lines:
        while header := file.read(12):
            size = len(header) + len(file.read(struct.unpack_from("<Q", header)[0] + 4))
            lines.write(f"{offset} {size}\n")
            count, offset = count + 1, offset + size
    return count


def write(path: Path, all_payloads: Iterator[bytes] | list[bytes]) -> int:
    with tf.io.TFRecordWriter(str(path)) as writer:
        count = sum(writer.write(payload) is None for payload in all_payloads)
    with open(path) as written:
        os.fsync(written.fileno())
    return count


def reshard(shard: str, out: Path) -> int:
    return write(out / Path(shard).name, payloads(shard))


def shuffle(shard: str, out: Path) -> int:
    """Shuffles only within the shard, in memory."""
    whole = list(payloads(shard))
    random.shuffle(whole)
    return write(out / Path(shard).name, whole)


def extract(shard: str, out: Path) -> int:
    with open(out / f"{Path(shard).name}.csv", "w") as table:
        for n, record in enumerate(records(shard)):
            (out / (name := f"{Path(shard).name}-{n}.jpg")).write_bytes(record["image"][0])
            table.write(f"{name},{record['label'][0]}\n")
    return n + 1


def diff(shard: str, _: Path) -> int:
    before, after = (collections.Counter(hashlib.sha1(p).digest() for p in payloads(shard)) for _ in range(2))
    return before.total() if before == after else 0


def each_shard(name: str, job: Job) -> Callable[[Path], Pass]:
    def prepare(data: Path) -> Pass:
        pool, out = multiprocessing.get_context("spawn").Pool(CORES), data / "scratch" / "script"

        def one_pass() -> int:
            return sum(pool.starmap(job, [(shard, fresh(out)) for shard in shards(data / f"{name}-shards")], 1))

        shutil.rmtree(out, ignore_errors=True)
        return one_pass

    return prepare


def preview(data: Path) -> Pass:
    def one_pass() -> int:
        sheet = Image.new("RGB", (6 * 200, 5 * 200))
        for n, record in zip(range(PREVIEWED), records(shards(data / "photos-shards")[0]), strict=False):
            image, corner = Image.open(io.BytesIO(record["image"][0])), (n % 6 * 200, n // 6 * 200)
            image.thumbnail((200, 160))
            sheet.paste(image, corner)
            ImageDraw.Draw(sheet).text((corner[0], corner[1] + 170), str(record["label"][0]))
        sheet.save(data / "scratch" / "script.png")
        return PREVIEWED

    return one_pass


def writer(name: str) -> Callable[[Path], Pass]:
    """Adds files one at a time, as a program that makes its samples does, and proves that each decodes."""

    def checked(file: Path) -> bytes:
        image = Image.open(io.BytesIO(content := file.read_bytes()))
        image.draft(None, (1, 1))
        image.load()
        return example(image=content, label=file.parent.name.encode(), key=file.name.encode())

    def prepare(data: Path) -> Pass:
        files = sorted((data / name).rglob("*.*"))
        return lambda: write(data / "scratch" / "script.tfrecord", map(checked, files))

    return prepare


if __name__ == "__main__":
    JOBS = {"cat": cat, "cat-full": cat_in_full, "info": info, "index": index, "reshard": reshard, "shuffle": shuffle,
            "extract": extract, "diff": diff}
    main({
        **{f"{job}-{name}": each_shard(name, JOBS[job]) for job in JOBS for name in ("photos", "rows")},
        **{f"write-{name}": writer(name) for name in ("photos", "captchas")}, "preview": preview,
    })
