"""Runs a block of docs/migrate.md in a folder, and prints the red value and the label of each image it gives."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np


def plain(label: Any) -> int | str:  # noqa: ANN401
    """Returns a class id or a text, whichever framework's value holds it."""
    label = label.numpy() if hasattr(label, "numpy") else label
    if isinstance(label, bytes) or np.ndim(label) == 1:
        return bytes(label).rstrip(b"\0").decode()
    return int(label)


def run(page: Path, heading: str) -> list[tuple[int, int | str]]:
    found = re.search(rf"^### {re.escape(heading)}$.*?```python\n(.*?)```", page.read_text(), re.S | re.M)
    assert found, heading
    names: dict = {}
    exec(found[1], names)
    images, labels = next(iter(names["batches"]))
    reds = np.asarray(images).reshape(len(images), -1)[:, 0]
    return sorted({(round(float(red)), plain(label)) for red, label in zip(reds, labels, strict=True)})


def run_on_both(page: Path, heading: str) -> list[list[tuple[int, int | str]]]:
    """Runs a block on the set of classes in this folder, and on that of texts in the folder below."""
    classes = run(page, heading)
    os.chdir("texts")
    texts = run(page, heading)
    os.chdir("..")
    return [classes, texts]


if __name__ == "__main__":
    page = Path(sys.argv[1]).resolve()
    os.chdir(sys.argv[2])
    print(json.dumps(run_on_both(page, sys.argv[3])))
