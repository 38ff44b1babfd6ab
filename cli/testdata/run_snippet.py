"""Runs a block of docs/interop.md in a folder, and prints the red value and the label of each image it gives."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np


def run(page: Path, heading: str) -> list[tuple[int, int]]:
    found = re.search(rf"^### {re.escape(heading)}$.*?```python\n(.*?)```", page.read_text(), re.S | re.M)
    assert found, heading
    names: dict = {}
    exec(found[1], names)
    images, labels = next(iter(names["batches"]))
    reds = np.asarray(images).reshape(len(images), -1)[:, 0]
    return sorted({(round(float(red)), int(label)) for red, label in zip(reds, labels, strict=True)})


if __name__ == "__main__":
    page = Path(sys.argv[1]).resolve()
    os.chdir(sys.argv[2])
    print(json.dumps(run(page, sys.argv[3])))
