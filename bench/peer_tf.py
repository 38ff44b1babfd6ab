"""The workloads in tf.data, tuned as its performance guide advises."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tensorflow as tf
from common import ALPHABET, BATCH, CORES, MEAN, MIN_AFTER_DEQUEUE, ROW_BATCH, STD, Pass, main, shards

TEXT, INT = tf.io.FixedLenFeature([], tf.string), tf.io.FixedLenFeature([], tf.int64)
Pair = tuple[tf.Tensor, tf.Tensor]
PARALLEL = {"num_parallel_calls": CORES, "deterministic": False}


def drain(dataset: tf.data.Dataset) -> Pass:
    """Counts inside the graph, so that Python's loop costs nothing. A batch's last part has one row a sample."""
    dataset = dataset.prefetch(2)
    count = tf.function(lambda: dataset.reduce(0, lambda n, batch: n + tf.shape(batch[-1])[0]))
    return lambda: int(count())


def batched(folder: Path, size: int, compression: str = "") -> tf.data.Dataset:
    def read(path: tf.Tensor) -> tf.data.Dataset:
        return tf.data.TFRecordDataset(path, compression, buffer_size=256 << 10).batch(size)

    return tf.data.Dataset.from_tensor_slices(shards(folder)).interleave(read, cycle_length=CORES, **PARALLEL)


def pairs(folder: Path, label: tf.io.FixedLenFeature) -> tf.data.Dataset:
    def parse(records: tf.Tensor) -> Pair:
        parsed = tf.io.parse_example(records, {"image": TEXT, "label": label})
        return parsed["image"], parsed["label"]

    return batched(folder, BATCH).map(parse).unbatch()


def scan(name: str, size: int, compression: str = "") -> Callable[[Path], Pass]:
    return lambda data: drain(batched(data / name, size, compression).map(lambda records: (records,)))


def parse(data: Path) -> Pass:
    features = {"id": TEXT, "label": INT, "x": tf.io.FixedLenFeature([16], tf.float32)}
    dataset = batched(data / "rows-shards", ROW_BATCH)
    return drain(dataset.map(lambda r: tuple(tf.io.parse_example(r, features).values()), **PARALLEL))


def ocr(data: Path) -> Pass:
    table = tf.constant([ALPHABET.find(chr(code)) for code in range(128)])

    def image(encoded: tf.Tensor, label: tf.Tensor) -> Pair:
        return tf.image.resize(tf.io.decode_png(encoded, 1), (50, 150)), label

    def finish(images: tf.Tensor, labels: tf.Tensor) -> Pair:
        ids = tf.gather(table, tf.strings.unicode_decode(labels, "UTF-8"))
        return ids.to_sparse(), tf.transpose(images, (0, 2, 1, 3)) * (1 / 255)

    dataset = pairs(data / "captchas-shards", TEXT).shuffle(MIN_AFTER_DEQUEUE)
    return drain(dataset.map(image, **PARALLEL).batch(BATCH).map(finish, **PARALLEL))


def normalize(image: tf.Tensor) -> tf.Tensor:
    # Constants of a whole row's shape: broadcasting over three channels alone is several times slower.
    mean, scale = tf.constant([MEAN] * 224), 1 / tf.constant([STD] * 224)
    return (image - mean) * scale


def photo_train(data: Path, name: str = "photos") -> Pass:
    def image(encoded: tf.Tensor, label: tf.Tensor) -> Pair:
        begin, size, _ = tf.image.sample_distorted_bounding_box(
            tf.image.extract_jpeg_shape(encoded), tf.zeros([1, 0, 4]), min_object_covered=0,
            aspect_ratio_range=(3 / 4, 4 / 3), area_range=(0.08, 1), max_attempts=10,
            use_image_if_no_bounding_boxes=True)
        pixels = tf.io.decode_and_crop_jpeg(encoded, tf.concat([begin[:2], size[:2]], 0), 3)
        return normalize(tf.image.random_flip_left_right(tf.image.resize(pixels, (224, 224)))), label

    dataset = pairs(data / f"{name}-shards", INT).shuffle(MIN_AFTER_DEQUEUE)
    return drain(dataset.map(image, **PARALLEL).batch(BATCH))


def photo_cached(data: Path) -> Pass:
    def prefix(encoded: tf.Tensor, label: tf.Tensor) -> Pair:
        return tf.cast(tf.image.resize(tf.io.decode_jpeg(encoded, 3), (256, 256)), tf.uint8), label

    def rest(pixels: tf.Tensor, label: tf.Tensor) -> Pair:
        pixels = tf.image.random_flip_left_right(tf.image.random_crop(pixels, (224, 224, 3)))
        return normalize(tf.cast(pixels, tf.float32)), label

    cache = data / "scratch" / "tf-cache"
    shutil.rmtree(cache, ignore_errors=True)
    cache.mkdir(parents=True)
    dataset = pairs(data / "photos-shards", INT).map(prefix, **PARALLEL).cache(str(cache / "c"))
    return drain(dataset.shuffle(MIN_AFTER_DEQUEUE).map(rest, **PARALLEL).batch(BATCH))


def verify_deep(data: Path) -> Pass:
    def check(encoded: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor]:
        return (tf.shape(tf.io.decode_jpeg(encoded)),)

    return drain(pairs(data / "photos-shards", INT).map(check, **PARALLEL).batch(BATCH))


if __name__ == "__main__":
    main({
        "verify-large": scan("photos-shards", 16), "verify-small": scan("rows-shards", ROW_BATCH),
        "verify-gzip": scan("rows-gzip-shards", ROW_BATCH, "GZIP"), "verify-deep": verify_deep,
        "parse": parse, "ocr": ocr, "photo-train": photo_train, "photo-cached": photo_cached,
        "train-12mp": partial(photo_train, name="12mp"), "train-thumbnails": partial(photo_train, name="thumbnails"),
    })
