"""Reads tfshard's sets with TensorFlow and TFDS, and writes sets of theirs. What it read goes to seen.json."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import old_protos  # noqa: F401
import tensorflow as tf
import tensorflow_datasets as tfds
from run_snippet import run_on_both

tfds.core.utils.gcs_utils._is_gcs_disabled = True


def picture(red: int) -> np.ndarray:
    return np.full((6, 8, 3), (red, 0, 0), np.uint8)


class Pets(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self) -> tfds.core.DatasetInfo:
        kind = tfds.features.ClassLabel(names=["owl", "cat"])
        objects = tfds.features.Sequence({"bbox": tfds.features.BBoxFeature(), "label": kind})
        features = {"image": tfds.features.Image(), "label": kind, "file_name": tfds.features.Text()}
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features | {"objects": objects}))

    def _split_generators(self, _: object) -> dict:
        return {"train": self._generate_examples(3), "test": self._generate_examples(1)}

    def _generate_examples(self, count: int) -> Iterator[tuple[int, dict]]:
        for n in range(count):
            boxes = [{"bbox": tfds.features.BBox(ymin=0.5, xmin=0.25, ymax=0.75, xmax=0.75), "label": "cat"}] * n
            yield n, {"image": picture(n), "label": n % 2, "file_name": f"{n}.png", "objects": boxes}


def write_with_tensorflow() -> None:
    example = tf.train.SequenceExample()
    context = example.context.feature
    context["input"].bytes_list.value.append(tf.io.encode_png(picture(9)).numpy())
    context["label"].bytes_list.value.append("验证".encode())
    context["ints"].int64_list.value.extend([-(2**63), 2**63 - 1])
    context["floats"].float_list.value.extend([float("nan"), -0.0, 1e-45])
    example.feature_lists.feature_list["steps"].feature.add().bytes_list.value.append(b"\xff")
    for compression in ["", "GZIP", "ZLIB"]:
        with tf.io.TFRecordWriter(f"tensorflow{compression}.tfrecord", compression) as writer:
            writer.write(example.SerializeToString(deterministic=True))


def read_imagenet() -> list[dict]:
    one = {"image/class/label": tf.int64, "image/class/text": tf.string, "image/width": tf.int64}
    spec = {name: tf.io.FixedLenFeature([], kind) for name, kind in one.items()}
    spec["image/object/bbox/ymax"] = tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True)
    records = tf.data.TFRecordDataset(tf.io.gfile.glob("imagenet/train-*"), "GZIP")
    return list(records.map(lambda record: tf.io.parse_single_example(record, spec)).as_numpy_iterator())


def read_columns() -> list[dict]:
    samples = tfds.builder_from_directory("columns").as_dataset(split="train")
    return [sample | {"image": sample["image"].shape} for sample in tfds.as_numpy(samples)]


if __name__ == "__main__":
    page = Path(sys.argv[1]).resolve()
    os.chdir(sys.argv[2])
    write_with_tensorflow()
    Pets(data_dir="theirs").download_and_prepare(download_config=tfds.download.DownloadConfig(try_download_gcs=False))
    seen = {
        "tf.data": run_on_both(page, "tf.data"), "TFDS": run_on_both(page, "TFDS"), "imagenet": read_imagenet(),
        "classes": tfds.builder_from_directory("data").info.features["label"].names, "columns": read_columns(),
    }
    Path("seen.json").write_text(json.dumps(seen, default=lambda v: v.decode() if isinstance(v, bytes) else v.tolist()))
