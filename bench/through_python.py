"""The workloads that go through tfshard's Python package. They are timed as the peers are, without start-up."""

import random
from collections.abc import Callable
from pathlib import Path

import tfshard
from common import ALPHABET, AUGMENT, BATCH, MIN_AFTER_DEQUEUE, OCR_STEPS, ROW_BATCH, ROW_FEATURES, Pass, main
from tfshard.torch import Loader


def drain(path: str, **options: object) -> Callable[[Path], Pass]:
    def prepare(data: Path) -> Pass:
        loader = Loader(data / path, device="cpu", **options)
        return lambda: sum(len(batch["keys"]) for batch in loader)

    return prepare


def by_number(data: Path) -> Pass:
    samples = tfshard.Dataset(data / "scratch/photos-packed", transform=AUGMENT)
    return lambda: sum(samples[n]["images"].size > 0 for n in random.sample(range(len(samples)), len(samples)))


def write(name: str) -> Callable[[Path], Pass]:
    def prepare(data: Path) -> Pass:
        files, fields = sorted((data / name).rglob("*.*")), {"image": "image", "label": "class"}

        def one_pass() -> int:
            with tfshard.Writer(data / "scratch/out", fields, overwrite=True) as writer:
                for file in files:
                    writer.add({"image": file, "label": file.parent.name}, key=file.name)
                return writer.commit()["records"]

        return one_pass

    return prepare


if __name__ == "__main__":
    SHUFFLED = {"batch": BATCH, "min_after_dequeue": MIN_AFTER_DEQUEUE}
    main({
        "python-train": drain("scratch/photos-packed", transform=AUGMENT, **SHUFFLED),
        "python-ocr": drain("captchas-shards", transform=OCR_STEPS, charset=ALPHABET, **SHUFFLED),
        "python-parse": drain("rows-shards", features=ROW_FEATURES, batch=ROW_BATCH, shuffle="none"),
        "python-by-number": by_number,
        **{f"python-write-{name}": write(name) for name in ("photos", "captchas")},
    })
