"""The workloads in NVIDIA DALI's CPU operators. Its reader checks no CRC, and it builds no sparse labels."""

import struct
from collections.abc import Callable
from pathlib import Path

from nvidia.dali import fn, pipeline_def, tfrecord, types
from nvidia.dali.data_node import DataNode
from common import BATCH, CORES, MEAN, MIN_AFTER_DEQUEUE, STD, Pass, main, shards


def index(shard: str, scratch: Path) -> str:
    data, offset, lines = Path(shard).read_bytes(), 0, []
    while offset < len(data):
        size = struct.unpack_from("<Q", data, offset)[0] + 16
        lines.append(f"{offset} {size}\n")
        offset += size
    scratch.mkdir(parents=True, exist_ok=True)
    path = scratch / Path(shard).name
    path.write_text("".join(lines))
    return str(path)


def drain(folder: Path, process: Callable[[DataNode], DataNode]) -> Pass:
    paths = shards(folder)
    indexes = [index(path, folder.parent / "scratch" / "dali" / folder.name) for path in paths]

    @pipeline_def(batch_size=BATCH, num_threads=CORES, device_id=None)
    def graph() -> DataNode:
        records = fn.readers.tfrecord(
            path=paths, index_path=indexes, random_shuffle=True, initial_fill=MIN_AFTER_DEQUEUE, name="reader",
            features={"image": tfrecord.FixedLenFeature((), tfrecord.string, "")})
        return process(records["image"])

    pipeline = graph()
    pipeline.build()
    steps = pipeline.epoch_size("reader") // BATCH
    return lambda: sum(len(pipeline.run()[0]) for _ in range(steps))


def ocr(encoded: DataNode) -> DataNode:
    pixels = fn.decoders.image(encoded, output_type=types.GRAY)
    return fn.transpose(fn.resize(pixels, size=(50, 150), dtype=types.FLOAT), perm=(1, 0, 2)) * (1 / 255)


def photo_train(encoded: DataNode) -> DataNode:
    pixels = fn.decoders.image_random_crop(encoded, random_area=(0.08, 1), random_aspect_ratio=(3 / 4, 4 / 3))
    return fn.crop_mirror_normalize(
        fn.resize(pixels, size=(224, 224)), mean=MEAN, std=STD, mirror=fn.random.coin_flip(), output_layout="HWC")


if __name__ == "__main__":
    main({
        "ocr": lambda data: drain(data / "captchas-shards", ocr),
        "photo-train": lambda data: drain(data / "photos-shards", photo_train),
        "train-12mp": lambda data: drain(data / "12mp-shards", photo_train),
        "train-thumbnails": lambda data: drain(data / "thumbnails-shards", photo_train),
    })
